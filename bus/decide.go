package bus

import (
	"slices"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/store"
)

// press settles the press of a button. Its data is not trusted: anyone in a
// chat can press at any time, and can send any data.
func (d *desk) press(in Inbound) error {
	code, choice, _ := strings.Cut(in.Press, ":")
	p, prompt, err := d.knownPause(in, code)
	if err != nil {
		return err
	}
	if prompt != nil { // a press on an old message does not say which thread that is in
		in.Place.Thread = prompt.Thread
	}
	refusal, err := d.choose(p, in, choice)
	if err != nil || refusal == "" {
		return err
	}
	l, err := d.lineAt(in.Place)
	if err != nil {
		return err
	}
	if refused, err := d.refusesCommand(l, in); refused || err != nil {
		return err
	}
	return d.reply(l, in, refusal)
}

// knownPause returns the pause with a code, if the sender has any business knowing
// of it, and its prompt in the sender's chat, if there is one.
func (d *desk) knownPause(in Inbound, code string) (_ *store.Pause, here *Outbound, _ error) {
	p, err := d.tx.PauseByCode(strings.ToLower(code))
	if p == nil || p.State == store.PauseHeld {
		return nil, nil, err
	}
	copies, err := d.tx.Prompts(p.ID)
	if err != nil {
		return nil, nil, err
	}
	for _, prompt := range copies {
		if in.Place.isIn(prompt.Chat) {
			return p, prompt, nil
		}
	}
	if own, err := d.owns(in, p); !own && !d.fromAdmin(in) {
		return nil, nil, err
	}
	return p, nil, nil
}

// choose applies a choice to a pause, which may be nil, or returns why it does not count.
func (d *desk) choose(p *store.Pause, in Inbound, choice string) (refusal string, err error) {
	if p == nil {
		return d.noSuchRequest(), nil
	}
	if shown(p) && p.ExpiresAt <= d.tx.Now { // the timer is about to
		if err := d.expire(p); err != nil {
			return "", err
		}
	}
	if !shown(p) {
		return d.tooLate(p), nil
	}
	switch own, err := d.owns(in, p); {
	case err != nil:
		return "", err
	case p.Kind == store.PauseInput:
		return d.chooseAnswer(p, in, choice, own)
	default:
		return d.chooseDecision(p, in, choice, own && !in.Sender.Anonymous)
	}
}

func (d *desk) noSuchRequest() string { return d.say("There is no such request.") }

// chooseAnswer is choose for a question. own says that it was put to the sender.
func (d *desk) chooseAnswer(p *store.Pause, in Inbound, choice string, own bool) (refusal string, err error) {
	if n, err := strconv.Atoi(choice); err == nil && 0 <= n && n < len(p.Options) {
		in.Message.Text = p.Options[n]
	} else if choice != choiceTyped {
		in.Message.Text = ""
	}
	switch {
	case in.Message.Text == "":
		return d.noSuchRequest(), nil
	case !own && !d.fromAdmin(in):
		return d.say("That question is for someone else to answer."), nil
	}
	return "", d.recordAnswer(p, in)
}

// chooseDecision is choose for an approval. own says that the request is the sender's.
func (d *desk) chooseDecision(p *store.Pause, in Inbound, choice string, own bool) (refusal string, err error) {
	admin, decision := d.fromAdmin(in), store.PauseRejected
	switch {
	case choice == choiceTrust && (!p.CanTrust || !admin || !own):
		return d.say("Only an admin can approve all, for confined commands in a request of their own. Request `%s` stays open.", p.Code), nil
	case choice == choiceTrust:
		decision = store.PauseApproved
		if err := d.trust(p); err != nil {
			return "", err
		}
	case choice != choiceApprove && choice != choiceReject:
		return d.noSuchRequest(), nil
	case !admin && p.NeedsAdmin && (!own || choice == choiceApprove):
		return d.say("Only an admin can decide request `%s`. It stays open.", p.Code), nil
	case !admin && !own:
		return d.say("Only its requester or an admin can decide request `%s`. It stays open.", p.Code), nil
	case choice == choiceApprove:
		decision = store.PauseApproved
	}
	p.DecidedBy = in.Person()
	return "", d.resume(p, decision, in.Sender.Name)
}

// trust lets a pause's turn run confined commands unasked. That settles those that its other children wait for.
func (d *desk) trust(p *store.Pause) error {
	l, err := d.line(p.ConversationID)
	if err != nil {
		return err
	}
	turn := l.root(l.task(p.TaskID))
	for _, task := range l.where(func(t *store.Task) bool { return waiting(t) && t.ID != p.TaskID && l.root(t) == turn }) {
		other, err := d.tx.Pause(task.PauseID)
		if err == nil && other.CanTrust {
			other.DecidedBy = p.Requester
			err = d.resume(other, store.PauseApproved, task.RequesterName)
		}
		if err != nil {
			return err
		}
	}
	return d.tx.TrustTask(turn)
}

// decide is /approve and /reject.
func decide(choice string) func(*Invocation) (string, error) {
	return func(call *Invocation) (string, error) {
		d, choice := call.desk, choice
		if code, all := strings.CutSuffix(" "+strings.ToLower(call.Args), " all"); all && choice == choiceApprove {
			call.Args, choice = strings.TrimSpace(code), choiceTrust
		}
		p, refusal, err := call.approval()
		if err == nil && refusal == "" {
			refusal, err = d.choose(p, call.in, choice)
		}
		switch {
		case err != nil || refusal != "":
			return refusal, err
		case p.State == store.PauseApproved:
			return d.say("Request `%s` is approved.", p.Code), nil
		}
		return d.say("Request `%s` is rejected.", p.Code), nil
	}
}

// approval returns the request that a command means, or else what to reply. Without
// a code it means the one that it quotes, or the only open one if the sender can have seen it.
func (call *Invocation) approval() (p *store.Pause, refusal string, err error) {
	d, in := call.desk, call.in
	if call.Args != "" {
		p, _, err = d.knownPause(in, strings.Trim(call.Args, "`#."))
		return p, "", err
	}
	prompts, err := d.tx.OpenPrompts(call.line.ChatID, call.line.Thread, store.OutboundApproval)
	if err != nil || len(prompts) == 0 {
		return nil, d.say("No request is waiting for approval here."), err
	}
	var codes []string
	for _, prompt := range prompts {
		if p, err = d.tx.Pause(prompt.PauseID); err != nil || in.quotes(prompt) {
			return p, "", err
		}
		if code := "`" + p.Code + "`"; !slices.Contains(codes, code) {
			codes = slices.Insert(codes, 0, code)
		}
	}
	if len(codes) == 1 && in.Message.Quote == nil {
		if seen, err := d.canHaveSeen(in, prompts[len(prompts)-1]); seen || err != nil {
			return p, "", err
		}
	}
	return nil, d.say("Add the id of the request that you mean. Open here: %s.", strings.Join(codes, ", ")), nil
}
