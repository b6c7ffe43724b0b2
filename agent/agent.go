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
	"github.com/clawgate/clawgate/internal/locale"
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
	// ToolsOn replaces Tools for the turns of some channels.
	ToolsOn map[string]*tools.Registry
	// MaxIterations bounds the model calls of a turn, apart from the closing one.
	MaxIterations int
	// Root holds a workspace for each chat, and Spool the copies of files to send.
	Root, Spool string
	// Channels can be written to. OpenChats can without approval, as can the owner of a device by that device.
	Channels  []string
	OpenChats []tools.Chat
	Language  locale.Language
	Mask      secret.Masker
}

// An Agent works on tasks. It is safe for concurrent use.
type Agent struct {
	Config
	kit     kit
	kits    map[string]kit // by channel
	history *history
	log     *slog.Logger
}

// A kit is some tools, and how they are offered to the model.
type kit struct {
	registry *tools.Registry
	offer    *llm.Toolset
}

func kitOf(registry *tools.Registry) kit {
	var specs []llm.ToolSpec
	for _, tool := range registry.Offered() {
		specs = append(specs, llm.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Schema()})
	}
	return kit{registry, llm.NewToolset(specs)}
}

// New returns an agent that reads past turns from s.
func New(s *store.Store, config Config, log *slog.Logger) *Agent {
	a := &Agent{Config: config, kit: kitOf(config.Tools), kits: map[string]kit{}, log: log}
	for channel, registry := range config.ToolsOn {
		a.kits[channel] = kitOf(registry)
	}
	a.history = newHistory(s, config.Mask, a.room())
	return a
}

func (a *Agent) say(phrase string, args ...any) string { return a.Language.Say(phrase, args...) }

// A turn is an agent at work on one run.
type turn struct {
	*Agent
	*bus.Run
	kit
	// room is how many tokens of messages a prompt may hold. It shrinks if the provider disagrees.
	room         int
	toldFallback bool
}

// Work is the react loop, and the bus's [bus.Worker].
func (a *Agent) Work(ctx context.Context, run *bus.Run) error {
	t := &turn{Agent: a, Run: run, kit: cmp.Or(a.kits[run.Conversation.Chat.Channel], a.kit), room: a.room()}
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
