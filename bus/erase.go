package bus

import (
	"context"
	"slices"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/store"
)

// Erase stops all the sender's work in every chat, closes their direct conversations, and queues a
// [store.TaskErase] at the head of a new one. It reports false, and does nothing, if one is already open.
func (call *Invocation) Erase() (bool, error) { return call.desk.erase(call.Sender, call.Conversation) }

func (d *desk) erase(person PersonID, here *store.Conversation) (bool, error) {
	open, err := d.tx.OpenTasksOf(person)
	if err != nil || slices.ContainsFunc(open, func(t store.Task) bool { return t.Kind == store.TaskErase }) {
		return false, err
	}
	for _, task := range open {
		if err := d.stopAllOf(person, task.ConversationID); err != nil {
			return false, err
		}
	}
	if err := d.tx.Withdraw(person, here.ChatID); err != nil {
		return false, err
	}
	for _, l := range d.lines { // for the rest of the transaction
		stored, err := d.tx.Conversation(l.ID)
		if err != nil {
			return false, err
		}
		l.ClosedAt = stored.ClosedAt
	}
	l, err := d.open(&store.Conversation{Chat: here.Chat, Thread: here.Thread, Agent: here.Agent, Policy: here.Policy, Cautious: here.Cautious, Model: here.Model})
	if err != nil {
		return false, err
	}
	return true, d.add(l, &store.Task{Kind: store.TaskErase, Requester: person})
}

// stopAllOf cancels a person's tasks in a conversation, without a notice.
func (d *desk) stopAllOf(person PersonID, id store.ConversationID) error {
	l, err := d.line(id)
	if err == nil && l.partial {
		err = d.readAllTasks(l)
	}
	if err != nil {
		return err
	}
	// Pauses go first, so that no held question is shown only to be cancelled.
	for _, task := range l.where(func(t *store.Task) bool { return t.Requester == person && waiting(t) }) {
		if err := d.cancelPause(task); err != nil {
			return err
		}
	}
	for _, task := range l.where(func(t *store.Task) bool {
		return t.Requester == person && t.ParentID == 0 && t.EndedAt == 0 && t.Kind != store.TaskErase
	}) {
		if err := d.abort(l, task, store.TaskCancelled, ""); err != nil {
			return err
		}
	}
	return nil
}

// AwaitStopped returns once the requester's runs that have been stopped can write nothing more.
func (r *Run) AwaitStopped(ctx context.Context) error {
	if r.bus.node != nil { // one on another node has been told, and only has to return
		await.Sleep(ctx, returnGrace)
	}
	var returns []chan struct{}
	r.bus.mu.Lock()
	for other := range r.bus.leaving {
		if other.requester == r.requester && other != r {
			returns = append(returns, other.returned)
		}
	}
	r.bus.mu.Unlock()
	for _, returned := range returns {
		select {
		case <-returned:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (b *Bus) noteReturn(run *Run) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.leaving, run)
	close(run.returned)
}

// withoutEchoes drops what a change has made from history that has since been erased.
func (c Change) withoutEchoes() Change {
	c.Recap, c.Usage = nil, slices.Clone(c.Usage)
	for i := range c.Usage {
		c.Usage[i].Recipe = nil
	}
	return c
}
