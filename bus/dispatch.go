package bus

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/store"
)

// A Worker carries a run on until it has committed a pause or an end. Its ctx
// ends when the task is stopped or the gateway shuts down. If it returns while
// the task is still running, the task fails with a notice.
type Worker func(ctx context.Context, run *Run) error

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

// leave ends the run of a task that has stopped running, once that is on disk.
func (d *desk) leave(task *store.Task) {
	end := stopped{task.ID, task.Lease, task.State}
	d.tx.OnCommit(func() {
		if !d.closeRun(end.Task, end.Lease, end.State) && end.Lease > 0 {
			d.node.tell(tiding{Stopped: &end})
		}
	})
}

// closeRun ends a task's run, if it is here and has that lease or an older one.
func (b *Bus) closeRun(task TaskID, lease int, state store.TaskState) bool {
	b.mu.Lock()
	run := b.running[task]
	if run == nil || run.lease > lease {
		b.mu.Unlock()
		return false
	}
	delete(b.running, task)
	b.leaving[run] = true
	b.mu.Unlock()
	run.close(state)
	return true
}

// execute runs the worker, and sees to it that the task is not left running.
func (b *Bus) execute(ctx context.Context, run *Run) {
	defer run.release()
	defer b.noteReturn(run)
	if brief := run.Task.Brief; brief != nil && brief.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, brief.Timeout-run.Task.Spent)
		defer cancel()
	}
	cause := b.work(ctx, run)
	if run.closed() {
		return
	}
	interrupted, late := b.lifetime.Err() != nil, errors.Is(ctx.Err(), context.DeadlineExceeded)
	switch {
	case errors.Is(cause, store.ErrUnavailable): // a read has failed, so the step is taken again
		interrupted = true
		await.Sleep(ctx, time.Second)
	case !interrupted && !late && !errors.Is(cause, store.ErrLeaseLost):
		b.log.Error("a task failed", "task", run.Task.ID, "error", cause)
	}
	err := b.persist(b.lifetime, func(d *desk) error {
		l, task, err := d.leased(run)
		switch {
		case task == nil:
			return err
		case interrupted:
			return d.requeue(task)
		case late:
			return d.abort(l, task, store.TaskTimedOut, fmt.Sprintf("It was stopped after %s, before it had finished.", task.Brief.Timeout))
		}
		return d.abort(l, task, store.TaskFailed, b.say("Something went wrong inside the gateway, and this request was not finished. Its log has the cause."))
	})
	b.logFailure("close a task", ignoreOutage(err))
	b.closeRun(run.Task.ID, run.lease, store.TaskQueued) // if it has lost its task without being told
}

func (b *Bus) work(ctx context.Context, run *Run) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if run.silent {
		b.way.give()
	}
	if err := run.load(); err != nil {
		return err
	}
	return b.worker(ctx, run)
}

// requeue hands a running task back, to be claimed again.
func (d *desk) requeue(task *store.Task) error {
	task.State = store.TaskQueued
	d.leave(task)
	return d.tx.SaveTask(task)
}

// logFailure is for work that has no caller left to tell.
func (b *Bus) logFailure(doing string, err error) {
	if err != nil {
		b.log.Error("could not "+doing, "error", err)
	}
}
