package agent

import (
	"slices"
	"unicode/utf8"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/text"
)

// stubLength is what is left of a tool result that makes way for newer ones.
const stubLength = 200

// A prompt is the part of a conversation that fits in the model's window.
type prompt struct {
	past    []pastTurn
	current []entry
	tokens  int
	// historyFrom is the position of the last turn that was left out, or zero.
	historyFrom int
}

// fit leaves out the oldest turns, whole, so that no call is parted from its
// result. It then frees a third of the room, because a boundary that moved
// every turn would defeat the provider's cache.
func fit(past []pastTurn, current []entry, room int) prompt {
	p := prompt{past: past, current: shorten(current, room)}
	p.tokens = tokensOf(p.current)
	for _, turn := range past {
		p.tokens += turn.tokens
	}
	if p.tokens <= room {
		return p
	}
	for len(p.past) > 0 && p.tokens > room*2/3 {
		p.tokens -= p.past[0].tokens
		p.historyFrom, p.past = p.past[0].position, p.past[1:]
	}
	return p
}

// shorten cuts a turn's tool results, oldest first, until the turn fits in room.
func shorten(entries []entry, room int) []entry {
	excess := tokensOf(entries) - room
	if excess <= 0 {
		return entries
	}
	entries = slices.Clone(entries)
	var order, last []int
	for i, e := range entries {
		if e.kept {
			last = append(last, i)
		} else {
			order = append(order, i)
		}
	}
	for _, i := range append(order, last...) {
		e := entries[i]
		length := utf8.RuneCountInString(e.Text)
		if e.Role != llm.Tool || excess <= 0 || length <= 2*stubLength {
			continue
		}
		// Keep the share that fits, less some for the note. The start may be denser than the rest, so check again.
		for keep := length; excess > 0 && keep > stubLength; {
			tokens := entries[i].tokens
			keep = max(stubLength, keep*(tokens-excess)/tokens-stubLength)
			entries[i] = e.cutTo(keep)
			excess -= tokens - entries[i].tokens
		}
	}
	return entries
}

// abridge reduces an ended turn to so many characters of its request and of its answer.
func abridge(entries []entry, keep int) []entry {
	var ends []entry
	for _, e := range []entry{entries[0], entries[len(entries)-1]} {
		if head := text.Head(e.Text, keep); head != e.Text {
			e.Text = head + "\n[Cut to fit the context window.]"
		}
		ends = append(ends, newEntry(llm.Message{Role: e.Role, Text: e.Text}, nil))
	}
	return ends
}
