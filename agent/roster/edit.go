package roster

import (
	"slices"

	"github.com/clawgate/clawgate/store"
)

// Picture is the avatar of an agent that has an image for one, which only the console can show.
const Picture = "[picture]"

// A Refusal says why a change cannot be made. If one field is at fault, it begins with that field's name.
type Refusal struct{ error }

// All returns every agent, the built-in ones first and the deleted ones included. Do not modify their lists.
func (r *Roster) All() []store.Agent { return slices.Clone(*r.now.Load()) }

// Config returns what the fields of an agent may name.
func (r *Roster) Config() Config { return r.config }

// Fields returns those of an agent by name, written as [Roster.Change] takes them.
func Fields(a store.Agent) map[string]string {
	values := map[string]string{}
	for _, f := range fieldsOf(a) {
		values[f.name] = f.value
	}
	return values
}

// Change does what agent_catalog's action of that name does, outside any chat. It returns
// the agent as it now is and any warning, in Markdown, or else a [Refusal] or the store's error.
func (r *Roster) Change(s *store.Store, action, name string, values map[string]string) (_ store.Agent, warning string, _ error) {
	var done outcome
	err := s.Write(func(tx *store.Tx) (err error) {
		done, err = r.apply(tx, change{action: action, name: name, values: values})
		return err
	})
	if err == nil && done.refusal != nil {
		err = Refusal{done.refusal}
	}
	return done.agent, done.warning, err
}
