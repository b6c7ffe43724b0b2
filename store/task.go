package store

import (
	"errors"
	"fmt"
	"time"
)

// ErrLeaseLost means that a task was stopped or taken over since it was claimed.
var ErrLeaseLost = errors.New("the task is no longer this run's")

// A TaskID names a [Task]. Later tasks have higher ids.
type TaskID int64

// A TaskState is where a task is in its life.
type TaskState string

// The states. docs/architecture.md draws the moves between them.
const (
	TaskQueued          TaskState = "queued"
	TaskRunning         TaskState = "running"
	TaskWaitingInput    TaskState = "waiting_input"
	TaskWaitingApproval TaskState = "waiting_approval"
	TaskWaitingChildren TaskState = "waiting_children"
	TaskTimedOut        TaskState = "timed_out"
	TaskCompleted       TaskState = "completed"
	TaskFailed          TaskState = "failed"
	TaskCancelled       TaskState = "cancelled"
)

// Waiting reports whether the task waits for a person.
func (s TaskState) Waiting() bool { return s == TaskWaitingInput || s == TaskWaitingApproval }

// Ended reports whether the state is final.
func (s TaskState) Ended() bool {
	return s == TaskCompleted || s == TaskFailed || s == TaskCancelled || s == TaskTimedOut
}

// A TaskKind says what a task is for.
type TaskKind string

// The kinds.
const (
	// TaskTurn is a message, and all that is done in response.
	TaskTurn TaskKind = ""
	// TaskCompact summarises its conversation because someone asked.
	TaskCompact TaskKind = "compact"
	// TaskRecap summarises another conversation's older turns, in the background.
	TaskRecap TaskKind = "recap"
	// TaskSpeech reads out another conversation's reply, which is its input, in the background.
	TaskSpeech TaskKind = "speech"
)

// A Task is one piece of an agent's work.
type Task struct {
	ID             TaskID
	ConversationID ConversationID
	Requester      PersonID
	RequesterName  string
	Kind           TaskKind
	Input          Message `gorm:"serializer:json"`
	State          TaskState
	// Lease counts the claims. A run may write only while the number is the one that it was given.
	Lease int
	// Node is where it was last claimed.
	Node NodeID
	// Crashes counts the processes that died during the current step.
	Crashes int
	// Acting says that the first open call has begun a side effect.
	Acting bool
	// PauseID is the pause of the first open call, whether or not it has been answered.
	PauseID PauseID
	// HeldUntil is set while more parts of an album may come.
	HeldUntil Instant
	// JoinedTo is the turn that took this message in as steering.
	JoinedTo TaskID
	// Trusted says that the requester, an admin, has allowed confined commands for the rest of the turn.
	Trusted bool
	// Failure is the notice with which it failed.
	Failure string
	// Report is the progress of the turn's long job, if it has one.
	Report *Report `gorm:"serializer:json"`

	// ParentID and Brief are set on a child. Spent is how long it has run.
	ParentID TaskID
	Brief    *Brief `gorm:"serializer:json"`
	Spent    time.Duration
	// Outcome is a child's answer, or why it has none. Only [Reader.EndedChildren] reads it.
	Outcome string `gorm:"->"`

	// Position is the task's place in its conversation's history, given when it ends.
	Position           int
	CreatedAt, EndedAt Instant
}

// AddTask stores a new task and sets its ID.
func (tx *Tx) AddTask(t *Task) error {
	t.CreatedAt = tx.Now
	return tx.db.Create(t).Error
}

// SaveTask stores the progress of an open task, unless it has been claimed since t was read.
func (tx *Tx) SaveTask(t *Task) error { return tx.saveTask(t, t.Lease) }

// ClaimTask marks a task as running under a new lease.
func (tx *Tx) ClaimTask(t *Task, node NodeID) error {
	t.State, t.Node = TaskRunning, node
	t.Lease++
	return tx.saveTask(t, t.Lease-1)
}

func (tx *Tx) saveTask(t *Task, lease int) error {
	saved, err := tx.changes(`UPDATE tasks SET state = ?, lease = ?, node = ?, crashes = ?, acting = ?, pause_id = ?, held_until = ?,
		joined_to = ?, spent = ?, position = ?, failure = ?, ended_at = ? WHERE id = ? AND lease = ? AND ended_at = 0`,
		t.State, t.Lease, t.Node, t.Crashes, t.Acting, t.PauseID, t.HeldUntil, t.JoinedTo, t.Spent, t.Position, t.Failure, t.EndedAt, t.ID, lease)
	if err == nil && !saved {
		return fmt.Errorf("save task %d: %w", t.ID, ErrLeaseLost)
	}
	return err
}

// SaveHeldTask stores the grown input of a task that is held.
func (tx *Tx) SaveHeldTask(t *Task) error {
	return tx.db.Select("input", "held_until").Updates(t).Error
}

// DeleteTask removes a task that never started.
func (tx *Tx) DeleteTask(id TaskID) error { return tx.exec(`DELETE FROM tasks WHERE id = ?`, id) }

// QueueWindow is how many of a conversation's queued tasks [Reader.OpenTasks] returns.
const QueueWindow = 32

// OpenTasks returns a conversation's open tasks, but only the first [QueueWindow]
// messages that have never been started, so that a flood does not slow each of its messages.
func (r Reader) OpenTasks(id ConversationID) ([]*Task, error) {
	return rows[*Task](r, openTasks, id, id, id)
}

var openTasks = fmt.Sprintf(`
	SELECT * FROM tasks WHERE position = 0 AND conversation_id = ? AND state IN ('running', 'waiting_input', 'waiting_approval', 'waiting_children')
	UNION ALL
	SELECT * FROM tasks WHERE position = 0 AND conversation_id = ? AND state = 'queued' AND parent_id + lease > 0
	UNION ALL
	SELECT * FROM (SELECT * FROM tasks WHERE position = 0 AND conversation_id = ? AND state = 'queued' AND parent_id + lease = 0 ORDER BY id LIMIT %d) AS queued`,
	QueueWindow)

// AllOpenTasks returns every task of a conversation that has not ended, oldest first.
func (r Reader) AllOpenTasks(id ConversationID) ([]*Task, error) {
	return rows[*Task](r, `SELECT * FROM tasks WHERE position = 0 AND conversation_id = ?
		AND state IN ('queued', 'running', 'waiting_input', 'waiting_approval', 'waiting_children') ORDER BY id`, id)
}

// A Backlog is a conversation with queued tasks, as one requester sees it.
type Backlog struct {
	ConversationID ConversationID
	Requester      PersonID
}

// Backlogs returns the conversations that have queued tasks, longest waiting first.
func (r Reader) Backlogs() ([]Backlog, error) {
	return rows[Backlog](r, `SELECT conversation_id, requester FROM tasks WHERE position = 0 AND state = 'queued'
		GROUP BY conversation_id, requester ORDER BY min(id)`)
}

// RecoverTasks queues the tasks that a dead process left running, counting the
// crash, and holds unfinished albums until the given time.
func (tx *Tx) RecoverTasks(holdUntil Instant) error {
	if err := tx.exec(`UPDATE tasks SET state = 'queued', crashes = crashes + 1 WHERE position = 0 AND state = 'running'`); err != nil {
		return err
	}
	return tx.exec(`UPDATE tasks SET held_until = ? WHERE position = 0 AND state = 'queued' AND held_until > 0`, holdUntil)
}

// CrashedTasks returns the queued tasks that have seen at least that many crashes.
func (r Reader) CrashedTasks(crashes int) ([]*Task, error) {
	return rows[*Task](r, `SELECT * FROM tasks WHERE position = 0 AND state = 'queued' AND crashes >= ?`, crashes)
}

// HeldTasks returns the tasks that are held, the first to be due first.
func (r Reader) HeldTasks() ([]*Task, error) {
	return rows[*Task](r, `SELECT * FROM tasks WHERE position = 0 AND state = 'queued' AND held_until > 0 ORDER BY held_until`)
}
