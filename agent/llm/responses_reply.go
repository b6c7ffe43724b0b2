package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
)

// A responseEvent is an event of /responses or, with only the embedded fields, a whole reply.
// The SDK's types drop a reasoning item's encrypted content and a message's phase.
type responseEvent struct {
	Type     string
	Delta    any
	Item     outputItem
	Response *responseBody
	responseBody
}

type responseBody struct {
	Status     string
	Error      json.RawMessage
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Output     []outputItem
	Usage      struct {
		Input   float64      `json:"input_tokens"`
		Output  float64      `json:"output_tokens"`
		Details inputDetails `json:"input_tokens_details"`
	}
}

type outputItem struct {
	reasoningItem
	Content   []struct{ Text, Refusal string }
	Phase     string
	CallID    string `json:"call_id"`
	Name      string
	Arguments arguments
}

// A reasoningItem holds thinking that only the provider can read.
type reasoningItem struct {
	Type      string        `json:"type"`
	ID        string        `json:"id"`
	Summary   []summaryPart `json:"summary"`
	Encrypted string        `json:"encrypted_content"`
}

type summaryPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// sealedReasoning is a reasoningItem with its Place: 0 opens the message, and n stands before its nth call.
type sealedReasoning struct {
	Place int             `json:"place"`
	Item  json.RawMessage `json:"item"`
}

// A responseReader fills a draft from /responses.
type responseReader struct {
	*draft
	streamed bool // the words of the open item have come as deltas
	itemized bool // items have come one by one, so the last event only repeats them
}

func (r *responseReader) add(payload []byte) *failure {
	var e responseEvent
	if json.Unmarshal(payload, &e) != nil {
		return garbage(payload)
	}
	switch delta := textOf(e.Delta); e.Type {
	case "error":
		return inBand(payload)
	case "response.output_text.delta", "response.refusal.delta":
		r.addPiece(&piece{Content: r.apart(r.words.text.Len()) + delta})
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.addPiece(&piece{Reasoning: r.apart(r.words.thought.Len()) + delta})
	case "response.function_call_arguments.delta":
		r.pending += len(delta)
	case "response.output_item.done":
		r.addItem(e.Item)
		r.itemized = true
	case "response.completed", "response.incomplete", "response.failed", "":
		if f := r.end(cmp.Or(e.Response, &e.responseBody), payload); f != nil {
			return f
		}
	}
	r.started = r.started || r.progress() > 0
	return r.excess()
}

// apart returns what sets an item's words off from so many bytes before them.
func (r *responseReader) apart(before int) (gap string) {
	if !r.streamed && before > 0 {
		gap = "\n\n"
	}
	r.streamed = true
	return gap
}

func (r *responseReader) addItem(item outputItem) {
	switch item.Type {
	case "message":
		r.phase = item.Phase
		if !r.streamed {
			for _, part := range item.Content {
				r.addPiece(&piece{Content: r.apart(r.words.text.Len()) + part.Text + part.Refusal})
			}
		}
	case "reasoning":
		if !r.streamed {
			for _, part := range item.Summary {
				r.addPiece(&piece{Reasoning: r.apart(r.words.thought.Len()) + part.Text})
			}
		}
		r.seal(item.reasoningItem)
	case "function_call":
		call := callPiece{Index: new(len(r.calls)), ID: item.CallID}
		call.Function.Name, call.Function.Arguments = item.Name, item.Arguments
		r.addPiece(&piece{ToolCalls: []callPiece{call}})
	}
	r.streamed = false
}

// seal keeps an item for the next step. Without its content the server would look for it in vain.
func (r *responseReader) seal(item reasoningItem) {
	if item.Encrypted == "" {
		return
	}
	item.Summary = append([]summaryPart{}, item.Summary...) // null is refused
	sealed := sealedReasoning{Item: encodeParsed(item)}
	if len(r.calls) > 0 || r.words.text.Len() > 0 {
		sealed.Place = len(r.calls) + 1
	}
	r.sealed = append(r.sealed, sealed)
	r.size += len(sealed.Item)
}

// end takes the response as a whole. Its other fields echo the request, and must not be read for an error's words.
func (r *responseReader) end(body *responseBody, payload []byte) *failure {
	switch {
	case !blank(body.Error):
		return inBand(body.Error)
	case body.Status == "completed":
		r.finish = "stop"
	case body.Incomplete.Reason == "content_filter":
		r.finish = "content_filter"
	case body.Status == "incomplete":
		r.finish = "length"
	case body.Status == "":
		r.stray = bytes.Clone(payload)
		return nil
	default:
		return brokeOff(body.Status)
	}
	r.started, r.usage = true, &usage{Input: body.Usage.Input, Output: body.Usage.Output, Details: body.Usage.Details}
	if !r.itemized {
		for _, item := range body.Output {
			r.addItem(item)
		}
	}
	return nil
}
