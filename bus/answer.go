package bus

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/store"
)

const noSuchRequest = "There is no such request."

// answer takes a message as the answer to a question, if it is one: the
// requester's first message since seeing it is, and so is an admin's reply to it.
func (d *desk) answer(l *line, in Inbound) (bool, error) {
	open, err := d.questions(l, by(in.Person()))
	if err != nil {
		return false, err
	}
	if in.Message.Quote != nil && d.fromAdmin(in) {
		all, err := d.questions(l, waiting)
		if err != nil {
			return false, err
		}
		quoted, err := d.quotedBy(in, all)
		if err != nil {
			return false, err
		}
		if quoted != nil {
			open = []*store.Pause{quoted}
		}
	}
	i := slices.IndexFunc(open, shown)
	if i < 0 {
		return false, nil
	}
	p := open[i]
	if seen, err := d.canHaveSeen(in, p); !seen {
		return false, err
	}
	in.Message.Text = chosen(p.Options, in.Message.Text)
	return true, d.recordAnswer(p, in)
}

func (d *desk) recordAnswer(p *store.Pause, in Inbound) error {
	p.Answer, p.DecidedBy = &in.Message, in.Person()
	return d.resume(p, store.PauseAnswered, in.Sender.Name)
}

// quotedBy returns the pause, among some, to whose prompt a message replies.
func (d *desk) quotedBy(in Inbound, among []*store.Pause) (*store.Pause, error) {
	for _, p := range among {
		prompt, err := d.promptIn(in.Place, p)
		if err != nil {
			return nil, err
		}
		if prompt != nil && prompt.MessageID != "" && prompt.MessageID == in.Message.Quote.ID {
			return p, nil
		}
	}
	return nil, nil
}

// promptIn returns the copy of a pause's prompt in a place's chat, or nil.
func (d *desk) promptIn(place Place, p *store.Pause) (*Outbound, error) {
	copies, err := d.tx.Prompts(p.ID)
	for _, prompt := range copies {
		if prompt.Chat.Channel == place.Channel && prompt.Chat.Address == place.Chat {
			return prompt, nil
		}
	}
	return nil, err
}

// press settles the press of a button. Its data is not trusted: anyone in a
// chat can press at any time, and can send any data.
func (d *desk) press(in Inbound) error {
	code, choice, _ := strings.Cut(in.Press, ":")
	p, err := d.knownPause(in, code)
	if err != nil {
		return err
	}
	refusal := noSuchRequest
	if p != nil {
		// A press on an old message does not say which thread that is in.
		prompt, err := d.promptIn(in.Place, p)
		if err != nil {
			return err
		}
		if prompt != nil {
			in.Place.Thread = prompt.Thread
		}
		if refusal, err = d.choose(p, in, choice); err != nil || refusal == "" {
			return err
		}
	}
	l, err := d.lineAt(in.Place)
	if err != nil {
		return err
	}
	return d.reply(l, in, refusal)
}

// knownPause returns the pause with a code, if the sender has any business knowing of it.
func (d *desk) knownPause(in Inbound, code string) (*store.Pause, error) {
	p, err := d.tx.PauseByCode(strings.ToLower(code))
	if p == nil || p.State == store.PauseHeld {
		return nil, err
	}
	if p.Requester == in.Person() || d.fromAdmin(in) {
		return p, nil
	}
	if prompt, err := d.promptIn(in.Place, p); prompt == nil {
		return nil, err
	}
	return p, nil
}

// choose applies a choice to a pause, or returns why it does not count.
func (d *desk) choose(p *store.Pause, in Inbound, choice string) (refusal string, err error) {
	if shown(p) && p.ExpiresAt <= d.tx.Now { // the timer is about to
		if err := d.expire(p); err != nil {
			return "", err
		}
	}
	if !shown(p) {
		return tooLate(p), nil
	}
	admin, own := d.fromAdmin(in), p.Requester == in.Person()
	if p.Kind == store.PauseInput {
		n, err := strconv.Atoi(choice)
		switch {
		case err != nil || n < 0 || n >= len(p.Options):
			return noSuchRequest, nil
		case !admin && !own:
			return "That question is for someone else to answer.", nil
		}
		in.Message.Text = p.Options[n]
		return "", d.recordAnswer(p, in)
	}

	own = own && !in.Sender.Anonymous
	decision := store.PauseRejected
	switch {
	case choice != choiceApprove && choice != choiceReject:
		return noSuchRequest, nil
	case !admin && p.NeedsAdmin && (!own || choice == choiceApprove):
		return "Only an admin can decide request `" + p.Code + "`. It stays open.", nil
	case !admin && !own:
		return "Only its requester or an admin can decide request `" + p.Code + "`. It stays open.", nil
	case choice == choiceApprove:
		decision = store.PauseApproved
	}
	p.DecidedBy = in.Person()
	return "", d.resume(p, decision, in.Sender.Name)
}

func (d *desk) fromAdmin(in Inbound) bool { return !in.Sender.Anonymous && d.IsAdmin(in.Person()) }

// decide is /approve and /reject.
func decide(choice string) func(*Invocation) (string, error) {
	return func(call *Invocation) (string, error) {
		p, refusal, err := call.approval()
		if p == nil {
			return refusal, err
		}
		if refusal, err = call.desk.choose(p, call.in, choice); err != nil || refusal != "" {
			return refusal, err
		}
		return "Request `" + p.Code + "` is " + string(p.State) + ".", nil
	}
}

// approval returns the request that a command means, or else what to reply.
// Without a code it means the only open one, provided that the sender can have seen it.
func (call *Invocation) approval() (p *store.Pause, refusal string, err error) {
	d, in := call.desk, call.in
	if call.Args != "" {
		p, err = d.knownPause(in, strings.Trim(call.Args, "`#."))
		return p, noSuchRequest, err
	}
	open, err := d.tx.ApprovalsShownIn(call.line.ChatID, call.line.Thread)
	if err != nil || len(open) == 0 {
		return nil, "No request is waiting for approval here.", err
	}
	if in.Message.Quote != nil {
		p, err = d.quotedBy(in, open)
	} else if len(open) == 1 {
		var seen bool
		if seen, err = d.canHaveSeen(in, open[0]); seen {
			p = open[0]
		}
	}
	codes := make([]string, len(open))
	for i, request := range open {
		codes[i] = "`" + request.Code + "`"
	}
	return p, "Add the id of the request that you mean. Open here: " + strings.Join(codes, ", ") + ".", err
}

// canHaveSeen reports whether a message can have been written in sight of a
// pause's prompt. One that is not yet recorded as sent may be on screen already.
func (d *desk) canHaveSeen(in Inbound, p *store.Pause) (bool, error) {
	prompt, err := d.promptIn(in.Place, p)
	if prompt == nil || prompt.Error != "" || slices.Contains(d.justShown, p.ID) {
		return false, err
	}
	// Platforms give times in whole seconds, by their own clocks. A doubted approval
	// only has to be named, but a doubted answer would start another turn.
	slack := time.Second
	if p.Kind == store.PauseInput {
		slack = 30 * time.Second
	}
	m := in.Message
	quotesIt := m.Quote != nil && m.Quote.ID != "" && m.Quote.ID == prompt.MessageID
	return quotesIt || m.SentAt.IsZero() || !m.SentAt.Add(slack).Before(prompt.CreatedAt.Time()), nil
}
