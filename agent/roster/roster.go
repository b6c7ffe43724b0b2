// Package roster keeps the agents: the default one, the built-in roles, and
// those that admins create. The tool agent_catalog and the command /agent change
// them through the same checks.
//
// The loop asks for an agent at every step and inside transactions, so all are
// held in memory, in a list that is replaced when a change is on disk.
package roster

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

// Config says what the fields of an agent may name.
type Config struct {
	// Models can chat, and Embedders are all that may make embeddings.
	Models, Embedders, Channels []string
	// HasTool reports whether an entry of a list of tools means any of the gateway's own.
	HasTool  func(entry string) bool
	Policies policy.Folder
	// Roots is the folder that holds each agent's root.
	Roots    string
	Language locale.Language
}

// A Roster is safe for concurrent use.
type Roster struct {
	config Config
	now    *atomic.Pointer[lineup]
}

// Load reads the agents in a store. They can be changed through the roster that [Roster.With] returns.
func Load(from store.Reader) (*Roster, error) {
	r := &Roster{now: new(atomic.Pointer[lineup])}
	return r, r.Refresh(from)
}

// Refresh reads the agents again.
func (r *Roster) Refresh(from store.Reader) error {
	all, err := read(from)
	if err != nil {
		return fmt.Errorf("read the agents: %w", err)
	}
	r.now.Store(&all)
	return nil
}

// With returns a roster of the same agents, whose changes are checked against config.
func (r *Roster) With(config Config) *Roster { return &Roster{config, r.now} }

// Feature returns agent_catalog and /agent.
func (r *Roster) Feature() agent.Feature {
	return agent.Feature{Tools: []*tools.Tool{r.catalog()}, Commands: []bus.Command{r.command()}}
}

// Agent returns an agent by its own name, as conversations and briefs store it. Do not modify its lists.
func (r *Roster) Agent(name string) (store.Agent, bool) {
	all := *r.now.Load()
	if i := all.index(name); i >= 0 && !all[i].Deleted {
		return all[i], true
	}
	return store.Agent{}, false
}

// Available returns the agents that a person may talk to in a chat. Do not modify their lists.
func (r *Roster) Available(chat store.Chat, byAdmin bool) []store.Agent {
	return r.now.Load().open(chat, byAdmin, false).enabled()
}

// Find returns the one of [Roster.Available] that has a name or an alias.
func (r *Roster) Find(chat store.Chat, byAdmin bool, name string) (store.Agent, bool) {
	a, ok := r.now.Load().find(name)
	return a, ok && len(lineup{a}.open(chat, byAdmin, false).enabled()) > 0
}

// Hire returns the name of the agent that a turn asks for as a child, or an error for the model.
func (r *Roster) Hire(turn *tools.Turn, name string) (string, error) {
	open := r.now.Load().open(turn.Conversation.Chat, turn.ByAdmin, true).enabled()
	if a, ok := open.find(name); ok {
		return a.Name, nil
	}
	return "", fmt.Errorf("no role or agent called %q can work here; these can: %s. agent_catalog defines others",
		text.Excerpt(name, maxName), strings.Join(open.names(), ", "))
}

// A lineup is agents, the built-in ones first. It is never changed in place.
type lineup []store.Agent

func read(from store.Reader) (lineup, error) {
	stored, err := from.Agents()
	return lineup(builtIn()).with(stored...), err
}

func (l lineup) with(agents ...store.Agent) lineup {
	l = slices.Clone(l)
	for _, a := range agents {
		if i := l.index(a.Name); i >= 0 {
			l[i] = a
		} else {
			l = append(l, a)
		}
	}
	return l
}

func (l lineup) index(name string) int {
	return slices.IndexFunc(l, func(a store.Agent) bool { return a.Name == name })
}

// find returns an agent by its name or an alias, as a person or a model would write that.
func (l lineup) find(name string) (store.Agent, bool) {
	name = canonical(name)
	for _, a := range l {
		if a.Name == name || slices.Contains(a.Aliases, name) {
			return a, true
		}
	}
	return store.Agent{}, false
}

func (l lineup) where(keep func(store.Agent) bool) lineup {
	return slices.DeleteFunc(slices.Clone(l), func(a store.Agent) bool { return !keep(a) })
}

// open returns the agents of which a person may know in a chat.
func (l lineup) open(chat store.Chat, byAdmin, asChild bool) lineup {
	return l.where(func(a store.Agent) bool { return !a.Deleted && (byAdmin || a.AvailableTo(chat, asChild)) })
}

func (l lineup) enabled() lineup { return l.where(func(a store.Agent) bool { return !a.Disabled }) }

func (l lineup) names() (names []string) {
	for _, a := range l {
		names = append(names, a.Name)
	}
	return names
}

// canonical makes "Code Reviewer" and "code-reviewer" one name.
func canonical(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "-")) }
