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
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

// Config sets up an [Agent].
type Config struct {
	// Agents returns an agent by its name.
	Agents   func(name string) (store.Agent, bool)
	Features []Feature
	// Foreign, unless it is nil, adds to the features' tools.
	Foreign ForeignTools
	// ToolsOn names the only tools of some channels' turns.
	ToolsOn map[string][]string
	// SkillFolders, unless it is nil, gives [tools.Scope.Skills] for an agent's root.
	SkillFolders func(root string) []string
	// Models are those that a conversation can use, and Model names the default.
	// Without any, every turn ends with a notice that says so.
	Models map[string]*llm.Client
	Model  string
	// Auxiliary makes side calls, such as recaps, for an agent without its own. It may be nil.
	Auxiliary *llm.Client
	// Voice hears and speaks, unless it is nil. PlainText strips the Markdown from what it is to say.
	Voice     *voice.Client
	PlainText func(markdown string) string
	// MaxIterations bounds the model calls of a turn, apart from the closing one.
	MaxIterations int
	// Roots holds each agent's root, and Spool the copies of files to send.
	Roots, Spool string
	Policies     policy.Folder
	// Channels can be written to. OpenChats can without approval, as can the owner of a device by that device.
	Channels  []string
	OpenChats []tools.Chat
	Language  locale.Language
	Mask      secret.Masker
}

// An Agent works on tasks. It is safe for concurrent use.
type Agent struct {
	Config
	store *store.Store
	kit   kit
	// overhead is the size in tokens of a plain turn's system prompt and tools.
	overhead func() int
	history  *history
	log      *slog.Logger
}

// New returns an agent that reads past turns from s.
func New(s *store.Store, config Config, log *slog.Logger) *Agent {
	var all []*tools.Tool
	for _, feature := range config.Features {
		all = append(all, feature.Tools...)
	}
	a := &Agent{Config: config, store: s, kit: newKit(all, s, config.Mask), history: newHistory(s, config.Mask), log: log}
	a.overhead = sync.OnceValue(func() int {
		return llm.EstimateTokens(llm.Message{Text: personaPrompt + systemPrompt}) + a.kit.base().Tokens()
	})
	go a.overhead() // it encodes the tools, for which neither a start nor its first turn should wait
	return a
}

// HasTool reports whether an entry of a list of tools means any of the gateway's own.
func (a *Agent) HasTool(entry string) bool { return a.kit.all.Has(entry) }

func (a *Agent) say(phrase string, args ...any) string { return a.Language.Say(phrase, args...) }

// agentOf returns a conversation's agent, which is disabled if it no longer exists.
func (a *Agent) agentOf(c *store.Conversation) store.Agent {
	return a.named(cmp.Or(c.Agent, store.DefaultAgent))
}

func (a *Agent) named(name string) store.Agent {
	if agent, ok := a.Agents(name); ok {
		return agent
	}
	return store.Agent{Name: name, Disabled: true}
}

// modelOf returns a conversation's model, or nil. The default does not stand in for an
// agent's model that has left the settings: it may be one that is not to see that agent's work.
func (a *Agent) modelOf(c *store.Conversation) *llm.Client {
	return cmp.Or(a.Models[c.Model], a.Models[cmp.Or(a.agentOf(c).Model, a.Model)])
}

// A turn is an agent at work on one run.
type turn struct {
	*Agent
	*bus.Run
	// owner is the conversation's agent. persona is the same, unless a child's brief names another.
	owner, persona store.Agent
	brief          store.Brief
	model          *llm.Client
	// room is how many tokens a prompt may hold beside the usual overhead. It shrinks if the provider disagrees.
	room int
	// used is the size in tokens of the last prompt with its reply, and past the turns in it.
	used         int
	past         []pastTurn
	toldFallback bool
	unheard      unheard // in the current step
	unseen       string  // the notice of a picture in it that the model is not shown
}

func (a *Agent) newTurn(run *bus.Run) *turn {
	t := &turn{Agent: a, Run: run, model: a.modelOf(&run.Conversation)}
	if t.isChild() {
		t.brief = *run.Task.Brief
	}
	if t.lookUpAgents(); t.brief.Agent != "" && t.persona.Model != "" {
		t.model = a.Models[t.persona.Model]
	}
	t.room = a.roomIn(t.model)
	return t
}

// lookUpAgents is called for each step, so that what an admin takes away is gone from the next.
func (t *turn) lookUpAgents() {
	t.owner = t.agentOf(&t.Conversation)
	if t.persona = t.owner; t.brief.Agent != "" {
		t.persona = t.named(t.brief.Agent)
	}
}

// barred returns a notice if one of the turn's agents may not work for its requester.
func (t *turn) barred() string {
	bar := func(a store.Agent, asChild bool) string {
		switch {
		case a.Disabled:
			return t.say("The agent %s is disabled or gone. /agent shows the others.", text.Literal(a.Name))
		case !a.AvailableTo(t.Conversation.Chat, asChild) && !t.ByAdmin():
			return t.say("The agent %s is not available to this chat. /agent shows those that are.", text.Literal(a.Name))
		}
		return ""
	}
	return cmp.Or(bar(t.owner, false), bar(t.persona, true))
}

func (t *turn) isChild() bool { return t.Task.ParentID != 0 }

// Work is the bus's [bus.Worker].
func (a *Agent) Work(ctx context.Context, run *bus.Run) error {
	t := a.newTurn(run)
	switch run.Task.Kind {
	case store.TaskTurn:
	case store.TaskRecap:
		return t.recapInBackground(ctx)
	case store.TaskCompact:
		return t.compact(ctx)
	case store.TaskSpeech:
		return t.speak(ctx)
	default:
		i := slices.IndexFunc(a.Features, func(f Feature) bool { return f.Workers[run.Task.Kind] != nil })
		if i < 0 {
			return fmt.Errorf("no feature works on tasks of the kind %q", run.Task.Kind)
		}
		return a.Features[i].Workers[run.Task.Kind](ctx, Job{run, t})
	}
	if len(run.Steps) == 0 && !t.isChild() {
		if err := t.makeRoom(ctx); err != nil {
			return err
		}
	}
	return t.react(ctx)
}

// react is the loop. Committing a pause or an end also ends ctx.
func (t *turn) react(ctx context.Context) error {
	for ctx.Err() == nil {
		t.lookUpAgents()
		step := t.think
		if len(store.OpenCalls(t.Steps)) > 0 {
			step = t.act
		}
		change, err := step(ctx)
		if err != nil {
			return err
		}
		t.addVoice(&change)
		t.addNotices(&change)
		ends := change.End != "" && !t.isChild() && !t.Task.Requester.Nameless() // in a history that goes on
		if ends {
			t.tidy(&change)
			for _, feature := range t.Features {
				if feature.Ended != nil {
					feature.Ended(Job{t.Run, t}, &change)
				}
			}
		}
		if err := t.Commit(change); err != nil {
			return err
		}
		if ends {
			t.history.add(t.Conversation, store.Turn{Task: t.Task, Steps: t.Steps}, t.roomIn(t.model))
		}
	}
	return nil
}
