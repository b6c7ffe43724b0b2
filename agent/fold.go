package agent

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// Compression changes only what a prompt shows; the history stays whole. A
// conversation stores one boundary, and the others lie a fixed number of turns
// before it, so all move together and the prompt's start is stable in between.
const (
	// intactTurns are sent as they were. The boundary moves by this many at a time.
	intactTurns = 5
	// Up to shortTurns of age a turn keeps its calls, with their results cut to foldedResult characters.
	shortTurns   = 15
	foldedResult = 100
	// Past keptTurns of age a turn is left out, once a recap covers it.
	keptTurns = 40
	// compressFrom is the size in tokens, or half the budget if that is less, below which the boundary stays.
	compressFrom = 24_000
)

// A recall is a conversation's past as prompts show it.
type recall struct {
	recap []entry // none, or one
	past  []pastTurn
	// from is the position of the last turn that is left out.
	from int
}

// recall returns the past that the turn is shown. A child is shown none.
func (t *turn) recall() (recall, error) {
	if t.isChild() {
		return recall{}, nil
	}
	c := t.Conversation
	past, err := t.history.of(c, t.roomIn(t.modelOf(&c)))
	if err != nil {
		return recall{}, err
	}
	r := recall{past: past, from: c.HistoryFrom}
	if c.FoldedTo > 0 {
		r = r.folded(c.FoldedTo, c.Recapped)
	}
	if c.Recapped > 0 {
		recaps, err := t.store.Recaps(c.ID)
		if err != nil {
			return recall{}, fmt.Errorf("read the recaps of conversation %d: %w", c.ID, err)
		}
		r.recap = []entry{recapEntry(recaps, t.room/recapShare)}
	}
	return r, nil
}

func (r recall) folded(boundary, recapped int) recall {
	old := len(r.past) - intact(r.past, boundary)
	shown := make([]pastTurn, 0, len(r.past))
	for i, turn := range r.past {
		switch age := intactTurns + old - i; {
		case age > keptTurns && turn.position <= recapped:
			r.from = turn.position
			continue
		case age > shortTurns:
			turn = turn.folded(store.WithoutCalls)
		case age > intactTurns:
			turn = turn.folded(store.ShortResults)
		}
		shown = append(shown, turn)
	}
	r.past = shown
	return r
}

// intact counts the turns after a boundary.
func intact(past []pastTurn, boundary int) int {
	old, _ := slices.BinarySearchFunc(past, boundary+1, func(t pastTurn, position int) int { return t.position - position })
	return len(past) - old
}

// nextBoundary returns where the boundary goes as one more turn ends, or zero if it stays.
func nextBoundary(past []pastTurn, boundary int) int {
	fresh := past[len(past)-intact(past, boundary):]
	if passing := (len(fresh) + 1 - intactTurns) / intactTurns * intactTurns; passing > 0 {
		return fresh[passing-1].position
	}
	return 0
}

func (p pastTurn) folded(fold store.Fold) pastTurn {
	switch fold {
	case store.ShortResults:
		p.entries = withShortResults(p.entries)
	case store.WithoutCalls:
		p.entries = withoutCalls(p.entries)
	}
	p.tokens, p.span.Fold = tokensOf(p.entries), fold
	return p
}

func withShortResults(entries []entry) []entry {
	entries = slices.Clone(entries)
	for i, e := range entries {
		if e.Role == llm.Tool && text.Head(e.Text, foldedResult) != e.Text {
			entries[i] = e.cutTo(foldedResult)
		}
	}
	return entries
}

// withoutCalls leaves what people said, and the answer.
func withoutCalls(entries []entry) []entry {
	var kept []entry
	for _, e := range entries {
		if e.Role != llm.Tool && len(e.Calls) == 0 {
			kept = append(kept, e)
		}
	}
	return kept
}

// recapEntry joins as many of the latest recaps as fit, and at least the start of one.
func recapEntry(recaps []store.Recap, room int) entry {
	var texts []string
	for i, recap := range slices.Backward(recaps) {
		tokens := llm.EstimateTokens(llm.Message{Text: recap.Text})
		if tokens > room && i < len(recaps)-1 {
			break
		}
		texts, room = slices.Insert(texts, 0, within(recap.Text, room)), room-tokens
	}
	return newEntry(llm.Message{Role: llm.User, Text: "[Recap of the conversation so far, as background]\n" + strings.Join(texts, "\n\n") + "\n[End of the recap]"}, nil)
}

// within returns a start of s that is estimated at no more than so many tokens.
func within(s string, tokens int) string {
	for s != "" {
		estimate := llm.EstimateTokens(llm.Message{Text: s})
		if estimate <= tokens {
			break
		}
		s = text.Head(s, utf8.RuneCountInString(s)*max(tokens, 0)/estimate*19/20)
	}
	return s
}
