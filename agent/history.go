package agent

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
)

const (
	// cachedTokens bounds the history kept in memory, to about 8 MiB.
	cachedTokens = 2 << 20
	// entryOverhead is the memory of an entry without its text, counted in tokens.
	entryOverhead = 64
)

// withheldNote stands for a turn that the provider refused. Were the turn kept, each later one might be refused too.
const withheldNote = "[The model's provider refused this turn, so it is left out.]"

// A pastTurn is an ended task as prompts show it.
type pastTurn struct {
	position int
	entries  []entry
	tokens   int
	profiles map[string]string
	// span says how entries come from the stored steps.
	span store.Span
}

// history keeps the past turns of recent conversations ready for prompts. A
// conversation's history only grows at its end, but for erasures, so the number of its last turn,
// which comes with every claim, says exactly what the cache lacks.
type history struct {
	store *store.Store
	mask  secret.Masker

	mu     sync.Mutex
	cache  *simplelru.LRU[store.ConversationID, transcript]
	weight int
}

// A transcript is a conversation's turns up to a position. It is never changed in place.
type transcript struct {
	turns  []pastTurn
	upTo   int
	weight int
	// room is that of the model for which it was made. No turn takes over half, lest a long job push out all before it.
	room int
	// erasures is its conversation's count, when it was made.
	erasures int
}

func newHistory(s *store.Store, mask secret.Masker) *history {
	h := &history{store: s, mask: mask}
	h.cache, _ = simplelru.NewLRU(math.MaxInt, func(_ store.ConversationID, t transcript) { h.weight -= t.weight }) // fails only for a size below 1
	return h
}

// of returns the turns of a conversation that prompts still show, to a model with so much room.
func (h *history) of(c store.Conversation, room int) ([]pastTurn, error) {
	cached := h.get(c, room)
	t := cached
	for len(t.turns) > 0 && t.turns[0].position <= c.HistoryFrom {
		t.weight, t.turns = t.weight-t.turns[0].weight(), t.turns[1:]
	}
	if t.upTo = max(t.upTo, c.HistoryFrom); t.upTo < c.Turns {
		missing, err := h.store.Turns(c.ID, t.upTo, c.Turns)
		if err != nil {
			return nil, fmt.Errorf("read the history of conversation %d: %w", c.ID, err)
		}
		t = h.extend(t, missing...)
	}
	if t.upTo != cached.upTo || t.weight != cached.weight {
		h.put(c.ID, t)
	}
	return t.turns, nil
}

// add spares the next turn a read of the one that has just ended.
func (h *history) add(c store.Conversation, turn store.Turn, room int) {
	if t := h.get(c, room); t.upTo == turn.Task.Position-1 {
		h.put(c.ID, h.extend(t, turn))
	}
}

func (h *history) extend(t transcript, turns ...store.Turn) transcript {
	t.turns = slices.Clip(t.turns)
	for _, turn := range turns {
		t.upTo = turn.Task.Position
		entries := shorten(entriesOf(told(turn, h.mask)), t.room/2)
		span := store.Span{From: t.upTo, To: t.upTo, Cuts: cutsIn(entries)}
		if len(entries) > 1 && tokensOf(entries) > t.room/2 {
			span.Ends = max(stubLength, t.room/16) // no character is estimated at more than a few tokens
			entries = abridge(entries, span.Ends)
		}
		if len(entries) > 0 {
			past := pastTurn{turn.Task.Position, entries, tokensOf(entries), store.Marks{}.After(turn.Steps).Profiles, span}
			t.turns, t.weight = append(t.turns, past), t.weight+past.weight()
		}
	}
	return t
}

// told returns a turn's steps, closed with a note if it had no answer, so that
// the model neither forgets the request nor takes it up again unasked.
func told(turn store.Turn, mask secret.Masker) []store.Step {
	task, steps := turn.Task, slices.Clip(turn.Steps)
	if task.State == store.TaskCompleted || task.Lease == 0 || task.Kind != store.TaskTurn {
		return steps
	}
	if n := len(steps); n > 0 && steps[n-1].Role == store.RoleAssistant && steps[n-1].Detail.Failed {
		return []store.Step{{Role: store.RoleUser, Text: "[A request, left out]"}, steps[n-1]}
	}
	if len(steps) == 0 { // stopped during its first model call
		steps = []store.Step{{Role: store.RoleUser, Text: mask.Hide(speaker(task) + ": " + task.Input.Text)}}
	}
	note := "[This turn was stopped before it finished.]"
	if task.State == store.TaskFailed {
		note = "[This turn failed before it finished.]"
	}
	return append(steps, store.Step{Role: store.RoleAssistant, Text: note})
}

func (p pastTurn) weight() int { return p.tokens + entryOverhead*len(p.entries) }

func (h *history) get(c store.Conversation, room int) transcript {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t, _ := h.cache.Get(c.ID); t.room == room && t.erasures == c.Erasures {
		return t
	}
	return transcript{room: room, erasures: c.Erasures}
}

func (h *history) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cache.Purge()
}

func (h *history) put(id store.ConversationID, t transcript) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cache.Remove(id)
	if len(t.turns) == 0 {
		return
	}
	h.cache.Add(id, t)
	for h.weight += t.weight; h.weight > cachedTokens; {
		h.cache.RemoveOldest()
	}
}
