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
	// When there are maxRecaps, the oldest mergedRecaps become one.
	maxRecaps, mergedRecaps = 20, 6
	// turnsRead bounds the turns that are read for one recap.
	turnsRead = 500
	// recordedResult is how much of a call's arguments, and of its result, a recap is made from.
	recordedResult = 400
)

//go:embed prompts/recap.md
var recapPrompt string

// uncovered returns how far a conversation's recaps must reach, or zero if they do.
func uncovered(c store.Conversation) int {
	if target := max(c.FoldedTo, c.HistoryFrom); target > c.Recapped {
		return target
	}
	return 0
}

// recapInBackground is the work of a [store.TaskRecap]. If it fails, the next turn to end queues another.
func (t *turn) recapInBackground(ctx context.Context) error {
	for {
		about, err := t.history.store.Conversation(t.Conversation.About)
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
	if t.Auxiliary == nil {
		return errNoModel, nil
	}
	// Half is left for the instruction, and for an estimate that is too low.
	for room, retries := t.Auxiliary.Budget()/2, overflowRetries; ; {
		recap, record, err := t.nextRecord(id, target, room)
		if err != nil || record == "" {
			return nil, err
		}
		reply, failure := t.Auxiliary.Complete(ctx, llm.Request{Messages: []llm.Message{
			{Role: llm.System, Text: strings.TrimSpace(recapPrompt)}, {Role: llm.User, Text: record},
		}})
		recap.Text = within(strings.TrimSpace(t.Mask.Hide(reply.Message.Text)), maxRecapTokens)
		switch {
		case errors.Is(failure, llm.ErrObjection): // it would fail for ever, and hold back every later recap
			recap.Text, failure = "[The provider would not summarise this part.]", nil
		case failure == nil && recap.Text == "":
			failure = errors.New("the summary was empty")
		}
		change := bus.Change{Usage: t.usage(reply, "recap")}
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

// nextRecord returns the next recap to write, without its text, and what it is
// to summarise within so many tokens. That is empty if the target is covered.
func (t *turn) nextRecord(id store.ConversationID, target, room int) (next store.Recap, record string, _ error) {
	recaps, err := t.history.store.Recaps(id)
	if next.ConversationID = id; len(recaps) > 0 {
		next.Since = recaps[len(recaps)-1].UpTo
	}
	if err != nil || next.Since >= target {
		return next, "", err
	}
	var parts []string
	if len(recaps) >= maxRecaps {
		for _, recap := range recaps[:mergedRecaps] {
			parts = append(parts, within(recap.Text, room/mergedRecaps))
		}
		next.Since, next.UpTo = recaps[0].Since, recaps[mergedRecaps-1].UpTo
		return next, strings.Join(parts, "\n\n"), nil
	}
	turns, err := t.history.store.Turns(id, next.Since, min(target, next.Since+turnsRead))
	for _, turn := range turns {
		part := recordOf(t.history.told(turn))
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
