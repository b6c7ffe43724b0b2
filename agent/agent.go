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
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

// Config sets up an [Agent].
type Config struct {
	Name string
	// Models are those that a conversation can use, and Model names the default.
	// Without any, every turn ends with a notice that says so.
	Models map[string]*llm.Client
	Model  string
	// Auxiliary writes recaps.
	Auxiliary *llm.Client
	// Voice hears and speaks, unless it is nil. PlainText strips the Markdown from what it is to say.
	Voice     *voice.Client
	PlainText func(markdown string) string
	Tools     *tools.Registry
	// ToolsOn replaces Tools for the turns of some channels.
	ToolsOn map[string]*tools.Registry
	// MaxIterations bounds the model calls of a turn, apart from the closing one.
	MaxIterations int
	// Root holds a workspace for each chat, and Spool the copies of files to send.
	Root, Spool string
	Policies    policy.Folder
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

// New returns an agent that reads past turns from s.
func New(s *store.Store, config Config, log *slog.Logger) *Agent {
	references := referenceTool(s)
	a := &Agent{Config: config, kit: newKit(config.Tools, references), kits: map[string]kit{}, log: log}
	for channel, registry := range config.ToolsOn {
		a.kits[channel] = newKit(registry, references)
	}
	a.history = newHistory(s, config.Mask)
	return a
}

func (a *Agent) say(phrase string, args ...any) string { return a.Language.Say(phrase, args...) }

// modelOf returns a conversation's model, or nil if there is none at all.
func (a *Agent) modelOf(c *store.Conversation) *llm.Client {
	return cmp.Or(a.Models[c.Model], a.Models[a.Model])
}

// A turn is an agent at work on one run.
type turn struct {
	*Agent
	*bus.Run
	kit
	model *llm.Client
	// room is how many tokens of messages a prompt may hold. It shrinks if the provider disagrees.
	room int
	// used is the size in tokens of the last prompt with its reply, and past the turns in it.
	used         int
	past         []pastTurn
	toldFallback bool
	unheard      unheard // in the current step
}

// Work is the bus's [bus.Worker].
func (a *Agent) Work(ctx context.Context, run *bus.Run) error {
	t := &turn{Agent: a, Run: run, kit: cmp.Or(a.kits[run.Conversation.Chat.Channel], a.kit), model: a.modelOf(&run.Conversation)}
	t.room = a.roomIn(t.model)
	switch run.Task.Kind {
	case store.TaskRecap:
		return t.recapInBackground(ctx)
	case store.TaskCompact:
		return t.compact(ctx)
	case store.TaskSpeech:
		return t.speak(ctx)
	}
	if len(run.Steps) == 0 {
		if err := t.makeRoom(ctx); err != nil {
			return err
		}
	}
	return t.react(ctx)
}

// react is the loop. Committing a pause or an end also ends ctx.
func (t *turn) react(ctx context.Context) error {
	for ctx.Err() == nil {
		step := t.think
		if len(store.OpenCalls(t.Steps)) > 0 {
			step = t.act
		}
		change, err := step(ctx)
		if err != nil {
			return err
		}
		t.addVoice(&change)
		if change.End != "" {
			t.tidy(&change)
		}
		if err := t.Commit(change); err != nil {
			return err
		}
		if change.End != "" {
			t.history.add(store.Turn{Task: t.Task, Steps: t.Steps}, t.roomIn(t.model))
		}
	}
	return nil
}

// workspace returns the folder of the turn's chat, which may not exist yet.
func (t *turn) workspace() string { return filepath.Join(t.Root, t.Conversation.Chat.Folder) }

func (t *turn) workDir() string { return cmp.Or(t.Conversation.WorkDir, t.workspace()) }
