package agent

import (
	"context"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	// Shares of the budget, in percent.
	lowAt, criticalAt, compressTo = 82, 93, 75
	// recapPatience is how long a person waits for a recap before their turn goes on without it.
	recapPatience = time.Minute
	// unrecappedMessages is how many of the latest messages are then kept, at most.
	unrecappedMessages = 50
)

// makeRoom replaces the oldest turns by a recap, before a turn that would begin with the context nearly full.
func (t *turn) makeRoom(ctx context.Context) error {
	r, err := t.recall()
	if err != nil || t.model == nil || len(r.past) == 0 || t.capped() != "" {
		return err
	}
	budget := t.model.Budget()
	used := t.frame(ctx, r, nil).tokens() + r.tokens() + llm.EstimateTokens(llm.Message{Text: t.Task.Input.Text})
	// A message that cannot fit by itself would give the history up for nothing.
	if used*100 <= budget*criticalAt || used-r.tokens() > budget {
		return nil
	}
	from, kept := 0, r.past
	for used += min(maxRecapTokens, t.room/recapShare); len(kept) > 0 && used*100 > budget*compressTo; kept = kept[1:] {
		from, used = kept[0].position, used-kept[0].tokens
	}
	if from == 0 {
		return nil
	}
	patient, cancel := context.WithTimeout(ctx, recapPatience)
	defer cancel()
	failure, err := t.recapUpTo(patient, t.Conversation.ID, from)
	if err != nil || ctx.Err() != nil {
		return err
	}
	notice := t.say("This conversation had nearly filled the model's context, so I have summarised its older part.")
	if failure != nil {
		notice = t.say("This conversation had nearly filled the model's context. Its older part is left out until I can summarise it.")
		for ; messagesIn(kept) > unrecappedMessages; kept = kept[1:] {
			from = kept[0].position
		}
	}
	change := bus.Change{Context: store.Context{HistoryFrom: from}}
	if !t.ByDevice() { // whose history always fills up, and whose owner can do nothing about it
		send(&change, store.OutboundNotice, notice)
	}
	return t.Commit(change)
}

func messagesIn(past []pastTurn) (n int) {
	for _, turn := range past {
		n += len(turn.entries)
	}
	return n
}

func (r recall) tokens() int {
	n := tokensOf(r.recap)
	for _, turn := range r.past {
		n += turn.tokens
	}
	return n
}

// compact is the work of /compact: it replaces every turn by a recap.
func (t *turn) compact(ctx context.Context) error {
	c := t.Conversation
	change := bus.Change{End: store.TaskCompleted}
	past, err := t.history.of(c, t.room)
	if err != nil {
		return err
	}
	if len(past) == 0 {
		send(&change, store.OutboundNotice, t.say("There is nothing to summarise."))
		return t.Commit(change)
	}
	switch failure, err := t.recapUpTo(ctx, c.ID, c.Turns); {
	case err != nil || ctx.Err() != nil:
		return err
	case failure != nil:
		t.fail(&change, false, t.say("I could not summarise the conversation, so it stays as it was: %s", text.Literal(t.say(failure.Error()))))
	default:
		change.Context.HistoryFrom = c.Turns
		send(&change, store.OutboundNotice, t.say("I have summarised the conversation, and will go on from the summary."))
	}
	return t.Commit(change)
}

// tidy adds to a turn's last change what the size of its last prompt calls for:
// a move of the boundary, a recap in the background, or a warning.
func (t *turn) tidy(change *bus.Change) {
	if t.used == 0 { // no call has worked in this run
		return
	}
	budget := t.model.Budget()
	if t.used >= min(compressFrom, budget/2) {
		change.Context.FoldedTo = nextBoundary(t.past, t.Conversation.FoldedTo)
	}
	after := t.Conversation
	after.Advance(change.Context)
	if uncovered(after) > 0 {
		change.Background = append(change.Background, store.Task{Kind: store.TaskRecap})
	}

	level, percent := 0, t.used*100/budget
	for _, mark := range []int{lowAt, criticalAt} {
		if percent >= mark && change.Context.FoldedTo == 0 { // a move makes room by itself
			level = mark
		}
	}
	if level != t.Conversation.WarnedAt {
		change.WarnedAt = &level
	}
	switch {
	case level <= t.Conversation.WarnedAt || t.ByDevice():
	case level == lowAt:
		send(change, store.OutboundNotice, t.say("Context low: this conversation fills %d%% of it. /compact summarises it, and /new starts afresh.", percent))
	default:
		send(change, store.OutboundNotice, t.say("Context critically low: this conversation fills %d%% of it, so I will soon summarise its older part.", percent))
	}
}
