package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// overflowRetries bounds how often a prompt is halved after the provider calls it too long.
const overflowRetries = 3

var errNoModel = errors.New(locale.Phrase("no model is set up yet. The operator can add one with `clawgate onboard`"))

// think is the step that calls the model. The messages that it takes in are
// stored with the reply: until then they are still queued, and nothing is lost.
func (t *turn) think(ctx context.Context) (bus.Change, error) {
	closing := t.iterations() >= t.MaxIterations
	change, err := t.gather(closing || len(t.Steps) > 0 && t.Steps[len(t.Steps)-1].Role == store.RoleAssistant)
	if err != nil || change.Wait {
		return change, err
	}
	if notice := t.barred(); notice != "" {
		t.fail(&change, false, notice)
		return change, nil
	}
	switch notice := t.capped(); {
	case notice != "" && t.isChild(): // the rest of its turn is over the cap too
		return bus.Change{Halt: notice}, nil
	case notice != "":
		t.fail(&change, false, notice)
		because(&change, store.CauseCap)
		return change, nil
	}
	if closing {
		change.Steps = append(change.Steps, store.Step{Role: store.RoleUser, Text: strings.TrimSpace(closingPrompt)})
	} else {
		change = t.readMessages(ctx, change)
	}
	if len(t.Steps) == 0 && t.unheard.blanks == len(change.Steps) { // there is nothing to answer
		change.End = store.TaskFailed
		return change, ctx.Err()
	}
	past, err := t.recall()
	if err != nil {
		return change, err
	}

	reply, err := t.complete(ctx, past, closing, &change)
	if ctx.Err() != nil { // stopped, or shutting down
		return bus.Change{Usage: change.Usage}, nil
	}
	reply.Message.Text = t.Mask.Hide(reply.Message.Text) // some relays answer with their error, key included
	if closing || t.persona.Executor == store.Naive {
		reply.Message.Calls = nil
	}
	if reply.FellBackTo != "" && !t.toldFallback {
		t.toldFallback = true
		send(&change, store.OutboundNotice, t.say("The usual model is not answering, so I am using %s for this.", text.Literal(reply.FellBackTo)))
	}
	switch {
	case err != nil:
		t.log.Warn("a model call failed", "task", t.Task.ID, "error", err)
		if errors.Is(err, llm.ErrObjection) {
			change.Steps = append(change.Steps, store.Step{Role: store.RoleAssistant, Text: withheldNote, Detail: store.StepDetail{Failed: true}})
		}
		t.fail(&change, closing, t.say("I could not get an answer: %s", text.Literal(t.say(err.Error()))))
		if errors.Is(err, llm.ErrContextOverflow) {
			because(&change, store.CauseOverflow)
		}
	case len(reply.Message.Calls) > 0:
		change.Steps = append(change.Steps, stepOf(reply.Message))
	case strings.ContainsFunc(reply.Message.Text, visible):
		t.conclude(&change, stepOf(reply.Message), closing, t.shortfalls(reply.Truncated, closing)...)
		if reply.Truncated && change.End == store.TaskCompleted {
			t.noteCut(&change)
		}
	case t.marks().After(change.Steps).Children > 0:
		change.Steps = append(change.Steps, store.Step{Role: store.RoleAssistant, Text: waitingNote})
	case reply.Truncated:
		t.fail(&change, closing, t.say("The model reached its output limit before it wrote an answer. Try asking for less at once."))
	case t.mayRepair(closing):
		change.Steps = append(change.Steps, store.Step{Role: store.RoleAssistant, Text: "[No answer.]"}, t.repair("the answer is empty"))
	default:
		t.fail(&change, closing, t.say("The model finished without writing an answer. Please ask again."))
	}
	return change, nil
}

func visible(r rune) bool { return !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) }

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
	extra, quiet := f.tokens()-t.overhead, mayHoldBack(t.marks().After(change.Steps))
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

func (t *turn) iterations() (n int) {
	for _, step := range t.Steps[min(len(t.Steps), len(t.Task.Input.Earlier)):] {
		if step.Role == store.RoleAssistant {
			n++
		}
	}
	return n
}

// fail ends the turn with a notice. If the closing summary is what failed, the
// person is still told what was done.
func (t *turn) fail(change *bus.Change, closing bool, notice string) {
	if closing {
		calls := map[string]int{}
		for _, step := range t.Steps {
			for _, call := range step.Detail.Calls {
				calls[call.Name]++
			}
		}
		var done []string
		for _, name := range slices.Sorted(maps.Keys(calls)) {
			done = append(done, fmt.Sprintf("%s ×%d", text.Literal(name), calls[name]))
		}
		notice = t.say("I used all %d steps of this turn before finishing. So far I have called %s. Ask me to go on, and I will pick up from there.",
			t.MaxIterations, strings.Join(done, ", ")) + "\n\n" + notice
	}
	change.End = store.TaskFailed
	send(change, store.OutboundFailure, notice)
}

func send(change *bus.Change, kind store.OutboundKind, markdown string) {
	change.Send = append(change.Send, bus.Outbound{Kind: kind, Text: markdown})
}

// because gives the cause of what a change sends last.
func because(change *bus.Change, cause store.Cause) { change.Send[len(change.Send)-1].Cause = cause }
