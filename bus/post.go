package bus

import (
	"slices"

	"github.com/clawgate/clawgate/store"
)

// post queues an outbound for a thread of a chat.
func (d *desk) post(chat Chat, thread string, o Outbound) error {
	o.Chat, o.Thread = chat, thread
	d.owe(chat)
	return d.tx.AddOutbound(&o)
}

// tell queues an outbound on behalf of a task.
func (d *desk) tell(l *line, task *store.Task, o Outbound) error {
	o.TaskID, o.ReplyTo = task.ID, task.Input.ID
	return d.post(l.Chat, l.Thread, o)
}

// reply queues the gateway's own answer to an event.
func (d *desk) reply(l *line, in Inbound, notice string) error {
	return d.post(l.Chat, l.Thread, Outbound{Kind: store.OutboundNotice, Text: notice, ReplyTo: in.Message.ID})
}

// unpark tries again with what a chat would not take, now that it has written.
func (d *desk) unpark(l *line) error {
	if !l.Chat.HasParked {
		return nil
	}
	d.owe(l.Chat)
	return d.tx.Unpark(l.ChatID, l.Thread)
}

func (d *desk) owe(chat Chat) {
	if !slices.ContainsFunc(d.owed, func(c Chat) bool { return c.ID == chat.ID }) {
		d.owed = append(d.owed, chat)
	}
}

func (d *desk) wakePorts() {
	for _, chat := range d.owed {
		if port := d.ports[chat.Channel]; port != nil {
			port.Wake(chat.ID)
		}
	}
}
