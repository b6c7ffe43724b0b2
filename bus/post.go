package bus

import (
	"cmp"
	"slices"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// post queues an outbound for a thread of a chat, behind any that were parked there.
func (d *desk) post(chat Chat, thread string, o Outbound) error {
	if chat.Channel == store.ConsoleChannel && thread == "" {
		thread = consoleNotices
		if _, err := d.lineAt(ConsolePlace(thread)); err != nil {
			return err
		}
	}
	o.Chat, o.Thread = chat, thread
	d.owe(chat, thread)
	if err := d.unpark(chat, thread); err != nil {
		return err
	}
	err := d.tx.AddOutbound(&o)
	if d.posted = o.ID; d.said != nil {
		d.said = append(d.said, &o)
	}
	return err
}

// postCopy queues an outbound from another conversation. If it is a question, what is typed in that chat may now answer it.
func (d *desk) postCopy(chat Chat, thread string, o Outbound) error {
	if o.Kind == store.OutboundQuestion && !chat.HasGuests {
		if err := d.tx.NoteGuests(chat.ID); err != nil {
			return err
		}
	}
	return d.post(chat, thread, o)
}

// write queues an outbound for a person's direct chat.
func (d *desk) write(person PersonID, o Outbound) error {
	channel, user := person.Split()
	chat, err := d.tx.EnsureChat(channel, user, true)
	if err != nil {
		return err
	}
	return d.post(*chat, "", o)
}

// tell queues an outbound on behalf of a task. It goes to the chat that o names
// or else to the task's own, and says where it is from if that is not plain.
func (d *desk) tell(l *line, task *store.Task, o Outbound) error {
	if o.Kind == store.OutboundFailure {
		task.Failure = o.Text
	}
	if task.ParentID != 0 {
		switch o.Kind {
		case store.OutboundReply, store.OutboundFailure:
			task.Outcome = o.Text
			return nil
		case store.OutboundNotice: // each of a batch's items would repeat it
			return nil
		}
		task = l.root(task)
	}
	if l.About != 0 {
		if o.File == nil { // nobody waits for news of background work
			return nil
		}
		about, err := d.line(l.About)
		if err != nil {
			return err
		}
		l = about
	}
	if l.JobID != 0 {
		if err := d.sign(l, task, &o); err != nil {
			return err
		}
	}
	o.TaskID = task.ID
	to := d.destination(l, o)
	if to.isIn(l.Chat) {
		if o.ReplyTo = task.Input.ID; l.JobID != 0 {
			return d.postCopy(l.Chat, l.Thread, o)
		}
		return d.post(l.Chat, l.Thread, o)
	}
	chat, err := d.tx.EnsureChat(to.Channel, to.Chat, d.IsAdmin(to.person()))
	if err != nil {
		return err
	}
	o.Text = d.say("**From %s** (%s)", text.Literal(text.Excerpt(task.RequesterName, 40)), text.Literal(string(task.Requester))) + "\n\n" + o.Text
	return d.postCopy(*chat, "", o)
}

// destination sends all but a device's replies to its owner, as nobody reads what a device is sent.
func (d *desk) destination(l *line, o Outbound) Place {
	to := Place{Channel: cmp.Or(o.Chat.Channel, l.Chat.Channel), Chat: cmp.Or(o.Chat.Address, l.Chat.Address)}
	if owner, _ := d.ownerOf(l.Chat.Channel); owner.Chat != "" && o.Kind != store.OutboundReply && to.isIn(l.Chat) {
		return owner
	}
	return to
}

// reply queues the gateway's own answer to an event.
func (d *desk) reply(l *line, in Inbound, notice string, buttons ...Button) error {
	defer d.noteReply(in)
	return d.post(l.Chat, l.Thread, Outbound{Kind: store.OutboundNotice, Text: notice, Buttons: buttons, ReplyTo: in.Message.ID})
}

// unpark tries again with what a chat would not take.
func (d *desk) unpark(chat Chat, thread string) error {
	if !chat.HasParked {
		return nil
	}
	d.owe(chat, thread)
	return d.tx.Unpark(chat.ID, thread)
}

// A debt is a thread that has been given outbounds.
type debt struct {
	Channel string `json:"channel"`
	Chat    ChatID `json:"chat"`
	Thread  string `json:"thread"`
}

func (d *desk) owe(chat Chat, thread string) {
	if owed := (debt{chat.Channel, chat.ID, thread}); !slices.Contains(d.owed, owed) {
		d.owed = append(d.owed, owed)
	}
}

func (d *desk) wakePorts() {
	for i, owed := range d.owed {
		d.node.tell(tiding{Owed: &d.owed[i]})
		d.wakeHere(owed)
	}
}

func (b *Bus) wakeHere(owed debt) {
	if port := b.ports()[owed.Channel]; port != nil {
		port.Wake(owed.Chat, owed.Thread)
	}
}
