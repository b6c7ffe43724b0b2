package bus

import (
	"context"
	"errors"
	"time"

	"github.com/clawgate/clawgate/store"
)

// dispatch closes every transaction: it lists the conversations that have become
// ready, and claims a task for each that a free slot allows. A claim shares the
// commit of its cause, so a plain turn costs no commit of its own to start.
// On several nodes it claims nothing, and offers those conversations to all instead.
func (d *desk) dispatch() error {
	for _, l := range d.lines {
		if l.partial {
			if err := d.readTasks(l); err != nil {
				return err
			}
		}
		d.list(l)
	}
	if d.node != nil {
		return d.tx.Offer(d.offers)
	}
	for {
		ready, ok := d.slots.take()
		if !ok {
			return nil
		}
		// If the transaction fails, the conversation is as ready as it was.
		d.tx.OnRollback(func() { d.slots.want(ready) })
		started, err := d.startNext(ready.ConversationID, d.freeSlot)
		if started {
			d.tx.OnRollback(func() { d.slots.give() })
		} else {
			d.slots.give()
		}
		if err != nil {
			return err
		}
	}
}

// list puts a conversation in the queue for a slot, if it could start a task.
func (d *desk) list(l *line) {
	if task := d.next(l); task != nil {
		ready := store.Backlog{ConversationID: l.ID, Requester: task.Requester}
		if l.unattended() {
			ready.Requester = background
		}
		d.want(ready)
	}
}

func (d *desk) want(ready store.Backlog) {
	offer := store.Offer{Conversation: ready.ConversationID, Background: ready.Requester == background}
	if d.node == nil {
		d.slots.want(ready)
	} else if len(d.offers) == 0 || d.offers[len(d.offers)-1] != offer {
		d.offers = append(d.offers, offer)
	}
}

// startNext claims a conversation's next task, if it has one. release is called when that run has returned.
func (d *desk) startNext(id store.ConversationID, release func()) (started bool, err error) {
	l, err := d.line(id)
	if errors.Is(err, errNoConversation) { // listed by a transaction that then failed
		return false, nil
	}
	if err != nil {
		return false, err
	}
	task := d.next(l)
	if task == nil || d.lifetime.Err() != nil {
		return false, nil
	}
	defer d.list(l) // children run side by side
	return true, d.claim(l, task, &Run{release: release})
}

// next returns the task that a conversation could start now, or nil.
func (d *desk) next(l *line) *store.Task {
	if d.ports()[l.Chat.Channel] == nil {
		return nil
	}
	turn := l.first(func(t *store.Task) bool { return t.ParentID == 0 && queued(t) })
	if turn != nil && turn.HeldUntil == 0 && l.first(func(t *store.Task) bool { return t.ParentID == 0 && running(t) }) == nil {
		return turn
	}
	return l.first(func(t *store.Task) bool { return t.ParentID != 0 && queued(t) && l.hasRoom(t) })
}

func (b *Bus) freeSlot() {
	if b.slots.give() {
		b.logFailure("start a waiting task", b.persist(b.lifetime, func(*desk) error { return nil }))
	}
}

// claim gives a task to run, which starts once the transaction is on disk.
func (d *desk) claim(l *line, task *store.Task, run *Run) error {
	var here store.NodeID
	if d.node != nil {
		here = d.node.self.ID
	}
	if err := d.tx.ClaimTask(task, here); err != nil {
		return err
	}
	run.bus, run.lease, run.view = d.Bus, task.Lease, l.viewOf(task)
	run.silent, run.source, run.since = l.unattended() || task.ParentID != 0, l.sourceOf(task), time.Now()
	d.tx.OnCommit(func() {
		d.closeRun(task.ID, run.lease-1, store.TaskQueued) // if another node took it for dead
		ctx, cancel := context.WithCancel(d.lifetime)
		run.cancel, run.requester, run.returned = cancel, task.Requester, make(chan struct{})
		d.mu.Lock()
		d.running[task.ID] = run
		d.mu.Unlock()
		run.Publish(Event{Kind: RunStarted})
		d.working.Go(func() { run.bus.execute(ctx, run) })
	})
	return nil
}
