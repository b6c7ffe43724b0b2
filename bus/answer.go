package bus

import (
	"slices"
	"time"

	"github.com/clawgate/clawgate/store"
)

// answer takes a message as the answer to a question, if it is one. A reply
// answers the question that it quotes, which is also how an admin answers for
// another. Any other message answers the last question that its sender was shown.
func (d *desk) answer(l *line, in Inbound) (bool, error) {
	if !l.Chat.HasGuests && !slices.ContainsFunc(l.tasks, func(t *store.Task) bool { return t.State == store.TaskWaitingInput }) {
		return false, nil
	}
	var quoted MessageID
	if in.Message.Quote != nil {
		quoted = in.Message.Quote.ID
	}
	prompts, err := d.tx.QuestionsFor(l.ChatID, l.Thread, in.Person(), quoted)
	if err != nil {
		return false, err
	}
	if i := slices.IndexFunc(prompts, in.quotes); i >= 0 {
		prompts = slices.Insert(prompts, 0, prompts[i])
	}
	for _, prompt := range prompts {
		p, err := d.tx.Pause(prompt.PauseID)
		if err != nil {
			return false, err
		}
		own, err := d.owns(in, p)
		if err != nil {
			return false, err
		}
		if theirs := own || in.quotes(prompt) && d.fromAdmin(in); !theirs {
			continue
		}
		if seen, err := d.canHaveSeen(in, prompt); err != nil {
			return false, err
		} else if !seen {
			continue
		}
		in.Message.Text = chosen(p.Options, in.Message.Text)
		return true, d.recordAnswer(p, in)
	}
	return false, nil
}

func (d *desk) recordAnswer(p *store.Pause, in Inbound) error {
	p.Answer, p.DecidedBy = &in.Message, in.Person()
	return d.resume(p, store.PauseAnswered, in.Sender.Name)
}

// owns reports whether a sender stands in a requester's place: as that account, as
// one linked to it, or by being in the chat that owns the device.
func (d *desk) owns(in Inbound, p *store.Pause) (bool, error) {
	channel, _ := p.Requester.Split()
	if owner, device := d.ownerOf(channel); device {
		chat, err := d.tx.FindChat(owner.Channel, owner.Chat)
		return chat != nil && in.Place.isIn(*chat), err
	}
	if p.Requester == in.Person() {
		return true, nil
	}
	linked, err := d.tx.Linked(in.Person())
	return slices.Contains(linked, p.Requester), err
}

func (d *desk) fromAdmin(in Inbound) bool { return !in.Sender.Anonymous && d.IsAdmin(in.Person()) }

func (in Inbound) quotes(prompt *Outbound) bool {
	return in.Message.Quote != nil && prompt.MessageID != "" && in.Message.Quote.ID == prompt.MessageID
}

// canHaveSeen reports whether a message can have been written in sight of a
// prompt. A doubted approval only has to be named, so there the doubt is enough.
// A doubted answer would start another turn, so a question has the benefit of it.
func (d *desk) canHaveSeen(in Inbound, prompt *Outbound) (bool, error) {
	// The slack is for platforms that give times in whole seconds, by their own clocks.
	notBefore := func(t store.Instant, slack time.Duration) bool {
		return in.Message.SentAt.IsZero() || !in.Message.SentAt.Add(slack).Before(t.Time())
	}
	sent := prompt.State == store.OutboundSent
	switch {
	case in.quotes(prompt):
		return true, nil
	case prompt.Kind == store.OutboundApproval:
		return sent && notBefore(prompt.SentAt, 1500*time.Millisecond), nil
	case !notBefore(prompt.CreatedAt, 30*time.Second):
		return false, nil
	case sent:
		return true, nil
	}
	next, err := d.tx.NextOutbounds(prompt.ChatID)
	return len(next) > 0 && next[0].ID == prompt.ID && (in.Crossed || d.mayHaveShown(prompt)), err
}

// mayHaveShown reports whether a pending outbound has had an attempt that is not known to have failed:
// see [Outbox.Doubt]. An earlier process can also have died between its first and the record of that.
func (b *Bus) mayHaveShown(o *Outbound) bool {
	return o.Error == "" && (o.NotBefore != 0 || int64(o.CreatedAt) < b.started.Load())
}

func (b *Bus) tookOver() { b.started.Store(int64(store.Now())) }
