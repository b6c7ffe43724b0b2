package bus

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/store"
)

// A Worker carries a run on until it has committed a pause or an end. Its ctx
// ends when the task is stopped or the gateway shuts down. If it returns while
// the task is still running, the task fails with a notice.
type Worker func(ctx context.Context, run *Run) error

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
	self.ReserveStack()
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
