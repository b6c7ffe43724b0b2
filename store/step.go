package store

import (
	"encoding/json"
	"slices"
)

// A Role says who a step is from.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Step is one message of a turn, stored exactly as the model saw or wrote it.
type Step struct {
	TaskID    TaskID
	Seq       int
	Role      Role
	Text      string
	Detail    StepDetail `gorm:"serializer:json"`
	CreatedAt Instant
}

// StepDetail holds what only some roles have.
type StepDetail struct {
	Marks

	// Images are the paths of the pictures in a user step.
	Images []string `json:"images,omitempty"`

	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	// Opaque is what the provider named by Origin must be sent back.
	Origin string          `json:"origin,omitempty"`
	Opaque json.RawMessage `json:"opaque,omitempty"`

	// CallID is the call that a tool step answers.
	CallID string `json:"call_id,omitempty"`
	// Failed marks a tool step whose call failed, or an assistant step that stands for a provider's refusal.
	Failed bool `json:"failed,omitempty"`
}

// A Call is a model's request to run a tool.
type Call struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments string          `json:"arguments"`
	Opaque    json.RawMessage `json:"opaque,omitempty"`
	// Problem, if set, is why the call must not run.
	Problem string `json:"problem,omitempty"`
}

// Result returns the step that answers the call.
func (c Call) Result(text string, failed bool) Step {
	return Step{Role: RoleTool, Text: text, Detail: StepDetail{CallID: c.ID, Failed: failed}}
}

// OpenCalls returns the calls of a turn that have no result yet. Results are
// stored in the order of their calls, with nothing between them.
func OpenCalls(steps []Step) []Call {
	for i, step := range slices.Backward(steps) {
		if step.Role != RoleTool {
			return step.Detail.Calls[len(steps)-1-i:]
		}
	}
	return nil
}

// AddSteps stores steps after the first `after` of a task.
func (tx *Tx) AddSteps(task TaskID, after int, steps []Step) error {
	for i := range steps {
		steps[i].TaskID, steps[i].Seq, steps[i].CreatedAt = task, after+i, tx.Now
		// One at a time, so that a single prepared statement serves.
		if err := tx.db.Create(&steps[i]).Error; err != nil {
			return err
		}
	}
	return nil
}

// Steps returns a task's steps in order.
func (r Reader) Steps(task TaskID) ([]Step, error) {
	return rows[Step](r, `SELECT * FROM steps WHERE task_id = ? ORDER BY seq`, task)
}

// A Turn is a task that has ended, with its steps.
type Turn struct {
	Task  Task
	Steps []Step
}

// Turns returns a conversation's history after one position and up to another.
func (r Reader) Turns(id ConversationID, after, upTo int) ([]Turn, error) {
	const within = `tasks.conversation_id = ? AND position > 0 AND position BETWEEN ? AND ?`
	tasks, err := rows[Task](r, `SELECT * FROM tasks WHERE `+within+` ORDER BY position`, id, after+1, upTo)
	if err != nil {
		return nil, err
	}
	steps, err := rows[Step](r, `SELECT steps.* FROM tasks JOIN steps ON steps.task_id = tasks.id WHERE `+within+` ORDER BY position, seq`, id, after+1, upTo)
	if err != nil {
		return nil, err
	}
	turns := make([]Turn, len(tasks))
	for i, task := range tasks {
		n := 0
		for n < len(steps) && steps[n].TaskID == task.ID {
			n++
		}
		turns[i], steps = Turn{task, steps[:n:n]}, steps[n:]
	}
	return turns, nil
}
