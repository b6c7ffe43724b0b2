package roster

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// maxAgents counts those that are not deleted, the built-in ones included.
const maxAgents = 200

// What can be done to an agent.
const (
	create   = "create"
	update   = "update"
	disable  = "disable"
	activate = "activate"
	remove   = "delete"
)

// A change is one action on one agent. Its values are by the names of fields, as text.
type change struct {
	action, name string
	values       map[string]string
	// from is the chat that "here" means.
	from store.Chat
}

// An outcome is what came of a change.
type outcome struct {
	agent store.Agent
	// refusal is why nothing was changed.
	refusal error
	// warning is for people, in Markdown.
	warning string
}

// apply checks and stores a change. It goes by the transaction, which may hold changes that memory does not yet.
func (r *Roster) apply(tx *store.Tx, c change) (outcome, error) {
	all, err := read(tx.Reader)
	if err != nil {
		return outcome{}, err
	}
	before, _ := all.find(c.name)
	a, refusal := r.changed(all, c)
	if refusal != nil {
		return outcome{refusal: refusal}, nil
	}
	done := outcome{agent: a}
	if a.Root != before.Root && r.inUse(all, a.Root) {
		done.warning = r.config.Language.Say("⚠️ The agent %s now uses the folder `%s`, which others use or have used. It gets the files and skills there, and writes at the same time can collide.",
			text.Literal(a.Name), a.Root)
	}
	tx.OnCommit(func() { r.now.Store(new(all.with(a))) })
	return done, tx.SaveAgent(a)
}

// changed returns an agent as a change would leave it, or why the change is refused.
func (r *Roster) changed(all lineup, c change) (store.Agent, error) {
	a, exists := all.find(c.name)
	switch {
	case a.Deleted && c.action != activate:
		return a, fmt.Errorf("%s was deleted, and no other agent can have its name, its files or its history: activate restores it", a.Name)
	case exists && c.action == create:
		return a, fmt.Errorf("the name is taken, by the agent %s", a.Name)
	case !exists && c.action != create:
		return a, fmt.Errorf("there is no agent called %q", text.Excerpt(c.name, maxName))
	case (!exists || a.Deleted) && len(all.where(func(a store.Agent) bool { return !a.Deleted })) >= maxAgents:
		return a, fmt.Errorf("there are already %d agents; delete one first", maxAgents)
	case a.Name == store.DefaultAgent && (c.action == disable || c.action == remove):
		return a, errors.New("the default agent cannot be disabled or deleted")
	case a.Role && c.action == remove:
		return a, errors.New("a built-in role cannot be deleted, only disabled")
	}
	switch c.action {
	case create:
		a.Name = canonical(c.name)
		a.Root = r.freeRoot(all, a.Name)
	case disable:
		a.Disabled = true
	case activate:
		a.Disabled, a.Deleted = false, false
	case remove:
		a.Deleted, a.Aliases = true, nil
	}
	derived := a.Persona == derivedPersona(a) || c.action == create
	for _, field := range slices.Sorted(maps.Keys(c.values)) {
		if err := r.set(&a, field, strings.TrimSpace(c.values[field]), c.from); err != nil {
			return a, fmt.Errorf("%s %w", text.Excerpt(field, maxName), err)
		}
	}
	if _, given := c.values[fieldPrompt]; derived && !given || a.Persona == "" {
		a.Persona = defaultPersona(a)
	}
	return a, checkNames(all, a)
}

func derivedPersona(a store.Agent) string {
	return "You are " + a.Name + ". What you are for: " + a.Description + "\n\nAnswer in the person's language, in Markdown."
}

// defaultPersona returns the one that an agent has unless it is given another.
func defaultPersona(a store.Agent) string {
	if stock, ok := lineup(builtIn()).find(a.Name); ok {
		return stock.Persona
	}
	return derivedPersona(a)
}

func checkNames(all lineup, a store.Agent) error {
	others := all.where(func(other store.Agent) bool { return other.Name != a.Name })
	for _, name := range append([]string{a.Name}, a.Aliases...) {
		if !isName(name) {
			return fmt.Errorf("%q cannot be a name: use at most %d letters, digits, - and _", text.Excerpt(name, maxName), maxName)
		}
		if other, taken := others.find(name); taken {
			return fmt.Errorf("the name %s is taken, by the agent %s", name, other.Name)
		}
	}
	if a.Description == "" {
		return errors.New("an agent needs a description")
	}
	return nil
}

// freeRoot returns a root that is like the name, and that nobody has used.
func (r *Roster) freeRoot(all lineup, name string) string {
	if !isRoot(name) {
		name = "agent"
	}
	root := name
	for n := 2; r.inUse(all, root); n++ {
		root = fmt.Sprint(name, "-", n)
	}
	return root
}

func (r *Roster) inUse(all lineup, root string) bool {
	_, err := os.Lstat(filepath.Join(r.config.Roots, root))
	return err == nil || slices.ContainsFunc(all, func(a store.Agent) bool { return a.Root == root })
}
