// Package agent carries out tasks: it calls the model, runs the tools that the
// model asks for, and calls it again, until there is an answer.
//
// The loop is a function of the task's stored steps. It keeps nothing in memory
// that the next step depends on, so starting a turn, resuming it after a pause
// and resuming it after a crash are the same path.
package agent

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// Config sets up an [Agent].
type Config struct {
	Name string
	// Model may be nil; then every turn ends with a notice that says so.
	Model *llm.Client
	Tools *tools.Registry
	// MaxIterations bounds the model calls of a turn, apart from the closing one.
	MaxIterations int
	// Root holds a workspace for each chat, and Spool the copies of files to send.
	Root, Spool string
	Mask        secret.Masker
}

// An Agent works on tasks. It is safe for concurrent use.
type Agent struct {
	Config
	toolset *llm.Toolset
	history *history
	log     *slog.Logger
}

// New returns an agent that reads past turns from s.
func New(s *store.Store, config Config, log *slog.Logger) *Agent {
	var specs []llm.ToolSpec
	for _, tool := range config.Tools.Offered() {
		specs = append(specs, llm.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Schema()})
	}
	a := &Agent{Config: config, toolset: llm.NewToolset(specs), log: log}
	a.history = newHistory(s, config.Mask, a.room())
	return a
}

// A turn is an agent at work on one run.
type turn struct {
	*Agent
	*bus.Run
	// room is how many tokens of messages a prompt may hold. It shrinks if the provider disagrees.
	room         int
	toldFallback bool
}

// Work is the react loop, and the bus's [bus.Worker].
func (a *Agent) Work(ctx context.Context, run *bus.Run) error {
	t := &turn{Agent: a, Run: run, room: a.room()}
	for ctx.Err() == nil {
		step := t.think
		if len(store.OpenCalls(run.Steps)) > 0 {
			step = t.act
		}
		change, err := step(ctx)
		if err != nil {
			return err
		}
		if err := run.Commit(change); err != nil {
			return err
		}
		if change.End != "" {
			a.history.add(store.Turn{Task: run.Task, Steps: run.Steps})
		}
	}
	return nil
}

// workspace returns the folder of the turn's chat, which may not exist yet.
func (t *turn) workspace() string { return filepath.Join(t.Root, t.Conversation.Chat.Folder) }

func (t *turn) workDir() string { return cmp.Or(t.Conversation.WorkDir, t.workspace()) }
