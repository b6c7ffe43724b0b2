package memory

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

const memoryHits = 8

//go:embed memory.md
var memoryDescription string

// memoryTool is Replayable, since the loop commits a change with the call's result.
func (m *Memory) memoryTool() *tools.Tool {
	return tools.New(tools.Tool{Name: "memory", Description: memoryDescription, Replayable: true, Private: true, Reach: tools.Local}, memoryArgs{}, m.answer)
}

type memoryArgs struct {
	Action  string          `json:"action"`
	Content string          `json:"content,omitempty" alias:"text"`
	Type    store.EntryType `json:"type,omitempty"`
	Tags    []string        `json:"tags,omitempty"`
	request
}

func (a *memoryArgs) Normalize() error {
	switch a.Action = fold(a.Action); a.Action {
	case "remember":
		note := Note{a.Type, strings.TrimSpace(a.Content), a.Tags}
		if err := note.check(); err != nil {
			return err
		}
		a.Type, a.Content, a.Tags = note.Type, note.Content, note.Tags
	case "get", "forget":
		if parseID(a.ID) == 0 {
			return errors.New("id must be the number of an entry, as search and list show it")
		}
	case "search", "list":
	default:
		return errors.New("action must be remember, search, list, get or forget")
	}
	return a.normalize(a.Action, memoryHits)
}

func (a *memoryArgs) Reach() tools.Reach {
	return a.reach(a.Action == "remember" || a.Action == "forget")
}

func (m *Memory) answer(ctx context.Context, env tools.Env, a memoryArgs) (tools.Result, error) {
	switch a.Action {
	case "remember":
		return a.change(env.Turn, func(tx *store.Tx, scope store.Scope) (tools.Result, error) {
			entry := &store.Entry{Pending: true}
			m.write(Note{a.Type, a.Content, a.Tags}, entry)
			err := tx.AddEntry(scope, entry)
			return tools.Result{
				Text:       fmt.Sprintf("Saved as #%d, in scope %s.", entry.ID, scope.Layer()),
				Background: append(m.embedding(scope), store.Task{Kind: taskReview}),
			}, err
		}), nil
	case "forget":
		return a.change(env.Turn, func(tx *store.Tx, scope store.Scope) (tools.Result, error) {
			return remove(tx, scope, parseID(a.ID))
		}), nil
	case "search":
		return m.answerSearch(ctx, env.Turn, a.request, store.Memories)
	case "list":
		return m.answerList(env.Turn, a.request, store.Memories)
	}
	scope, err := a.scope(m.store.Reader, env.Turn)
	if err != nil {
		return tools.Result{}, err
	}
	entry, err := m.store.Entry(scope, parseID(a.ID))
	if entry == nil {
		return tools.Result{}, errors.Join(err, noEntry)
	}
	return tools.Result{Text: describe(entry)}, nil
}
