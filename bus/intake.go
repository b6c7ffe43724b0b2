package bus

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/store"
)

// Accept stores events from admitted people, in order and in one transaction.
// After an error none of them is stored, and the platform must offer them again.
func (b *Bus) Accept(events ...Inbound) error {
	b.way.claim()
	err := b.transact(func(d *desk) error {
		for _, in := range events {
			if err := d.accept(in); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("store a message: %w", err)
	}
	return nil
}

// accept drops a duplicate; settles a press, a command or an answer; or else queues a task.
func (d *desk) accept(in Inbound) error {
	if in.Key != "" {
		if fresh, err := d.tx.NoteInbound(in.Place.Channel, in.Key); err != nil || !fresh {
			return err
		}
	}
	if err := d.tx.SetNotes(in.Place.Channel, in.Notes); err != nil {
		return err
	}
	if d.isRemoved(in.Person()) { // since their channel let the event through
		return nil
	}
	if strings.HasPrefix(in.Press, "/") { // a button that stands for a command
		in.Message.Text = in.Press
	} else if in.Press != "" {
		return d.press(in)
	}
	l, err := d.lineAt(in.Place)
	if err != nil {
		return err
	}
	if err := d.unpark(l.Chat, l.Thread); err != nil {
		return err
	}
	if in.Place.Chat != l.Chat.Address { // sent before the chat moved, and its ids did not move with it
		in.Place, in.Message.ID = l.place(), ""
	}
	in.Message.Groups = in.Sender.Groups
	in.Message.Attachments = slices.Clone(in.Message.Attachments)
	for i := range in.Message.Attachments {
		in.Message.Attachments[i].Channel = in.Place.Channel
	}

	settlers := []func(*line, Inbound) (bool, error){d.command, d.answer, d.unknownCommand}
	if _, device := d.config().Devices[in.Place.Channel]; device || in.Message.Overheard {
		settlers = nil
	} else if in.Message.Album != "" { // it can be an answer only once it is whole
		settlers = settlers[:1]
	}
	for _, settle := range settlers {
		if settled, err := settle(l, in); err != nil || settled {
			return err
		}
	}
	if refused, err := d.refusesRequest(l, in); refused || err != nil {
		return err
	}
	if in.Message.Album != "" {
		return d.collect(l, in)
	}
	return d.enqueue(l, in, 0)
}

func (d *desk) enqueue(l *line, in Inbound, heldUntil store.Instant) error {
	return d.add(l, &store.Task{Requester: in.Person(), RequesterName: in.Sender.Name, Input: in.Message, HeldUntil: heldUntil})
}

func (d *desk) add(l *line, task *store.Task) error {
	task.ConversationID, task.State = l.ID, store.TaskQueued
	l.tasks = append(l.tasks, task)
	return d.tx.AddTask(task)
}
