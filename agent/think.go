package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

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
	if reply.FellBackTo != "" && !t.toldFallback {
		t.toldFallback = true
		send(&change, store.OutboundNotice, t.say("The usual model is not answering, so I am using %s for this.", text.Literal(reply.FellBackTo)))
	}
	if err != nil {
		t.giveUp(&change, closing, err)
	} else {
		t.takeReply(&change, closing, reply)
	}
	return change, nil
}

// takeReply adds a reply to a change: as calls to make, as the answer, or as a failure if it is neither.
func (t *turn) takeReply(change *bus.Change, closing bool, reply llm.Reply) {
	reply.Message.Text = t.Mask.Hide(reply.Message.Text) // some relays answer with their error, key included
	if closing || t.persona.Executor == store.Naive {
		reply.Message.Calls = nil
	}
	switch {
	case len(reply.Message.Calls) > 0:
		change.Steps = append(change.Steps, stepOf(reply.Message))
	case strings.ContainsFunc(reply.Message.Text, visible):
		t.conclude(change, stepOf(reply.Message), closing, t.shortfalls(reply.Truncated, closing)...)
		if reply.Truncated && change.End == store.TaskCompleted {
			t.noteCut(change)
		}
	case t.marks().After(change.Steps).Children > 0:
		change.Steps = append(change.Steps, store.Step{Role: store.RoleAssistant, Text: waitingNote})
	case reply.Truncated:
		t.fail(change, closing, t.say("The model reached its output limit before it wrote an answer. Try asking for less at once."))
	case t.mayRepair(closing):
		change.Steps = append(change.Steps, store.Step{Role: store.RoleAssistant, Text: "[No answer.]"}, t.repair("the answer is empty"))
	default:
		t.fail(change, closing, t.say("The model finished without writing an answer. Please ask again."))
	}
}

// giveUp ends the turn after a model call that has failed for good.
func (t *turn) giveUp(change *bus.Change, closing bool, err error) {
	t.log.Warn("a model call failed", "task", t.Task.ID, "error", err)
	if errors.Is(err, llm.ErrObjection) {
		change.Steps = append(change.Steps, store.Step{Role: store.RoleAssistant, Text: withheldNote, Detail: store.StepDetail{Failed: true}})
	}
	t.fail(change, closing, t.say("I could not get an answer: %s", text.Literal(t.say(err.Error()))))
	if errors.Is(err, llm.ErrContextOverflow) {
		because(change, store.CauseOverflow)
	}
}

func visible(r rune) bool { return !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) }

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
