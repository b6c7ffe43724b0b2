// Package team lets a turn hand work to others: to a sub-agent, to several
// agents around a board, or to the steps of a plan.
//
// All of them are children on the bus. A collaboration or a plan is a
// coordinator, a child whose next move follows from which of its own children
// have ended. So it needs no state of its own to resume after a crash.
package team

import (
	"context"
	"embed"
	"fmt"
	"strings"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

const (
	// width is how many of a parent's children work at once.
	width = 4
	// maxStarts bounds a turn's sub-agents, collaborations and plans together.
	maxStarts = 20
	// The time for which one child may run, in seconds.
	defaultTimeout, maxTimeout = 900, 6 * 60 * 60
	// maxLabel is in characters.
	maxLabel = 60
)

//go:embed prompts/*.md
var prompts embed.FS

// prompt returns the text in a file of prompts, formatted with args.
func prompt(name string, args ...any) string {
	format, err := prompts.ReadFile("prompts/" + name + ".md")
	if err != nil {
		panic(err)
	}
	return fmt.Sprintf(strings.TrimSpace(string(format)), args...)
}

type team struct {
	store    *store.Store
	roster   *roster.Roster
	language locale.Language
}

// Features returns spawn, collaborate and the boards' tools, and the plan executor.
func Features(s *store.Store, agents *roster.Roster, language locale.Language) []agent.Feature {
	t := &team{s, agents, language}
	return []agent.Feature{
		{
			Tools:   []*tools.Tool{t.spawnTool(), t.collaborateTool(), t.writeTool(), t.readTool()},
			Workers: map[store.TaskKind]func(context.Context, agent.Job) error{coordinating: t.coordinate},
		},
		{Tools: []*tools.Tool{t.planTool()}, Guide: func(*tools.Turn) string { return prompt("plan_guide") }},
	}
}

func (t *team) say(phrase string, args ...any) string { return t.language.Say(phrase, args...) }

// starter describes a tool that starts children, which no child has.
// Nothing starts before its result is stored, so it can be run again.
func starter(name string) tools.Tool {
	return tools.Tool{
		Name: name, Description: prompt(name), Reach: tools.Local, Replayable: true,
		When: func(turn *tools.Turn) bool { return !turn.IsChild() },
	}
}

func mayStart(turn *tools.Turn) error {
	if turn.Marks.Started >= maxStarts {
		return fmt.Errorf("this turn has handed out work %d times, which is the most; do the rest yourself, or say what is left", maxStarts)
	}
	return nil
}

func checkTimeout(seconds int) error {
	if seconds < 1 || seconds > maxTimeout {
		return fmt.Errorf("timeout must be from 1 to %d seconds", maxTimeout)
	}
	return nil
}

// worker returns a child that works on a task with the usual loop, and is offered the boards' tools.
func worker(task, label, agent string, seconds int) store.Task {
	return store.Task{Input: store.Message{Text: task}, Brief: &store.Brief{
		Label: label, Agent: agent, Width: width, Timeout: time.Duration(seconds) * time.Second,
		Marks: store.Marks{Profiles: map[string]string{"agents": "being a sub-agent"}},
	}}
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
