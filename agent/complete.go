package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
)

// overflowRetries bounds how often a prompt is halved after the provider calls it too long.
const overflowRetries = 3

var errNoModel = errors.New(locale.Phrase("no model is set up yet. The operator can add one with `clawgate onboard`"))

// complete asks the model to go on from the stored steps and those in change,
// and adds to change what that used and how much history it left out.
func (t *turn) complete(ctx context.Context, r recall, closing bool, change *bus.Change) (llm.Reply, error) {
	if name := cmp.Or(t.persona.Model, t.owner.Model); t.model == nil && name != "" && len(t.Models) > 0 {
		return llm.Reply{}, errors.New(t.say("the agent's model, %s, is no longer in the settings. An admin can choose another for it", name))
	}
	if t.model == nil {
		return llm.Reply{}, errNoModel
	}
	current := entriesOf(slices.Concat(t.Steps, change.Steps))
	f := t.frame(ctx, r, change.Steps)
	change.Context.Private = change.Context.Private || f.private
	extra, quiet := f.tokens()-t.overhead(), mayHoldBack(t.marks().After(change.Steps))
	for retries := overflowRetries; ; retries-- {
		if tokensOf(r.recap) > t.room/2 { // the window has turned out to be smaller than it was said to be
			r.recap = nil
		}
		p := fit(r.past, current, t.room-extra-tokensOf(r.recap))
		messages, cuts := layOut(f.system, r.recap, p, t.image)
		request := llm.Request{Messages: messages, Tools: f.tools, OnDelta: t.publisher(quiet), OnRetry: t.noteRetry, CacheKey: "clawgate-" + strconv.FormatInt(int64(t.Conversation.ID), 10)}
		if closing {
			request.Tools = nil
		} else if cuts || t.Conversation.HasRefs || change.Context.HasRefs {
			request.Tools = f.toolsWithRefs
		}
		t.Publish(bus.Event{Kind: bus.ReplyStarted})
		reply, err := t.model.Complete(ctx, request)
		change.Usage = append(change.Usage, t.usage("loop", t.recipeOf(request, r.recap, p, change.Steps), reply, err)...)
		if err == nil { // history is given up only for a prompt that has worked
			last := reply.Attempts[len(reply.Attempts)-1]
			t.used, t.past = last.InputTokens+last.OutputTokens, p.past
			change.Context.Advance(store.Context{HistoryFrom: max(r.from, p.historyFrom), HasRefs: cuts})
			if p.historyFrom > t.Conversation.Recapped { // now, since the turn may be stopped or wait for hours
				change.Background = append(change.Background, store.Task{Kind: store.TaskRecap})
			}
		}
		if !errors.Is(err, llm.ErrContextOverflow) || retries == 0 {
			return reply, err
		}
		t.room = extra + (p.tokens+tokensOf(r.recap))/2
	}
}

func (t *turn) noteRetry(failure error, wait time.Duration) {
	t.log.Info("a model call is tried again", "task", t.Task.ID, "in", wait.Round(time.Second), "error", failure)
	t.Publish(bus.Event{Kind: bus.ModelRetry, Text: failure.Error()})
}

// publisher returns a function that passes on the deltas of one call, with secrets masked even across them.
func (t *turn) publisher(withoutText bool) func(llm.Delta) {
	var heldReasoning, heldText string
	publish := func(kind bus.EventKind, held *string, piece string) {
		if piece != "" {
			piece, *held = t.Mask.HideSoFar(*held + piece)
			t.Publish(bus.Event{Kind: kind, Text: piece})
		}
	}
	return func(delta llm.Delta) {
		if delta.Reset {
			heldReasoning, heldText = "", ""
			t.Publish(bus.Event{Kind: bus.ReplyStarted})
		}
		publish(bus.ReasoningDelta, &heldReasoning, delta.Reasoning)
		if !withoutText {
			publish(bus.TextDelta, &heldText, delta.Text)
		}
	}
}
