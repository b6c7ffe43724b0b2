package agent

import (
	"cmp"
	"time"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
)

// Traces reads what tasks have done, with secrets masked. It reaches every chat, and so is for admins alone.
type Traces struct {
	Store store.Reader
	Mask  secret.Masker
}

// A TraceSummary says how a task went. Its calls and tokens include its children's, for as long as calls are kept.
type TraceSummary struct {
	ID           store.TaskID         `json:"id"`
	Parent       store.TaskID         `json:"parent,omitempty"`
	Conversation store.ConversationID `json:"conversation"`
	Kind         store.TaskKind       `json:"kind"`
	Agent        string               `json:"agent"`
	Chat         string               `json:"chat"`
	Person       store.PersonID       `json:"person"`
	Request      string               `json:"request"`
	Status       store.TaskState      `json:"status"`
	Error        string               `json:"error,omitempty"`
	Started      time.Time            `json:"started"`
	DurationMS   int64                `json:"duration_ms"`
	Calls        int                  `json:"calls"`
	InputTokens  int                  `json:"input_tokens"`
	OutputTokens int                  `json:"output_tokens"`
}

// A Trace is all that is known of a task. Each of its children has one of its own.
type Trace struct {
	Summary  TraceSummary `json:"summary"`
	Timeline []TraceEvent `json:"timeline"`
	Calls    []ModelCall  `json:"calls"`
}

// List returns so many summaries, newest first.
func (t Traces) List(f store.TraceFilter, most int) ([]TraceSummary, error) {
	found, err := t.Store.Traces(f, most)
	summaries := make([]TraceSummary, len(found))
	for i, row := range found {
		summaries[i] = t.summary(row)
	}
	return summaries, err
}

// Get returns a task's trace, or nil.
func (t Traces) Get(id store.TaskID) (*Trace, error) { return t.get(id, t.modelCalls) }

// get leaves the trace's calls to describe.
func (t Traces) get(id store.TaskID, describe func(store.Turn, []store.Usage) ([]ModelCall, error)) (*Trace, error) {
	// Calls are read first, so that the steps which they name are there even if the task is running.
	calls, err := t.Store.Calls(id)
	if err != nil {
		return nil, err
	}
	row, err := t.Store.TraceOf(id)
	if row == nil {
		return nil, err
	}
	steps, err := t.Store.Steps(id)
	if err != nil {
		return nil, err
	}
	trace, turn := &Trace{Summary: t.summary(*row)}, store.Turn{Task: row.Task, Steps: steps}
	if trace.Timeline, err = t.timeline(turn, calls); err != nil {
		return nil, err
	}
	trace.Calls, err = describe(turn, calls)
	return trace, err
}

func (t Traces) summary(row store.TraceSummary) TraceSummary {
	task := row.Task
	return TraceSummary{
		ID: task.ID, Parent: task.ParentID, Conversation: task.ConversationID, Kind: cmp.Or(task.Kind, "turn"),
		Agent: row.Agent, Chat: row.Chat, Person: task.Requester, Request: t.Mask.Hide(task.Input.Text),
		Status: task.State, Error: t.Mask.Hide(task.Failure),
		Started: task.CreatedAt.Time(), DurationMS: int64(cmp.Or(task.EndedAt, store.Now()) - task.CreatedAt),
		Calls: row.Calls, InputTokens: row.InputTokens, OutputTokens: row.OutputTokens,
	}
}
