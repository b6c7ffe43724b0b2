package agent

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/store"
)

// A ModelCall is one request to a model. An embedding has no messages, and nor has a call whose texts were erased.
type ModelCall struct {
	Purpose      string          `json:"purpose"`
	Model        string          `json:"model"`
	Status       string          `json:"status"`
	Error        string          `json:"error,omitempty"`
	Recorded     time.Time       `json:"recorded"`
	DurationMS   int64           `json:"duration_ms"`
	InputTokens  int             `json:"input_tokens"`
	OutputTokens int             `json:"output_tokens"`
	CachedTokens int             `json:"cached_tokens"`
	Estimated    bool            `json:"estimated"`
	Tools        json.RawMessage `json:"tools,omitempty"`
	Request      []TracedMessage `json:"request,omitempty"`
	Response     *TracedMessage  `json:"response,omitempty"`
}

// A TracedMessage is a message without its pictures, which are only counted.
type TracedMessage struct {
	Role      llm.Role   `json:"role"`
	Text      string     `json:"text"`
	Images    int        `json:"images,omitempty"`
	Reasoning string     `json:"reasoning,omitempty"`
	Calls     []llm.Call `json:"calls,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
}

func (t Traces) modelCalls(turn store.Turn, usage []store.Usage) ([]ModelCall, error) {
	calls := make([]ModelCall, len(usage))
	r := replay{Traces: t, turn: turn, spans: map[[2]int][]store.Turn{}}
	for i, u := range slices.Backward(usage) {
		call := &calls[i]
		*call = ModelCall{
			Purpose: u.Purpose, Model: u.Model, Status: u.Status, Recorded: u.CreatedAt.Time(), DurationMS: u.DurationMS,
			InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, CachedTokens: u.CachedTokens, Estimated: u.Estimated,
		}
		switch {
		case u.Recipe == nil:
		case !u.Recipe.Retried:
			if err := r.rebuild(*u.Recipe, call); err != nil {
				return nil, err
			}
		case i+1 < len(calls):
			call.Request, call.Tools = calls[i+1].Request, calls[i+1].Tools
		}
	}
	return calls, nil
}

// A replay makes one task's calls again from their recipes, with the functions that made them first.
type replay struct {
	Traces
	turn  store.Turn
	spans map[[2]int][]store.Turn // read so far
}

func (r replay) rebuild(recipe store.Recipe, call *ModelCall) error {
	if call.Error = recipe.Error; json.Valid([]byte(recipe.Tools)) {
		call.Tools = json.RawMessage(r.Mask.Hide(recipe.Tools))
	}
	own := entriesOf(slices.Concat(r.turn.Steps[:min(recipe.Stored, len(r.turn.Steps))], recipe.Unstored))
	if last := len(own) - 1; recipe.Answered && last >= 0 {
		call.Response, own = new(r.traced(own[last].Message)), own[:last]
	}
	p := prompt{current: withCuts(own, recipe.Cuts)}
	for _, span := range recipe.Past {
		past, err := r.pastOf(span)
		if err != nil {
			return err
		}
		p.past = append(p.past, past...)
	}
	var recap []entry
	if recipe.Recap != "" {
		recap = []entry{newEntry(llm.Message{Role: llm.User, Text: recipe.Recap}, nil)}
	}
	messages, _ := layOut(llm.Message{Role: llm.System, Text: recipe.System}, recap, p, func(string) *llm.Image { return &llm.Image{} })
	for _, m := range messages {
		call.Request = append(call.Request, r.traced(m))
	}
	return nil
}

func (r replay) pastOf(span store.Span) (past []pastTurn, err error) {
	turns, known := r.spans[[2]int{span.From, span.To}]
	if !known {
		turns, err = r.Store.Turns(r.turn.Task.ConversationID, span.From-1, span.To)
		r.spans[[2]int{span.From, span.To}] = turns
	}
	for _, turn := range turns {
		entries := withCuts(entriesOf(told(turn, r.Mask)), span.Cuts)
		if len(entries) == 0 {
			continue
		}
		if span.Ends > 0 {
			entries = abridge(entries, span.Ends)
		}
		past = append(past, pastTurn{entries: entries}.folded(span.Fold))
	}
	return past, err
}

// withCuts undoes [cutsIn], in place.
func withCuts(entries []entry, cuts map[int]int) []entry {
	for i, e := range entries {
		if keep := cuts[i]; keep > 0 {
			entries[i] = e.cutTo(keep)
		}
	}
	return entries
}

func (t Traces) traced(m llm.Message) TracedMessage {
	traced := TracedMessage{Role: m.Role, Text: t.Mask.Hide(m.Text), Images: len(m.Images), Reasoning: t.Mask.Hide(m.Reasoning), CallID: m.CallID}
	for _, call := range m.Calls {
		traced.Calls = append(traced.Calls, llm.Call{ID: call.ID, Name: call.Name, Arguments: t.Mask.Hide(call.Arguments)})
	}
	return traced
}
