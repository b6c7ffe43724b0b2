package bus

import (
	"context"
	"errors"
	"os"

	"github.com/clawgate/clawgate/store"
)

// The console is a channel with one direct chat, in which each conversation has a thread. Its outbounds
// count as delivered once they are stored, where its pages read them. Its port is woken for every change.

// consoleNotices is the thread for what is written to the console's person outside any conversation.
const consoleNotices = "notices"

// ErrCannotRetry refuses to send again what has lost its file or its meaning.
var ErrCannotRetry = errors.New("the message can no longer be sent")

// ConsolePlace returns that of one of the console's threads.
func ConsolePlace(thread string) Place {
	return Place{Channel: store.ConsoleChannel, Chat: store.ConsoleChat, Direct: true, Thread: thread}
}

// Converse accepts events at a thread of the console, in one transaction with first. A thread that is new
// is bound to an agent. It returns the conversation that is then current.
func (b *Bus) Converse(thread, agent string, first func(*store.Tx) error, events ...Inbound) (current store.ConversationID, _ error) {
	b.way.claim()
	err := b.transact(func(d *desk) error {
		if err := first(d.tx); err != nil {
			return err
		}
		l, err := d.lineWith(ConsolePlace(thread), agent)
		if err != nil {
			return err
		}
		d.owe(l.Chat, thread)
		for _, in := range events {
			in.Place = l.place()
			if err := d.accept(in); err != nil {
				return err
			}
		}
		if l, err = d.lineAt(l.place()); err == nil {
			current = l.ID
		}
		return err
	})
	return current, err
}

// Arrange makes a change to the console's list, and tells its port.
func (b *Bus) Arrange(thread string, change func(*store.Tx) error) error {
	return b.transact(func(d *desk) error {
		chat, err := d.tx.EnsureChat(store.ConsoleChannel, store.ConsoleChat, true)
		if err != nil {
			return err
		}
		d.owe(*chat, thread)
		return change(d.tx)
	})
}

// DeleteThread stops the work in a thread of the console, removes its jobs, and deletes all that was said in it.
// The thread is out of view after one short write. If the rest is cut short, the next sweep finishes it.
func (b *Bus) DeleteThread(thread string) error {
	var files []*Outbound
	err := b.transact(func(d *desk) error {
		conversations, err := d.tx.ThreadConversations(thread)
		if err != nil {
			return err
		}
		for _, id := range conversations {
			if err := d.abandon(id); err != nil {
				return err
			}
		}
		jobs, err := d.tx.ThreadJobs(thread)
		for _, job := range jobs {
			err = errors.Join(err, d.tx.DeleteJob(job.ID))
		}
		if err == nil {
			files, err = d.tx.DeleteThread(thread, conversations)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, o := range files {
		_ = os.Remove(o.File.Path) // sweepSpool finds what is left
	}
	return b.store.FinishDeletions(context.Background())
}

// abandon cancels all that is open in a conversation.
func (d *desk) abandon(id store.ConversationID) error {
	l, err := d.line(id)
	if err != nil {
		return err
	}
	d.owe(l.Chat, l.Thread)
	if l.first(func(t *store.Task) bool { return t.Kind == store.TaskErase }) != nil {
		return ErrErasing
	}
	return d.stopAllOf(store.ConsolePerson, id)
}

// ErrErasing refuses to delete the thread in which an erasure is under way, since that cannot be stopped.
var ErrErasing = errors.New("an erasure is under way in the conversation")

// A Verdict is an admin's response to a pause.
type Verdict struct {
	// Answer is that to a question.
	Answer string
	// An approval is rejected unless Approve is set. All also allows the turn's further confined commands.
	Approve, All bool
}

// Settle settles any pause for the console's person, under a name, as their press of a button would, or returns why it does not.
func (b *Bus) Settle(name, code string, v Verdict) (refusal string, _ error) {
	err := b.transact(func(d *desk) error {
		p, err := d.tx.PauseByCode(code)
		if err != nil {
			return err
		}
		choice := choiceReject
		switch {
		case p != nil && p.Kind == store.PauseInput:
			choice = choiceTyped
		case v.All:
			choice = choiceTrust
		case v.Approve:
			choice = choiceApprove
		}
		in := Inbound{Place: ConsolePlace(""), Sender: Sender{ID: store.ConsoleChat, Name: name}, Message: Message{Text: v.Answer}}
		refusal, err = d.choose(p, in, choice)
		return err
	})
	return refusal, err
}

// Retry queues an outbound that has failed again, or all that are parked with it. It goes on from the part at which it stopped.
func (x Outbox) Retry(id store.OutboundID) error {
	return x.bus.transact(func(d *desk) error {
		o, err := d.tx.Outbound(id)
		if err != nil || o == nil || o.State == store.OutboundSent {
			return err
		}
		d.owe(o.Chat, o.Thread)
		if o.State != store.OutboundFailed {
			return d.unpark(o.Chat, o.Thread)
		}
		if possible, err := canRetry(d.tx.Reader, o); err != nil {
			return err
		} else if !possible {
			return ErrCannotRetry
		}
		o.State, o.Error, o.NotBefore = store.OutboundPending, "", 0
		return errors.Join(d.unpark(o.Chat, o.Thread), d.tx.SaveOutbound(o))
	})
}

// CanRetry reports whether [Outbox.Retry] would take an outbound that has failed.
func (x Outbox) CanRetry(o *Outbound) (bool, error) { return canRetry(x.bus.store.Reader, o) }

func canRetry(r store.Reader, o *Outbound) (bool, error) {
	switch {
	case o.Kind == store.OutboundProgress: // it would undo later news
		return false, nil
	case o.File != nil:
		_, err := os.Stat(o.File.Path)
		return err == nil, nil
	case o.PauseID != 0:
		p, err := r.Pause(o.PauseID)
		return p != nil && shown(p), err
	case o.Amends != 0:
		amended, err := r.Outbound(o.Amends)
		return amended != nil, err
	}
	return true, nil
}
