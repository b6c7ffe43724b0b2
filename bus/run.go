package bus

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/clawgate/clawgate/store"
)

// A Run is one claim on a task. Its fields show the store as of the claim or the
// last commit, and belong to the worker's goroutine.
type Run struct {
	view
	// Steps are the task's stored steps.
	Steps []store.Step
	// Pause is the settled pause of the first open call, or nil.
	Pause *store.Pause

	bus     *Bus
	port    Port
	alone   bool // give the task back after one step
	cancel  context.CancelFunc
	release func() // called when the worker has returned

	source Source

	mu    sync.Mutex // orders events
	ended bool
}

// A view is a task's surroundings.
type view struct {
	Task         store.Task
	Conversation store.Conversation
	// Steering holds the requester's later messages, which may join this turn.
	Steering []store.Task
	// Waiting holds the conversation's other tasks that wait for a person.
	Waiting []store.Task
}

func (l *line) viewOf(task *store.Task) view {
	v := view{Task: *task, Conversation: *l.Conversation}
	held := false
	for _, other := range l.tasks {
		switch {
		case waiting(other) && other != task:
			v.Waiting = append(v.Waiting, *other)
		case queued(other) && other.Lease == 0 && other.Requester == task.Requester:
			// What follows an unfinished album must not overtake it.
			if held = held || other.HeldUntil != 0; !held {
				v.Steering = append(v.Steering, *other)
			}
		}
	}
	return v
}

func (r *Run) load() (err error) {
	if r.Task.Lease == 1 { // a first claim has nothing stored
		return nil
	}
	if r.Steps, err = r.bus.store.Steps(r.Task.ID); err != nil || r.Task.PauseID == 0 {
		return err
	}
	r.Pause, err = r.bus.store.Pause(r.Task.PauseID)
	return err
}

// ByAdmin reports whether the requester is an admin now.
func (r *Run) ByAdmin() bool { return r.bus.IsAdmin(r.Task.Requester) }

// CanReachAdmin reports whether there is an admin whom an approval would reach.
func (r *Run) CanReachAdmin() bool { return r.ByAdmin() || len(r.bus.config.Admins) > 0 }

// ByDevice reports whether the requester is a machine.
func (r *Run) ByDevice() bool {
	_, device := r.bus.config.Devices[r.Conversation.Chat.Channel]
	return device
}

// Owner returns the chat that owns the task's device, or the zero Place.
func (r *Run) Owner() Place { return r.bus.config.Devices[r.Conversation.Chat.Channel] }

// Download is [Port.Download] of the attachment's channel.
func (r *Run) Download(ctx context.Context, attachment Attachment, save func(io.Reader) error) error {
	port := r.bus.ports[attachment.Channel]
	if port == nil {
		return fmt.Errorf("the channel %s is off", attachment.Channel)
	}
	return port.Download(ctx, attachment, save)
}

// A Change is a step, with everything that it causes. All of it is stored, or none.
type Change struct {
	Steps []store.Step
	// Joined are the tasks from Steering that Steps have taken in.
	Joined []store.Task
	Usage  []store.Usage
	// WorkDir and HistoryFrom change the conversation, unless they are zero.
	WorkDir     string
	HistoryFrom int
	// Send goes out in order. Kind, Text and File are read, and the Channel and
	// Address of Chat, which name another chat than the task's.
	Send []Outbound

	// Act says that the first open call now begins a side effect. If the run dies
	// before the call's result is stored, the next finds Task.Acting set. If the
	// call's approval has lapsed, Task.Acting stays false, and the call must not begin.
	Act bool
	// Writes says that the call is about to change the chat's files.
	Writes bool

	// At most one of these is set, and it ends the run.
	Pause *store.Pause // Kind, Prompt, Options, Subject, NeedsAdmin and OnHost are read
	End   store.TaskState
}

// Commit stores a change and brings the run's fields up to date. It waits out a
// storage outage. If the task has been stopped, it stores only the usage and
// returns [store.ErrLeaseLost]. Once the run has ended, its ctx has too.
func (r *Run) Commit(change Change) error {
	var after *view
	var pause *store.Pause
	err := r.bus.persist(r.bus.lifetime, func(d *desk) error {
		after, pause = nil, nil
		if err := d.tx.AddUsage(&r.Task, change.Usage); err != nil {
			return err
		}
		l, task, err := d.leased(r)
		if err != nil || task == nil {
			return err
		}
		change := change // an attempt that fails must not alter the next
		if change.Act && task.PauseID != 0 {
			// An approval can lapse up to the moment at which its call begins.
			if pause, err = d.tx.Pause(task.PauseID); err != nil {
				return err
			}
			change.Act = pause.State == store.PauseApproved
		}
		if err := d.apply(l, task, r, change); err != nil {
			return err
		}
		after = new(l.viewOf(task))
		return nil
	})
	if err == nil && after == nil {
		err = store.ErrLeaseLost
	}
	if err != nil {
		return fmt.Errorf("commit a step of task %d: %w", r.Task.ID, err)
	}
	r.view, r.Steps = *after, append(r.Steps, change.Steps...)
	if pause != nil || r.Task.PauseID == 0 {
		r.Pause = pause
	}
	return nil
}

// leased returns a run's task if the run still holds it, and else nil.
func (d *desk) leased(r *Run) (*line, *store.Task, error) {
	l, err := d.line(r.Task.ConversationID)
	if err != nil {
		return nil, nil, err
	}
	if task := l.task(r.Task.ID); task != nil && running(task) && task.Lease == r.Task.Lease {
		return l, task, nil
	}
	return l, nil, nil
}

func (d *desk) apply(l *line, task *store.Task, r *Run, change Change) error {
	if len(change.Steps) > 0 {
		task.Crashes, task.Acting, task.PauseID = 0, false, 0
		if err := d.tx.AddSteps(task.ID, len(r.Steps), change.Steps); err != nil {
			return err
		}
	}
	if err := d.join(l, task, change.Joined); err != nil {
		return err
	}
	if change.WorkDir != "" || change.HistoryFrom != 0 {
		l.WorkDir, l.HistoryFrom = cmp.Or(change.WorkDir, l.WorkDir), cmp.Or(change.HistoryFrom, l.HistoryFrom)
		if err := d.tx.SaveConversation(l.Conversation); err != nil {
			return err
		}
	}
	if change.Writes {
		if err := d.lapseHostRequests(l, task.Requester); err != nil {
			return err
		}
	}

	for _, o := range change.Send {
		if err := d.tell(l, task, o); err != nil {
			return err
		}
	}
	switch {
	case change.End != "":
		return d.end(l, task, change.End)
	case change.Pause != nil:
		return d.pause(l, task, *change.Pause)
	case r.alone && len(change.Steps) > 0:
		return d.requeue(task)
	}
	task.Acting = task.Acting || change.Act
	return d.tx.SaveTask(task)
}

// join ends the tasks whose messages a turn has taken in.
func (d *desk) join(l *line, host *store.Task, joined []store.Task) error {
	for _, taken := range joined {
		task := cmp.Or(l.task(taken.ID), &taken) // a long queue is read only in part
		task.JoinedTo = host.ID
		if err := d.end(l, task, store.TaskCompleted); err != nil {
			return err
		}
	}
	return nil
}
