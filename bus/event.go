package bus

import "github.com/clawgate/clawgate/store"

// An Event is news of a run. Events are not stored: all that must arrive goes
// through the outbox, questions, approvals and answers included.
type Event struct {
	Kind EventKind `json:"kind"`
	// Text is a delta, a tool's arguments or result, a child's label, or why a model is tried again.
	Text string `json:"text,omitempty"`
	Tool string `json:"tool,omitempty"`
	// State is that in which a run or a child ended.
	State    store.TaskState `json:"state,omitempty"`
	Progress *store.Progress `json:"progress,omitempty"`

	Source `json:"-"`
}

// A Source names the task that an event is of, and where its answer will go.
type Source struct {
	Task    TaskID
	Chat    Chat
	Thread  string
	ReplyTo MessageID
}

// An EventKind says what happened.
type EventKind string

// The kinds. A task that pauses or is resumed has several runs.
const (
	RunStarted EventKind = "run_started"
	RunEnded   EventKind = "run_ended"
	// ReplyStarted begins an attempt at a model reply, whose text replaces any that came before.
	ReplyStarted   EventKind = "reply_started"
	TextDelta      EventKind = "text"
	ReasoningDelta EventKind = "reasoning"
	ToolStarted    EventKind = "tool_started"
	ToolProgress   EventKind = "tool_progress"
	ToolResult     EventKind = "tool_result"
	ToolError      EventKind = "tool_error"
	// ModelRetry says that an attempt has failed, and that another follows.
	ModelRetry EventKind = "model_retry"
	// Concluding says that the task's end is being stored. It is for ports that show previews: readers do not get it.
	Concluding EventKind = "concluding"
	// These come whether or not the task has a run.
	ChildStarted EventKind = "child_started"
	ChildEnded   EventKind = "child_ended"
	Progressed   EventKind = "progress"
	// Skipped stands for events that a [Reader] was too slow for, or that were lost between nodes.
	Skipped EventKind = "skipped"
)

// Publish tells the task's channel of progress. It may be called from any
// goroutine, and does nothing once the run has ended.
func (r *Run) Publish(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.publish(event)
}

func (r *Run) publish(event Event) {
	if !r.ended && !r.silent {
		event.Source = r.source
		r.bus.observe(event)
	}
}

// close sends the run's last event and cancels its work.
func (r *Run) close(state store.TaskState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.publish(Event{Kind: RunEnded, State: state})
	r.ended = true
	r.cancel()
}

func (r *Run) closed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ended
}

// observe tells the port of an event's channel, on every node.
func (b *Bus) observe(event Event) {
	if n := b.node; n != nil {
		if !n.follow(n.self.ID, event) {
			return
		}
		relayed := event // so that a bus that is not shared allocates nothing
		n.tell(tiding{Event: &relayed, Source: &relayed.Source})
	}
	b.observeHere(event)
}

func (b *Bus) observeHere(event Event) {
	if port := b.ports()[event.Chat.Channel]; port != nil {
		port.Observe(event)
	}
}
