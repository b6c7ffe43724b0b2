package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/store"
)

// A TraceEvent is one thing that happened in a task. docs/usage-and-traces.md lists the kinds.
type TraceEvent struct {
	At   time.Time `json:"at"`
	Kind string    `json:"kind"`
	// Name is that of a tool, a profile or a child, or says how a pause or the task ended.
	Name  string       `json:"name,omitempty"`
	Text  string       `json:"text,omitempty"`
	Child store.TaskID `json:"child,omitempty"`
}

func eventAt(at store.Instant, kind, name, text string) TraceEvent {
	return TraceEvent{At: at.Time(), Kind: kind, Name: name, Text: text}
}

// precedes settles a tie, within one millisecond, by what leads to what.
func (e TraceEvent) precedes(step store.Step) bool {
	leadsTo := map[string]store.Role{"decision": store.RoleTool, "compression": store.RoleAssistant}
	return e.At.Before(step.CreatedAt.Time()) || e.At.Equal(step.CreatedAt.Time()) && leadsTo[e.Kind] == step.Role
}

func (t Traces) timeline(turn store.Turn, calls []store.Usage) ([]TraceEvent, error) {
	task := turn.Task
	others, err := t.besideSteps(task.ID)
	others = append(others, compressions(calls)...)
	slices.SortStableFunc(others, func(a, b TraceEvent) int { return a.At.Compare(b.At) })

	var events []TraceEvent
	if len(turn.Steps) == 0 && task.Input.Text != "" {
		events = append(events, eventAt(task.CreatedAt, "message", "", task.Input.Text))
	}
	toolOf, chosen := map[string]string{}, map[string]string{}
	for i, step := range turn.Steps {
		if i == 0 { // it is stored only with the first reply
			step.CreatedAt = task.CreatedAt
		}
		for len(others) > 0 && others[0].precedes(step) {
			events, others = append(events, others[0]), others[1:]
		}
		events = append(events, eventsOf(step, toolOf, i == len(turn.Steps)-1 && task.State == store.TaskCompleted)...)
		for _, name := range slices.Sorted(maps.Keys(step.Detail.Profiles)) {
			if chosen[name] == "" {
				chosen[name] = step.Detail.Profiles[name]
				events = append(events, eventAt(step.CreatedAt, "profile", name, chosen[name]))
			}
		}
	}
	if events = append(events, others...); task.EndedAt != 0 {
		events = append(events, eventAt(task.EndedAt, "end", string(task.State), task.Failure))
	}
	for i, e := range events {
		events[i].Name, events[i].Text = t.Mask.Hide(e.Name), t.Mask.Hide(e.Text)
	}
	return events, err
}

// eventsOf notes the step's calls in toolOf, so that their results can be named.
func eventsOf(step store.Step, toolOf map[string]string, answers bool) (events []TraceEvent) {
	add := func(kind, name, text string) {
		if name+text != "" {
			events = append(events, eventAt(step.CreatedAt, kind, name, text))
		}
	}
	add("thinking", "", step.Detail.Reasoning)
	switch {
	case step.Role == store.RoleUser:
		add("message", "", step.Text)
	case step.Role == store.RoleTool && step.Detail.Failed:
		add("error", toolOf[step.Detail.CallID], step.Text)
	case step.Role == store.RoleTool:
		add("result", toolOf[step.Detail.CallID], step.Text)
	case answers:
		add("answer", "", step.Text)
	default:
		add("remark", "", step.Text)
	}
	for _, call := range step.Detail.Calls {
		toolOf[call.ID] = call.Name
		add("call", call.Name, call.Arguments)
	}
	return events
}

// besideSteps returns the events of a task's pauses and children.
func (t Traces) besideSteps(id store.TaskID) (events []TraceEvent, _ error) {
	pauses, err := t.Store.PausesOf(id)
	if err != nil {
		return nil, err
	}
	for _, p := range pauses {
		kind, decision := "approval", string(p.DecidedBy)
		if p.Kind == store.PauseInput {
			kind = "question"
		}
		if p.Answer != nil {
			decision += ": " + p.Answer.Text
		}
		if events = append(events, eventAt(p.CreatedAt, kind, "", p.Prompt)); p.DecidedAt != 0 {
			events = append(events, eventAt(p.DecidedAt, "decision", string(p.State), decision))
		}
	}
	children, err := t.Store.ChildTraces(id)
	for _, row := range slices.Backward(children) {
		child := row.Task
		e := eventAt(child.CreatedAt, "child", child.Brief.Label, fmt.Sprintf("%s, %d tokens", child.State, row.InputTokens+row.OutputTokens))
		e.Child = child.ID
		events = append(events, e)
	}
	return events, err
}

// compressions returns an event for each recap that was written, and for each change in what the requests left out.
func compressions(calls []store.Usage) (events []TraceEvent) {
	var last string
	for _, call := range calls {
		began := call.CreatedAt - store.Instant(call.DurationMS)
		switch r := call.Recipe; {
		case r == nil || r.Retried:
		case call.Purpose == "recap":
			events = append(events, eventAt(began, "compression", "recap", cmp.Or(r.Error, "older turns were summarised")))
		case savings(r) != last:
			if last = savings(r); last != "" {
				events = append(events, eventAt(began, "compression", "prompt", last))
			}
		}
	}
	return events
}

func savings(r *store.Recipe) string {
	var all []string
	if r.Recap != "" {
		all = append(all, "a recap of older turns")
	}
	for _, span := range r.Past {
		if span.Fold != "" {
			all = append(all, fmt.Sprintf("turns %d to %d folded (%s)", span.From, span.To, span.Fold))
		} else if span.Ends > 0 || span.Cuts != nil {
			all = append(all, fmt.Sprintf("turn %d cut", span.From))
		}
	}
	if r.Cuts != nil {
		all = append(all, fmt.Sprintf("results of this turn cut: %d", len(r.Cuts)))
	}
	return strings.Join(all, "; ")
}
