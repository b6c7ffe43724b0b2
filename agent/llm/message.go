package llm

import (
	"encoding/json"
	"time"
)

// A Role says who wrote a message.
type Role string

// The roles of a conversation.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// An Image is a picture that is sent inline.
type Image struct {
	MediaType string
	Data      []byte
}

// A Call is the model's request to run a tool.
type Call struct {
	// ID has at most 40 characters and is unique in the conversation that was sent.
	ID string `json:"id"`
	// Name is one that every provider accepts in history, but may name no tool.
	Name string `json:"name"`
	// Arguments is always a valid JSON object.
	Arguments string `json:"arguments"`
	// Opaque is the provider's own data, such as a signature. Store it with the call.
	Opaque json.RawMessage `json:"opaque,omitempty"`
	// Problem, if not empty, says why the call must not run. It is written
	// for the model, to be given as the call's result.
	Problem string `json:"problem,omitempty"`
}

// A Message is one entry of a conversation.
type Message struct {
	Role   Role
	Text   string
	Images []Image // of a user message or a tool result
	// Reasoning is the model's thinking, kept apart from its answer.
	Reasoning string
	Calls     []Call
	CallID    string // the call that a tool result answers
	// Origin names the endpoint and model that wrote an assistant message.
	// Reasoning and the Opaque fields are sent back to no other.
	Origin string
	// Opaque is the provider's own data. Store it with the message.
	Opaque json.RawMessage
}

// A Request asks for the next assistant message.
type Request struct {
	// Messages is never modified. The caller sees to it that every call is
	// followed by exactly one result.
	Messages []Message
	Tools    *Toolset // nil offers none
	// MaxTokens, if set, lowers the model's limit on the reply.
	MaxTokens int
	// CacheKey, if stable for a conversation, helps providers find its cached prefix.
	CacheKey string
	// OnDelta, if not nil, is called on the caller's goroutine as the reply arrives.
	OnDelta func(Delta)
	// OnRetry, if not nil, is called likewise when an attempt has failed and another follows after the wait.
	OnRetry func(failure error, wait time.Duration)
	// HasSpare says that the caller has another model to try, so retries end as early as before a fallback.
	HasSpare bool
}

// A Delta is a piece of a reply in progress. It is a preview: [Reply] has the last word.
type Delta struct {
	Text      string
	Reasoning string
	// Reset withdraws all earlier deltas, because a retry begins or because
	// what looked like the answer turned out to be thinking.
	Reset bool
}

// The values of [Attempt.Status].
const (
	StatusOK        = "ok"
	StatusError     = "error"
	StatusCancelled = "cancelled"
)

// An Attempt accounts for one HTTP request.
type Attempt struct {
	Model        string // the provider's id for the model
	InputTokens  int
	OutputTokens int
	CachedTokens int  // the part of InputTokens that the provider reported as cached
	Estimated    bool // the provider gave no counts
	Duration     time.Duration
	Status       string
}

// A Reply is the outcome of [Client.Complete].
type Reply struct {
	// Message can be without both text and calls.
	Message Message
	// Truncated reports that the output cap or the window cut the message short.
	Truncated bool
	// FellBackTo names the fallback entry, if that is what answered.
	FellBackTo string
	Attempts   []Attempt
}
