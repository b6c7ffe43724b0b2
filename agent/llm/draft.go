package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
)

// A draft puts one reply together from its chunks.
type draft struct {
	words   thinkFilter
	calls   callList
	details detailList
	echo    bool // the server used reasoning_content, and so understands it
	usage   *usage
	finish  string
	started bool   // a choice has arrived
	stray   []byte // a payload that was neither a choice nor an error
	size    int
	// These three are of /responses.
	sealed  []sealedReasoning
	phase   string
	pending int // bytes of arguments in deltas, which come again with their call
}

// messageOpaque is the content of [Message.Opaque].
type messageOpaque struct {
	Echo    bool              `json:"echo,omitempty"` // send Reasoning back as reasoning_content
	Details []json.RawMessage `json:"reasoning_details,omitempty"`
	Sealed  []sealedReasoning `json:"sealed,omitempty"`
	Phase   string            `json:"phase,omitempty"`
}

func newDraft(show func(Delta)) *draft { return &draft{words: thinkFilter{show: show}} }

func (d *draft) add(payload []byte) *failure {
	var c chunk
	if err := json.Unmarshal(payload, &c); err != nil {
		if payload[0] == '[' && bytes.Contains(payload, []byte(`"error"`)) {
			return inBand(payload)
		}
		return garbage(payload)
	}
	if c.Error != nil && c.Error != "" {
		return inBand(payload)
	}
	d.usage = cmp.Or(c.Usage, d.usage) // counts are running totals
	if len(c.Choices) == 0 {
		if !d.started && c.Choices == nil {
			d.stray = bytes.Clone(payload)
		}
		return nil
	}
	choice := &c.Choices[0]
	d.started = true
	d.usage = cmp.Or(choice.Usage, d.usage)
	d.finish = cmp.Or(choice.FinishReason, d.finish)
	// Some streams end by repeating the whole message.
	if choice.Message != nil && d.size == 0 {
		d.addPiece(choice.Message)
	} else {
		d.addPiece(&choice.Delta)
	}
	return d.excess()
}

// progress grows with every piece of output.
func (d *draft) progress() int { return d.size + d.pending }

func (d *draft) excess() *failure {
	switch {
	case max(d.size, d.pending) > maxReplyBytes:
		return replyTooLarge()
	case len(d.calls) > maxCalls:
		return tooLarge(fmt.Sprintf("%d tool calls in a reply", maxCalls))
	}
	return nil
}

func (d *draft) addPiece(p *piece) {
	thought := textOf(p.Reasoning)
	if p.ReasoningContent != nil {
		d.echo, thought = true, cmp.Or(*p.ReasoningContent, thought)
	}
	text := textOf(p.Content) + p.Refusal
	d.words.think(thought)
	d.words.write(text)
	d.size += len(thought) + len(text)
	for i, detail := range p.ReasoningDetails {
		d.size += d.details.add(detail, i == 0)
	}
	for _, call := range p.ToolCalls {
		if len(d.calls) <= maxCalls {
			d.size += d.calls.add(call)
		}
	}
}

func (d *draft) truncated() bool { return d.finish == "length" }

// outcome judges a reply that the server has ended.
func (d *draft) outcome() *failure {
	switch d.finish {
	case "error", "aborted", "abort", "insufficient_system_resource":
		return brokeOff(d.finish)
	case "content_filter":
		return &failure{what: "was stopped by its provider's content filter", advice: "try other wording", objection: true}
	}
	return nil
}

// message returns the finished reply to history.
func (d *draft) message(origin string, history []Message) Message {
	m := Message{Role: Assistant, Origin: origin, Calls: d.calls.finish(history, d.truncated())}
	m.Text, m.Reasoning = d.words.finish()
	if len(m.Calls) == 0 { // an answer's reasoning is not sent again
		d.sealed = nil
	}
	if d.echo || len(d.details) > 0 || d.sealed != nil || d.phase != "" {
		m.Opaque, _ = json.Marshal(messageOpaque{Echo: d.echo, Details: d.details.finish(), Sealed: d.sealed, Phase: d.phase}) // all of it was parsed
	}
	return m
}

// account fills in the tokens that the attempt used. One that failed before
// any output is taken to have used none.
func (d *draft) account(a *Attempt, req Request) {
	if u := d.usage; u != nil && u.Input > 0 {
		count := func(n float64) int { return int(min(max(n, 0), 1e9)) }
		a.InputTokens, a.OutputTokens = count(u.Input), count(u.Output)
		a.CachedTokens = count(max(u.Details.Cached, u.CacheHits, u.Cached))
		return
	}
	if d.started || a.Status == StatusCancelled {
		a.Estimated, a.InputTokens = true, req.tokens()
		a.OutputTokens = textTokens(d.words.text.String()) + textTokens(d.words.thought.String())
		for _, call := range d.calls {
			a.OutputTokens += textTokens(call.name) + textTokens(string(call.arguments))
		}
	}
}
