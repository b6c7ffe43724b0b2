package tools

import "github.com/clawgate/clawgate/store"

// A Turn is the work that a call is part of, as of the call.
type Turn struct {
	Task         store.Task
	Conversation store.Conversation
	// Agent is the conversation's, also in a child that has another's persona.
	Agent   store.Agent
	ByAdmin bool
	Marks   store.Marks
	// Permit resolves a path, if the policy lets read_file or write_file have it
	// without an approval of its own. It is for paths that a tool uses beside its arguments.
	Permit func(path string, write bool) (string, error)
}

// IsChild reports whether the turn works for another.
func (t *Turn) IsChild() bool { return t.Task.ParentID != 0 }
