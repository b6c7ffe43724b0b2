package bus

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// An Outbox is the side of the bus from which messages are delivered. Each chat
// must have one sender at a time. Methods that take a context wait out a storage
// outage, so that what was sent is not sent again for want of a record.
type Outbox struct{ bus *Bus }

// Outbox returns the bus's outbox.
func (b *Bus) Outbox() Outbox { return Outbox{b} }

// Owed returns a channel's chats that have messages waiting.
func (x Outbox) Owed(channel string) ([]ChatID, error) { return x.bus.store.OwedChats(channel) }

// Next returns the message that a chat is owed first, or nil, and whether more follow.
func (x Outbox) Next(chat ChatID) (o *Outbound, more bool, err error) {
	next, err := x.bus.store.NextOutbounds(chat)
	if len(next) == 0 {
		return nil, false, err
	}
	if o = next[0]; o.Amends != 0 {
		if o.Amended, err = x.bus.store.Outbound(o.Amends); err != nil {
			return nil, false, err
		}
	}
	return o, len(next) > 1, nil
}

// Collect is for a reader who fetches their own messages. It returns all that a
// place is owed, and whether a task there may yet add more without being answered.
func (x Outbox) Collect(place Place) (owed []*Outbound, busy bool, err error) {
	owed, l, err := x.look(place)
	return owed, l.busy(), err
}

// Rests reports whether it is the person's turn after o, in a chat that is shown no edits. It is
// as soon as a child waits for them, since its siblings may end without another message.
func (x Outbox) Rests(o *Outbound) (bool, error) {
	owed, l, err := x.look(PlaceOf(o.Chat, o.Thread))
	follows := func(next *Outbound) bool {
		return next.ID != o.ID && (next.Kind != store.OutboundProgress || next.Amends == 0)
	}
	asks := l.first(func(t *store.Task) bool { return waiting(t) && l.root(t).ID == o.TaskID }) != nil
	return (asks || !l.busy()) && !slices.ContainsFunc(owed, follows), err
}

// look returns all that a place is owed, and a line that holds only its open tasks.
func (x Outbox) look(place Place) (owed []*Outbound, l *line, err error) {
	s, l := x.bus.store, &line{}
	conversation, err := s.CurrentConversation(place.Channel, place.Chat, place.Thread)
	if conversation == nil {
		return nil, l, err
	}
	// Tasks are read first: one that ends in between has its message in the second read.
	if l.tasks, err = s.OpenTasks(conversation.ID); err != nil {
		return nil, l, err
	}
	owed, err = s.ThreadOutbounds(conversation.ChatID, place.Thread)
	return owed, l, err
}

// Advance records that one more part has been sent as message id, and whether it
// was the last. If the part took over a preview's message, the preview goes with it.
func (x Outbox) Advance(ctx context.Context, o *Outbound, id MessageID, last bool, replaced *Preview) error {
	o.PartsSent, o.MessageID, o.Error = o.PartsSent+1, id, ""
	if last {
		o.State = store.OutboundSent
	}
	return x.save(ctx, o, func(d *desk) error {
		if replaced == nil {
			return nil
		}
		return d.tx.DeletePreview(replaced)
	})
}

// Postpone records a failed attempt, and the time before which o's chat must be left alone.
func (x Outbox) Postpone(ctx context.Context, o *Outbound, until time.Time, cause error) error {
	if !x.bus.mayHaveShown(o) { // failing now does not prove that it did not
		o.Error = cause.Error()
	}
	o.NotBefore = store.Instant(until.UnixMilli() + 1)
	return x.save(ctx, o, nil)
}

// Doubt records that o may be on screen, though it is not known to be sent.
func (x Outbox) Doubt(ctx context.Context, o *Outbound) error {
	o.NotBefore, o.Error = max(o.NotBefore, o.CreatedAt), ""
	return x.save(ctx, o, nil)
}

// Park sets a message aside until its chat next writes. One that a person sent
// from another chat fails instead, so that they hear of it.
func (x Outbox) Park(ctx context.Context, o *Outbound, cause error) error {
	switch from, err := x.sender(x.bus.store.Reader, o); {
	case err != nil:
		return err
	case from != nil:
		return x.Fail(ctx, o, cause)
	}
	o.State, o.Error = store.OutboundParked, cause.Error()
	return x.save(ctx, o, nil)
}

// sender returns the conversation from which a person had a message sent to another chat, or nil.
func (x Outbox) sender(r store.Reader, o *Outbound) (*store.Conversation, error) {
	if o.Kind != store.OutboundMessage {
		return nil, nil
	}
	from, err := r.ConversationOf(o.TaskID)
	if from == nil || from.ChatID == o.ChatID {
		return nil, err
	}
	if _, device := x.bus.config().Devices[from.Chat.Channel]; device {
		return nil, nil
	}
	return from, nil
}

// Fail gives a message up. If it was the agent's, the chat is told why it is missing.
func (x Outbox) Fail(ctx context.Context, o *Outbound, cause error) error {
	o.State, o.Error = store.OutboundFailed, cause.Error()
	return x.save(ctx, o, func(d *desk) error {
		why := text.Literal(text.Excerpt(o.Error, 200))
		switch from, err := x.sender(d.tx.Reader, o); {
		case err != nil:
			return err
		case from != nil:
			notice := d.say("I could not deliver my message to %s: %s", text.Literal(o.Chat.Channel+":"+o.Chat.Address), why)
			return d.post(from.Chat, from.Thread, Outbound{Kind: store.OutboundFailure, Text: notice})
		}
		what := d.say("my message")
		switch o.Kind {
		case store.OutboundNotice, store.OutboundFailure, store.OutboundOutcome, store.OutboundProgress:
			return nil
		case store.OutboundFile:
			what = d.say("the file %s", text.Literal(o.File.Name))
		}
		notice := d.say("I could not deliver %s: %s", what, why)
		err := d.post(o.Chat, o.Thread, Outbound{Kind: store.OutboundFailure, Text: notice, ReplyTo: o.ReplyTo})
		if err != nil || o.Kind != store.OutboundQuestion {
			return err
		}
		return d.dropQuestion(o)
	})
}

func (x Outbox) save(ctx context.Context, o *Outbound, also func(*desk) error) error {
	err := x.bus.persist(ctx, func(d *desk) error {
		if err := d.tx.SaveOutbound(o); err != nil || also == nil {
			return err
		}
		return also(d)
	})
	if err != nil {
		return fmt.Errorf("record the delivery of outbound %d: %w", o.ID, err)
	}
	if delivered := x.bus.config().Delivered; delivered != nil && o.State == store.OutboundSent {
		delivered(o)
	}
	if o.File != nil && o.State == store.OutboundSent { // one that has failed can be retried until the spool is swept
		_ = os.Remove(o.File.Path) // sweepSpool finds what is left
	}
	return nil
}

// Previews returns the previews that a channel has left in its chats, oldest first.
func (x Outbox) Previews(channel string) ([]*Preview, error) { return x.bus.store.Previews(channel) }

// AddPreview records a message that shows an unfinished answer. After an error it is certain not to be recorded.
func (x Outbox) AddPreview(ctx context.Context, p *Preview) error {
	if err := x.bus.persist(ctx, func(d *desk) error { return d.tx.AddPreview(p) }); !errors.Is(err, store.ErrInDoubt) {
		return err
	}
	return nil // another node may make the answer of it
}

// Writable reports whether the latest write was stored.
func (x Outbox) Writable() bool { return x.bus.store.Problem() == nil }

// DropPreview records that a preview's message is gone.
func (x Outbox) DropPreview(ctx context.Context, p *Preview) error {
	return x.bus.persist(ctx, func(d *desk) error { return d.tx.DeletePreview(p) })
}
