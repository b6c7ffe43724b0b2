package bus

import (
	"slices"

	"github.com/clawgate/clawgate/store"
)

// post queues an outbound for a thread of a chat.
func (d *desk) post(chat Chat, thread string, o Outbound) error {
	o.Chat, o.Thread = chat, thread
	d.owe(chat, thread)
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
	d.owe(l.Chat, l.Thread)
	return d.tx.Unpark(l.ChatID, l.Thread)
}

// A debt is a thread that has been given outbounds.
type debt struct {
	channel string
	chat    ChatID
	thread  string
}

func (d *desk) owe(chat Chat, thread string) {
	if owed := (debt{chat.Channel, chat.ID, thread}); !slices.Contains(d.owed, owed) {
		d.owed = append(d.owed, owed)
	}
}

func (d *desk) wakePorts() {
	for _, owed := range d.owed {
		if port := d.ports[owed.channel]; port != nil {
			port.Wake(owed.chat, owed.thread)
		}
	}
}
