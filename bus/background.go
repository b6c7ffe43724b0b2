package bus

import (
	"slices"

	"github.com/clawgate/clawgate/store"
)

// background is the one person as whom all background work waits for slots. It gets those that nobody else wants.
const background PersonID = "background"

// queueBackground queues tasks about a conversation, apart from one that has no input
// while the requester has another of its kind that has yet to start. They run in order in a conversation of
// their own, so that they hold up no turn, and they send nothing but files to the chat.
func (d *desk) queueBackground(about *line, requester PersonID, name string, tasks ...store.Task) error {
	if len(tasks) == 0 || requester.Nameless() {
		return nil
	}
	l, err := d.backgroundOf(about)
	for _, task := range tasks {
		standsFor := func(t *store.Task) bool { return t.Kind == task.Kind && t.Requester == requester && unread(t) }
		if err == nil && (task.Input.Text != "" || !slices.ContainsFunc(l.tasks, standsFor)) {
			err = d.add(l, &store.Task{Kind: task.Kind, Input: task.Input, Requester: requester, RequesterName: name})
		}
	}
	return err
}

func (d *desk) backgroundOf(about *line) (*line, error) {
	if about.About != 0 {
		return about, nil
	}
	conversation, err := d.tx.BackgroundOf(about.ID)
	switch {
	case err != nil:
		return nil, err
	case conversation != nil:
		return d.read(conversation)
	}
	// It is closed from the start, so that no message ever comes to it.
	return d.open(&store.Conversation{Chat: about.Chat, Agent: about.Agent, About: about.ID, ClosedAt: d.tx.Now})
}
