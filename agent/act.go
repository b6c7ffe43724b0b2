package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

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
	refuse := func(why string) (bus.Change, error) {
		t.Publish(bus.Event{Kind: bus.ToolError, Tool: asked.Name, Text: why})
		return bus.Change{Steps: []store.Step{asked.Result(why, true)}}, nil
	}
	switch {
	case t.Task.Acting:
		return refuse(unknownOutcome)
	case asked.Problem != "":
		return refuse("Error: " + asked.Problem)
	case t.Pause != nil && t.Pause.State == store.PauseAnswered:
		answer := t.readAnswer(ctx, asked)
		return bus.Change{Steps: []store.Step{answer}}, ctx.Err()
	case t.Pause != nil && t.Pause.State != store.PauseApproved:
		return refuse(refusals[t.Pause.State])
	}

	call, err := t.registry.Prepare(asked.Name, asked.Arguments, t.scope())
	if err != nil {
		return refuse("Error: " + err.Error())
	}
	switch decision := t.decide(call); {
	case decision.Action == policy.Deny:
		return refuse(denied)
	case decision.Action == policy.Ask && !t.approved(call):
		if decision.NeedsAdmin && !t.CanReachAdmin() {
			return refuse(noAdmin)
		}
		if t.crowded() {
			return refuse(tooManyOpen)
		}
		return bus.Change{Pause: t.approval(call, decision)}, nil
	}

	// A side effect is announced first, so that a crash cannot hide that it began.
	announce := bus.Change{Act: !call.Tool.Replayable, Writes: call.Writes() && !t.Conversation.Chat.Direct}
	if announce.Act || announce.Writes {
		if err := t.Commit(announce); err != nil {
			return bus.Change{}, err
		}
		if announce.Act && !t.Task.Acting {
			return refuse(refusals[t.Pause.State])
		}
	}
	result := t.call(ctx, call, asked)
	if result.Failed && ctx.Err() != nil && call.Tool.Replayable {
		return bus.Change{}, ctx.Err() // the next run repeats it
	}
	if result.Question != nil && t.ByDevice() && t.Owner().Chat == "" {
		return refuse(noOwner)
	}
	if result.Question != nil && t.crowded() {
		return refuse(tooManyOpen)
	}
	return t.effects(result, open), nil
}

func (t *turn) scope() tools.Scope {
	scope := tools.Scope{Workspace: t.workspace(), Spool: t.Spool, Channels: t.Channels, OpenChats: t.OpenChats}
	scope.Conversation = int64(t.Conversation.ID)
	scope.Chat = tools.Chat{Channel: t.Conversation.Chat.Channel, ID: t.Conversation.Chat.Address}
	if owner := t.Owner(); owner.Chat != "" {
		scope.OpenChats = append(slices.Clip(scope.OpenChats), tools.Chat{Channel: owner.Channel, ID: owner.Chat})
	}
	// The operator may have made the chat's folder a link to another.
	if target, err := filepath.EvalSymlinks(scope.Workspace); err == nil {
		scope.Workspace = target
	}
	scope.WorkDir = cmp.Or(t.Conversation.WorkDir, scope.Workspace)
	return scope
}

func (t *turn) call(ctx context.Context, call *tools.Call, asked store.Call) tools.Result {
	name := call.Tool.Name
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
			t.Publish(bus.Event{Kind: kind, Tool: name, Text: result.Text})
			return result
		}
	}
}

// effects turns the result of the first open call into what is to be committed.
func (t *turn) effects(result tools.Result, open []store.Call) bus.Change {
	if result.Question != nil {
		return bus.Change{Pause: t.question(result.Question)}
	}
	if result.Final {
		change := bus.Change{Steps: []store.Step{open[0].Result("Delivered.", false)}}
		for _, later := range open[1:] {
			change.Steps = append(change.Steps, later.Result("Not run: the turn had ended.", true))
		}
		finish(&change, store.Step{Role: store.RoleAssistant, Text: result.Text})
		return change
	}
	change := bus.Change{Context: store.Context{WorkDir: result.WorkDir, HasRefs: result.Whole != ""}}
	if result.Whole != "" {
		change.Reference = &store.Reference{TaskID: t.Task.ID, Seq: len(t.Steps), Source: open[0].Name, Content: result.Whole, Length: utf8.RuneCountInString(result.Whole)}
		result.Text = preview(*change.Reference)
	}
	change.Steps = []store.Step{open[0].Result(result.Text, result.Failed)}
	if m := result.Message; m != nil {
		change.Send = []bus.Outbound{{Kind: store.OutboundMessage, Text: t.Mask.Hide(m.Text), Chat: bus.Chat{Channel: m.To.Channel, Address: m.To.ID}}}
	}
	if f := result.File; f != nil {
		change.Send = []bus.Outbound{{Kind: store.OutboundFile, Text: f.Caption, File: &bus.File{Name: f.Name, Path: f.Path, Size: f.Size}}}
	}
	return change
}
