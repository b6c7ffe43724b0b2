package bus

import (
	"slices"

	"github.com/clawgate/clawgate/store"
)

// background is the one person as whom all background work waits for slots, so that it cannot crowd people out.
const background PersonID = "background"

// queueBackground queues a task of some kind about a conversation, unless it has no
// input and one is open already. It runs in a conversation of its own, so that it
// holds up no turn, and it sends nothing but files to the chat.
func (d *desk) queueBackground(about *line, requester *store.Task, kind store.TaskKind, input Message) error {
	conversation, err := d.tx.BackgroundOf(about.ID)
	if err != nil {
		return err
	}
	var l *line
	if conversation == nil {
		// It is closed from the start, so that no message ever comes to it.
		l, err = d.open(&store.Conversation{Chat: about.Chat, Agent: about.Agent, About: about.ID, ClosedAt: d.tx.Now})
	} else {
		l, err = d.read(conversation)
	}
	if err != nil || input.Text == "" && slices.ContainsFunc(l.tasks, func(t *store.Task) bool { return t.Kind == kind && t.EndedAt == 0 }) {
		return err
	}
	return d.add(l, &store.Task{Kind: kind, Requester: requester.Requester, RequesterName: requester.RequesterName, Input: input})
}
