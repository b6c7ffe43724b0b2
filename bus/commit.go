package bus

import (
	"cmp"
	"fmt"
	"time"

	"github.com/clawgate/clawgate/store"
)

// A Change is a step, with everything that it causes. All of it is stored, or none.
type Change struct {
	Steps []store.Step
	// Joined are the tasks from Steering that Steps have taken in.
	Joined []store.Task
	Usage  []store.Usage
	// Also, if set, is a feature's own writing. It comes first and may still alter the
	// change, apart from Usage and Act. It runs again if the transaction does.
	Also func(*store.Tx, *Change) error
	// Citations are web addresses that Steps have from a person or from the web.
	Citations []string
	// Reference is the whole of the result that is the first of Steps.
	Reference *store.Reference
	// Context advances the conversation's, and WarnedAt, if set, replaces its own.
	Context  store.Context
	WarnedAt *int
	Recap    *store.Recap
	// LostModel names a model that has left the settings. If it is still the conversation's choice, that is undone.
	LostModel string
	// Background is work about the conversation that no turn is to wait for. Kind and Input are read.
	Background []store.Task
	// Send goes out in order. Kind, Text and File are read, and the Channel and
	// Address of Chat, which name another chat than the task's.
	Send []Outbound

	// Start are new children, of which Kind, Input and Brief are read. A child's
	// reply or failure in Send is its outcome, and its notices go nowhere.
	Start []store.Task
	// Collected are the children from [Run.Ended] that need not be returned again.
	Collected []store.TaskID
	// Progress, if set, is shown in the turn's one progress message.
	Progress *store.Progress

	// Act says that the first open call now begins a side effect. If the run dies
	// before the call's result is stored, the next finds Task.Acting set. If the
	// call's approval has lapsed, Task.Acting stays false, and the call must not begin.
	Act bool
	// Retract takes back an Act whose call has not begun after all.
	Retract bool
	// Writes says that the call is about to change the chat's files.
	Writes bool

	// At most one of these is set, and it ends the run.
	Pause *store.Pause // Kind, Prompt, Options, Subject, NeedsAdmin, OnHost and CanTrust are read
	End   store.TaskState
	// Halt fails the whole turn that the task is part of, with this notice. What its children have finished is kept, as after /stop.
	Halt string
	// Wait pauses until a child ends. The run goes on instead if one of [Run.Children] has, or none is open.
	Wait bool
}

// Commit stores a change and brings the run's fields up to date. It waits out a
// storage outage. If the task has been stopped, it stores only the usage and
// returns [store.ErrLeaseLost]. Once the run has ended, its ctx has too.
func (r *Run) Commit(change Change) error {
	if r.silent {
		r.bus.way.give()
	} else {
		r.bus.way.claim()
	}
	if change.End != "" {
		r.Publish(Event{Kind: Concluding})
	}
	var after *view
	var steps []store.Step
	var pause *store.Pause
	err := r.bus.persist(r.bus.lifetime, func(d *desk) error {
		after, pause = nil, nil
		l, task, err := d.leased(r)
		if err != nil {
			return err
		}
		change := change // an attempt that fails must not alter the next
		if l.Erasures != r.Conversation.Erasures {
			change = change.withoutEchoes()
		}
		if task == nil {
			change.Steps = nil
		}
		spender := store.Spender{Task: &r.Task, Conversation: cmp.Or(l.About, l.ID), Chat: l.ChatID, Member: r.ByMember(), Steps: change.Steps}
		if err := d.tx.AddUsage(spender, change.Usage); err != nil || task == nil {
			return err
		}
		if change.Act && task.PauseID != 0 {
			// An approval can lapse up to the moment at which its call begins.
			if pause, err = d.tx.Pause(task.PauseID); err != nil {
				return err
			}
			change.Act = pause.State == store.PauseApproved
		}
		if change.Also != nil {
			if err := change.Also(d.tx, &change); err != nil {
				return err
			}
		}
		if err := d.apply(l, task, r, change); err != nil {
			return err
		}
		after, steps = new(l.viewOf(task)), change.Steps
		return nil
	})
	if err == nil && after == nil {
		err = store.ErrLeaseLost
	}
	if err != nil {
		return fmt.Errorf("commit a step of task %d: %w", r.Task.ID, err)
	}
	r.view, r.Steps, r.since = *after, append(r.Steps, steps...), time.Now()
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
	if task.ParentID != 0 {
		task.Spent += time.Since(r.since)
	}
	if len(change.Steps) > 0 {
		task.Crashes, task.Acting, task.PauseID = 0, false, 0
		if err := d.tx.AddSteps(task.ID, len(r.Steps), change.Steps); err != nil {
			return err
		}
	}
	if err := d.join(l, task, change.Joined); err != nil {
		return err
	}
	if err := d.remember(l, task, len(r.Steps), change); err != nil {
		return err
	}
	if err := d.delegate(l, task, change); err != nil {
		return err
	}
	if change.Progress != nil {
		if err := d.report(l, task, *change.Progress); err != nil {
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
	task.Acting = task.Acting && !change.Retract || change.Act
	switch {
	case change.End != "":
		return d.end(l, task, change.End)
	case change.Halt != "":
		return d.abort(l, l.root(task), store.TaskFailed, change.Halt)
	case change.Pause != nil:
		return d.pause(l, task, *change.Pause)
	case change.Wait:
		return d.await(l, task, len(r.Children)+len(change.Start))
	case r.alone && (len(change.Steps) > 0 || change.Recap != nil):
		return d.requeue(task)
	}
	return d.tx.SaveTask(task)
}

// remember stores what a change leaves for later turns. Its first step is number seq.
func (d *desk) remember(l *line, task *store.Task, seq int, change Change) error {
	if change.Reference != nil {
		if err := d.tx.AddReference(task, seq, *change.Reference); err != nil {
			return err
		}
	}
	if err := d.tx.AddCitations(l.ID, change.Citations); err != nil {
		return err
	}
	if recap := change.Recap; recap != nil {
		if task.Crashes = 0; recap.ConversationID == l.ID && recap.Since == l.Recapped {
			l.Recapped = recap.UpTo
		}
		if err := d.tx.AddRecap(*recap); err != nil {
			return err
		}
	}
	lost := change.LostModel != "" && change.LostModel == l.Model
	if lost {
		l.Model = ""
	}
	if l.Advance(change.Context) || change.WarnedAt != nil || lost {
		l.WarnedAt = *cmp.Or(change.WarnedAt, &l.WarnedAt)
		if err := d.tx.SaveConversation(l.Conversation); err != nil {
			return err
		}
	}
	return d.queueBackground(l, task.Requester, task.RequesterName, change.Background...)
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
