package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	maxRecapTokens = 1200
	// Recaps have one part in recapShare of a prompt's room.
	recapShare = 4
	// When they outgrow that, or there are maxRecaps, the oldest mergedRecaps become one.
	maxRecaps, mergedRecaps = 20, 6
	// turnsRead bounds the turns that are read for one recap.
	turnsRead = 500
	// recordedResult is how much of a call's arguments, and of its result, a recap is made from.
	recordedResult = 400
)

//go:embed prompts/recap.md
var recapPrompt string

// uncovered returns how far a conversation's recaps must reach, or zero if they do or it is closed.
func uncovered(c store.Conversation) int {
	if target := max(c.FoldedTo, c.HistoryFrom); target > c.Recapped && c.Continues() {
		return target
	}
	return 0
}

// recapInBackground is the work of a [store.TaskRecap]. If it fails, the next turn to end queues another.
func (t *turn) recapInBackground(ctx context.Context) error {
	for {
		about, err := t.store.Conversation(t.Conversation.About)
		if err != nil {
			return err
		}
		target := uncovered(*about)
		if target == 0 {
			return t.Commit(bus.Change{End: store.TaskCompleted})
		}
		switch failure, err := t.recapUpTo(ctx, about.ID, target); {
		case err != nil || ctx.Err() != nil:
			return err
		case failure != nil:
			return t.Commit(bus.Change{End: store.TaskFailed})
		}
	}
}

// recapUpTo commits recaps until they cover a position. A failure is the model's, and an error the store's.
func (t *turn) recapUpTo(ctx context.Context, id store.ConversationID, target int) (failure, err error) {
	models, err := t.sideModels()
	if errors.Is(err, errNoModel) {
		return err, nil
	} else if err != nil {
		return nil, err
	}
	// Half is left for the instruction, and for an estimate that is too low.
	for room, retries := models[0].Budget()/2, overflowRetries; ; {
		recap, record, err := t.nextRecord(id, target, room)
		if err != nil || record == "" {
			return nil, err
		}
		summary, usage, failure := t.ask(ctx, "recap", recapPrompt, record, 0)
		switch {
		case errors.Is(failure, llm.ErrObjection): // it would fail for ever, and hold back every later recap
			failure = nil
		case failure == nil && summary == "":
			failure = errors.New("the summary was empty")
		default:
			recap.Text = within(summary, maxRecapTokens)
		}
		change := bus.Change{Usage: usage}
		if failure == nil {
			change.Recap = &recap
		}
		switch err := t.Commit(change); {
		case err != nil:
			return nil, err
		case errors.Is(failure, llm.ErrContextOverflow) && retries > 0:
			room, retries = llm.EstimateTokens(llm.Message{Text: record})/2, retries-1
		case failure != nil:
			t.log.Warn("a recap failed, and will be tried again later", "task", t.Task.ID, "error", failure)
			return failure, nil
		}
	}
}

// nextRecord returns the next recap to write, with the text that stands if the provider
// refuses, and what it is to summarise within so many tokens. That is empty if nothing is left to do.
func (t *turn) nextRecord(id store.ConversationID, target, room int) (next store.Recap, record string, _ error) {
	c, err := t.store.Conversation(id)
	if err != nil || !c.Continues() {
		return next, "", err
	}
	recaps, err := t.store.Recaps(id)
	if err != nil {
		return next, "", err
	}
	next = store.Recap{ConversationID: id, Text: "[The provider would not summarise this part.]"}
	size := 0
	for _, recap := range recaps {
		next.Since, size = recap.UpTo, size+llm.EstimateTokens(llm.Message{Text: recap.Text})
	}
	if n := len(recaps); n >= maxRecaps && next.Since < target || n > 1 && size > t.roomIn(t.modelOf(c))/recapShare {
		oldest := recaps[:min(n, mergedRecaps)]
		next.Since, next.UpTo, next.Text = oldest[0].Since, oldest[len(oldest)-1].UpTo, startsOf(oldest, maxRecapTokens)
		return next, startsOf(oldest, room), nil
	}
	if next.Since >= target {
		return next, "", nil
	}
	var parts []string
	turns, err := t.store.Turns(id, next.Since, min(target, next.Since+turnsRead))
	for _, turn := range turns {
		part := recordOf(told(turn, t.Mask))
		tokens := llm.EstimateTokens(llm.Message{Text: part})
		if tokens > room && len(parts) > 0 {
			break
		}
		if next.UpTo = turn.Task.Position; part != "" {
			parts, room = append(parts, within(part, room)), room-tokens
		}
	}
	return next, cmp.Or(strings.Join(parts, "\n"), "[Nothing was said.]"), err
}

// startsOf joins recaps, each cut to an equal part of so many tokens.
func startsOf(recaps []store.Recap, tokens int) string {
	starts := make([]string, len(recaps))
	for i, recap := range recaps {
		starts[i] = within(recap.Text, tokens/len(recaps))
	}
	return strings.Join(starts, "\n\n")
}

// recordOf writes a turn as plain text, so that its calls need no tools to be offered.
func recordOf(steps []store.Step) string {
	var record strings.Builder
	for _, step := range steps {
		if step.Role == store.RoleTool {
			step.Text = text.Excerpt(step.Text, recordedResult)
		}
		if step.Text != "" {
			fmt.Fprintf(&record, "%s: %s\n", step.Role, step.Text)
		}
		for _, call := range step.Detail.Calls {
			fmt.Fprintf(&record, "assistant calls %s %s\n", call.Name, text.Excerpt(call.Arguments, recordedResult))
		}
	}
	return record.String()
}
