package store

import (
	"encoding/json"
	"time"
)

// ChildPosition is the Position of a child that has ended: it is in no history.
const ChildPosition = -1

// A Brief is what a child is told beside its input. It never changes.
type Brief struct {
	// Label names the child to people.
	Label string `json:"label,omitempty"`
	// Call, if not zero, is the step of the parent that the child's outcome is to become.
	Call int `json:"call,omitempty"`
	// Width, if not zero, keeps the child queued while so many of its siblings have begun and not ended.
	Width int `json:"width,omitempty"`
	// Timeout, if not zero, bounds the time that it spends running.
	Timeout time.Duration `json:"timeout,omitempty"`

	// Agent names whose persona and model it has, if not those of the conversation's agent.
	Agent string `json:"agent,omitempty"`
	// Tools, if not nil, are the only ones that it may use. All of them are offered.
	Tools []string `json:"tools,omitzero"`
	// Marks are what it starts with.
	Marks Marks `json:"marks,omitzero"`
	// Board is the one that it uses by default, if not the conversation's.
	Board string `json:"board,omitempty"`

	// Data is for the code that started the child, or that runs its kind.
	Data json.RawMessage `json:"data,omitempty"`
}

// Progress says how far a long job has come.
type Progress struct {
	Label  string `json:"label"`
	Done   int    `json:"done"`
	Failed int    `json:"failed"`
	Total  int    `json:"total"`
	// Detail is a few lines of Markdown, such as the steps of a plan.
	Detail string `json:"detail,omitempty"`
	// News is a line of Markdown on what happened last. A Progress with no Total changes only that.
	News string `json:"news,omitempty"`
}

// Remaining counts what has neither been done nor failed.
func (p Progress) Remaining() int { return p.Total - p.Done - p.Failed }

// A Report is a turn's latest progress, and how much of it the chat has been shown.
type Report struct {
	Progress
	// Message shows it. Update is the last outbound that was queued for that, at the time At.
	Message OutboundID `json:"message"`
	Update  OutboundID `json:"update"`
	At      Instant    `json:"at"`
	Shown   string     `json:"shown"`
	// Held says that an edit has been put off.
	Held bool `json:"held,omitempty"`
}

// ReportingTasks returns the open tasks that have a Report.
func (r Reader) ReportingTasks() ([]*Task, error) {
	return rows[*Task](r, `SELECT * FROM tasks WHERE position = 0 AND report IS NOT NULL`)
}

// SaveReport stores a task's Report.
func (tx *Tx) SaveReport(t *Task) error { return tx.db.Select("report").Updates(t).Error }

// TrustTask sets a task's Trusted.
func (tx *Tx) TrustTask(t *Task) error {
	t.Trusted = true
	return tx.exec(`UPDATE tasks SET trusted = TRUE WHERE id = ?`, t.ID)
}

const selectChild = `SELECT tasks.*, refs.content AS outcome FROM tasks INDEXED BY tasks_children
	JOIN refs ON refs.conversation_id = tasks.conversation_id AND refs.task_id = tasks.id AND refs.seq = 0 `

// EndedChildren returns a task's children that have ended and are not yet collected, oldest first.
func (r Reader) EndedChildren(parent TaskID) ([]Task, error) {
	return rows[Task](r, selectChild+`WHERE parent_id <> 0 AND NOT collected AND parent_id = ? ORDER BY id`, parent)
}

// Collect records that a child's parent has taken in its outcome.
func (tx *Tx) Collect(child TaskID) error {
	return tx.exec(`UPDATE tasks SET collected = TRUE WHERE id = ?`, child)
}

// Task returns a task, or nil.
func (r Reader) Task(id TaskID) (*Task, error) {
	return first(rows[*Task](r, `SELECT * FROM tasks WHERE id = ?`, id))
}
