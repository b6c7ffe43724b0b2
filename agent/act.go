package agent

import (
	"context"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

// progressEvery is how often a running tool says that it still is.
const progressEvery = 15 * time.Second

const unknownOutcome = "The gateway restarted while this call was running, so its outcome is unknown: it may have taken " +
	"effect in part or in full. It was not run again. Check what happened before you repeat it, and tell the person."

// act is the step that settles the first open call: with a result, or with a pause.
// Every tool passes the policy here, and nowhere else.
func (t *turn) act(ctx context.Context) (bus.Change, error) {
	open := store.OpenCalls(t.Steps)
	asked := open[0]
	refuse := func(why string) (bus.Change, error) { return t.refuse(asked, why), nil }
	switch {
	case t.Task.Acting:
		return t.rejoin(asked)
	case t.barred() != "":
		return refuse(agentBarred)
	case asked.Problem != "":
		return refuse("Error: " + asked.Problem)
	case t.Pause != nil && t.Pause.State == store.PauseAnswered:
		answer := t.readAnswer(ctx, asked)
		return heard(bus.Change{Steps: []store.Step{answer}}, *t.Pause.Answer), ctx.Err()
	case t.Pause != nil && t.Pause.State != store.PauseApproved:
		return refuse(refusals[t.Pause.State])
	}

	call, err := t.prepare(ctx, asked)
	if ctx.Err() != nil {
		return bus.Change{}, ctx.Err()
	}
	if err != nil {
		return refuse("Error: " + err.Error())
	}
	switch decision := t.decide(call); {
	case decision.Action == policy.Deny:
		return refuse(denied)
	case decision.Action == policy.Ask && !t.approved(call):
		if why := t.whyNotPause(!decision.NeedsAdmin || t.CanReachAdmin(), noAdmin); why != "" {
			return refuse(why)
		}
		return bus.Change{Pause: t.approval(call, decision)}, nil
	}
	return t.perform(ctx, call, open)
}

// perform makes the first open call, which the policy has let through.
func (t *turn) perform(ctx context.Context, call *tools.Call, open []store.Call) (bus.Change, error) {
	asked := open[0]
	// A side effect is announced first, so that a crash cannot hide that it began.
	announce := bus.Change{Act: !call.Tool.Replayable, Writes: call.Writes() && !t.Conversation.Chat.Direct}
	if announce.Act || announce.Writes {
		if err := t.Commit(announce); err != nil {
			return bus.Change{}, err
		}
		if announce.Act && !t.Task.Acting { // its approval has just lapsed
			return t.refuse(asked, refusals[t.Pause.State]), nil
		}
	}
	result := t.call(ctx, call, asked)
	switch stopped := ctx.Err(); {
	case stopped != nil && result.Failed && call.Tool.Replayable:
		return bus.Change{}, stopped // the next run repeats it
	case stopped != nil && !call.Begun:
		return bus.Change{Retract: true}, nil // so the next run makes it
	case result.Outage && call.Tool.Replayable:
		return bus.Change{}, store.ErrUnavailable // the step is taken again
	case result.Question != nil:
		if why := t.whyNotPause(!t.ByDevice() || t.Owner().Chat != "", noOwner); why != "" {
			return t.refuse(asked, why), nil
		}
	}
	return t.effects(call, result, open), nil
}

func (t *turn) refuse(asked store.Call, why string) bus.Change {
	t.Publish(bus.Event{Kind: bus.ToolError, Tool: asked.Name, Text: why})
	return bus.Change{Steps: []store.Step{asked.Result(why, true)}}
}

// prepare checks a call's arguments, and notes what the policy cannot see for itself.
func (t *turn) prepare(ctx context.Context, asked store.Call) (*tools.Call, error) {
	if t.Foreign != nil {
		t.Foreign.Await(ctx, asked.Name)
	}
	call, err := t.registry(ctx).Prepare(asked.Name, asked.Arguments, t.env().Scope)
	if err == nil && call.URL != "" && t.Conversation.Private {
		cited, _ := t.store.Cited(t.Conversation.ID, citation(call.URL)) // if in doubt, ask
		call.Composed = !cited
	}
	return call, err
}

func (t *turn) call(ctx context.Context, call *tools.Call, asked store.Call) tools.Result {
	name, began := call.Tool.Name, time.Now()
	t.Publish(bus.Event{Kind: bus.ToolStarted, Tool: name, Text: asked.Arguments})
	done := make(chan tools.Result, 1)
	go func() { done <- call.Run(ctx) }()
	for progress := time.Tick(progressEvery); ; {
		select {
		case <-progress:
			t.Publish(bus.Event{Kind: bus.ToolProgress, Tool: name})
		case result := <-done:
			kind := bus.ToolResult
			if result.Failed {
				kind = bus.ToolError
			}
			t.log.Info("a tool has run", "task", t.Task.ID, "tool", name, "failed", result.Failed, "took", time.Since(began).Round(time.Millisecond))
			t.Publish(bus.Event{Kind: kind, Tool: name, Text: result.Text})
			return result
		}
	}
}
