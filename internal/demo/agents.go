package demo

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

const diary = "minutes.txt"

// AgentBasic is the [Demo] of an agent that is defined in the chat, and then works with its own tools and files.
func AgentBasic(ctx context.Context, binary string, out io.Writer) error {
	t := &theatre{out: out}
	script := func(r model.Request) model.Reply {
		results := results(r)
		switch scribe := strings.HasPrefix(r.Messages[0].Text, "You are scribe"); {
		case !scribe && len(results) == 0:
			return call("agent_catalog", map[string]any{
				"action": "create", "name": "scribe", "description": "Keeps the minutes", "allowed_tools": []string{"read_file", "append_file"},
			})
		case !scribe:
			return model.Reply{Text: "The scribe is ready. Send `/agent scribe` to talk to it."}
		case len(results) == 0:
			return call("append_file", map[string]any{"path": diary, "content": "The launch is on Friday.\n"})
		case len(results) == 1:
			return call("run_command", map[string]any{"command": "date"})
		}
		return model.Reply{Text: "It is in the minutes. I also tried a command, to date it, and was told: " + results[1]}
	}
	ask := func(context.Context) error { t.say("Make me an agent that keeps minutes."); return nil }
	hear := func(ctx context.Context) error { _, err := t.await(ctx); return err }
	end := func(context.Context) error {
		minutes, err := t.read("scribe", diary)
		if err == nil {
			t.narrate(fmt.Sprintf("The scribe has only the tools that you approved, and a folder of its own, where %s reads: %s", diary, strings.TrimSpace(minutes)))
		}
		return err
	}
	return t.perform(ctx, binary, script, ask, t.pressNext(), hear, t.exchange("/agent scribe"), t.exchange("Note that the launch is on Friday."), end)
}

// AgentMulti is the [Demo] of a team that is killed half way, and does no finished part again.
func AgentMulti(ctx context.Context, binary string, out io.Writer) error {
	t := &teamwork{theatre: theatre{out: out}, goOn: make(chan struct{})}
	return t.perform(ctx, binary, t.script, t.exchange("Have a team work out whether we should move the office to bicycles."), t.killHalfWay, t.end)
}

type teamwork struct {
	theatre
	goOn chan struct{} // closed to let the reviewer finish
}

func (t *teamwork) script(r model.Request) model.Reply {
	results := results(r)
	switch roleOf(r) {
	case "researcher":
		if len(results) == 0 {
			return call("board_write", map[string]any{"title": "Distances", "content": "Most of the staff live within 6 km."})
		}
		return model.Reply{Text: "Most could cycle in 25 minutes."}
	case "planner":
		return model.Reply{Text: "Try it for a month, with ten rented bicycles."}
	case "reviewer":
		return model.Reply{Text: "Nobody has planned for rain.", Hold: t.goOn}
	case "writer":
		return model.Reply{Text: "Yes, as a trial: ten rented bicycles for a month. Most live near enough, but plan for rain first."}
	}
	if len(results) == 0 {
		return call("collaborate", map[string]any{"task": "Should the office move to bicycles?", "roles": []string{"researcher", "planner", "reviewer"}})
	}
	merged, _, _ := strings.Cut(results[0], "\n")
	return model.Reply{Text: merged}
}

// roleOf returns the built-in role that a request is from, going by its persona.
func roleOf(r model.Request) string {
	role, _, _ := strings.Cut(strings.TrimPrefix(r.Messages[0].Text, "You are a "), ".")
	return role
}

func (t *teamwork) killHalfWay(ctx context.Context) error {
	if err := t.awaitEdit(ctx, "2 done"); err != nil {
		return err
	}
	if err := t.restart(ctx, "with two members done and the reviewer still at work"); err != nil {
		return err
	}
	close(t.goOn)
	if err := t.awaitEdit(ctx, "4 done"); err != nil {
		return err
	}
	_, err := t.await(ctx)
	return err
}

func (t *teamwork) end(context.Context) error {
	begun := map[string]int{}
	for _, r := range t.stage.Model.Requests() {
		if len(results(r)) == 0 {
			begun[roleOf(r)]++
		}
	}
	t.narrate(fmt.Sprintf("Times that each was given its task: researcher %d, planner %d, reviewer %d (the kill cut it off), writer %d.",
		begun["researcher"], begun["planner"], begun["reviewer"], begun["writer"]))
	return nil
}
