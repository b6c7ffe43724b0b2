package bus

import (
	"cmp"
	"unicode/utf8"

	"github.com/clawgate/clawgate/store"
)

// A child is a task in its parent's conversation, for the same requester. So its
// pauses, policy, references and /stop are the conversation's, with nothing to
// pass on. It differs in three ways: it runs beside other tasks, it is in no
// history, and its answer goes to its parent instead of the chat.

// root returns the turn that a task is part of. A parent is open for as long as its children are.
func (l *line) root(task *store.Task) *store.Task {
	for task.ParentID != 0 {
		task = l.task(task.ParentID)
	}
	return task
}

// children returns a task's open children.
func (l *line) children(parent store.TaskID) []*store.Task {
	return l.where(func(t *store.Task) bool { return t.ParentID == parent && t.EndedAt == 0 })
}

// hasRoom reports whether a queued child's siblings leave it room to run.
func (l *line) hasRoom(child *store.Task) bool {
	if child.Brief.Width == 0 || child.Lease > 0 {
		return true
	}
	begun := l.where(func(t *store.Task) bool {
		return t.ParentID == child.ParentID && t.Brief.Width > 0 && t.Lease > 0 && t.EndedAt == 0
	})
	return len(begun) < child.Brief.Width
}

// delegate collects and starts a task's children as a change asks.
func (d *desk) delegate(l *line, parent *store.Task, change Change) error {
	for _, id := range change.Collected {
		if err := d.tx.Collect(id); err != nil {
			return err
		}
	}
	for _, child := range change.Start {
		child.ParentID, child.Requester, child.RequesterName = parent.ID, parent.Requester, parent.RequesterName
		brief, workDir := *child.Brief, l.WorkDir
		if parent.Brief != nil {
			workDir = parent.Brief.Marks.WorkDir
		}
		child.Brief, brief.Marks.WorkDir = &brief, cmp.Or(brief.Marks.WorkDir, workDir)
		if err := d.add(l, &child); err != nil {
			return err
		}
		d.announce(l, &child, Event{Kind: ChildStarted, Text: child.Brief.Label})
	}
	return nil
}

// await sets a task aside until one of its children ends, unless one has since its run last looked.
func (d *desk) await(l *line, task *store.Task, known int) error {
	if open := len(l.children(task.ID)); open > 0 && open >= known {
		task.State, task.Crashes = store.TaskWaitingChildren, 0
		d.leave(task)
		d.noteRest(l)
	}
	return d.tx.SaveTask(task)
}

// noteRest wakes the port of a conversation that may now wait only for a person, though it has no new message to say so.
func (d *desk) noteRest(l *line) {
	if l.first(waiting) != nil && !l.busy() {
		d.owe(l.Chat, l.Thread)
	}
}

// busy reports whether any task can go on without a person.
func (l *line) busy() bool {
	return l.first(func(t *store.Task) bool { return running(t) || queued(t) && (t.ParentID == 0 || l.hasRoom(t)) }) != nil
}

// handUp keeps the outcome of a child that is ending, as its reference number zero, and wakes its parent.
func (d *desk) handUp(l *line, child *store.Task) error {
	outcome := store.Reference{Source: child.Brief.Label, Content: child.Outcome, Length: utf8.RuneCountInString(child.Outcome)}
	if err := d.tx.AddReference(child, 0, outcome); err != nil {
		return err
	}
	d.announce(l, child, Event{Kind: ChildEnded, Text: child.Brief.Label, State: child.State})
	parent := l.task(child.ParentID)
	if parent.State != store.TaskWaitingChildren {
		d.noteRest(l)
		return nil
	}
	parent.State = store.TaskQueued
	return d.tx.SaveTask(parent)
}

// abortChildren stops all that a task has started.
func (d *desk) abortChildren(l *line, parent *store.Task) error {
	if err := d.cancelPausesBelow(l, parent); err != nil {
		return err
	}
	for _, child := range l.children(parent.ID) {
		if err := d.abort(l, child, store.TaskCancelled, ""); err != nil {
			return err
		}
	}
	return nil
}

// cancelPausesBelow comes before any of those tasks ends, which would show the next held question only to cancel it.
func (d *desk) cancelPausesBelow(l *line, parent *store.Task) error {
	for _, child := range l.children(parent.ID) {
		if waiting(child) {
			if err := d.cancelPause(child); err != nil {
				return err
			}
		}
		if err := d.cancelPausesBelow(l, child); err != nil {
			return err
		}
	}
	return nil
}

// announce publishes an event of a task's turn, once the transaction is on disk.
func (d *desk) announce(l *line, task *store.Task, event Event) {
	if !l.unattended() {
		event.Source = l.sourceOf(l.root(task))
		d.tx.OnCommit(func() { d.observe(event) })
	}
}
