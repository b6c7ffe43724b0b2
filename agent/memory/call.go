package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// What the two tools have in common.

const maxHits, listed, maxListed = 20, 20, 100

// A request holds the parameters that both tools take.
type request struct {
	Query  string      `json:"query,omitempty"`
	ID     string      `json:"id,omitempty" alias:"memory_id,entry_id"`
	Scope  store.Layer `json:"scope,omitempty"`
	Limit  int         `json:"limit,omitempty"`
	Offset int         `json:"offset,omitempty" offer:"no"`
}

func (r *request) normalize(action string, hits int) error {
	switch r.Scope = store.Layer(fold(string(r.Scope))); r.Scope {
	case "", store.PersonLayer, store.ChatLayer, store.AgentLayer:
	default:
		return errors.New("scope must be person, chat or agent, or be left out")
	}
	switch {
	case r.Limit < 0 || r.Offset < 0:
		return errors.New("limit and offset cannot be negative")
	case action == "search" && strings.TrimSpace(r.Query) == "":
		return errors.New("query is empty")
	case action == "search":
		r.Limit = min(cmp.Or(r.Limit, hits), maxHits)
	case action == "list":
		r.Limit = min(cmp.Or(r.Limit, listed), maxListed)
	}
	return nil
}

// reach sends a change to the agent's layer past an admin. No change gets there unless it names that layer.
func (r *request) reach(changes bool) tools.Reach {
	if changes && r.Scope == store.AgentLayer {
		return tools.Shared
	}
	return tools.Local
}

// A refusal is an error that is the model's to act on, and leaves a transaction sound.
type refusal string

func (r refusal) Error() string { return string(r) }

// scope returns the part of a turn's scope that the request names.
func (r *request) scope(reader store.Reader, t *tools.Turn) (store.Scope, error) {
	scope, err := scopeOf(reader, t)
	switch own := scope.Layer(); {
	case err != nil:
		return scope, err
	case own == "":
		return scope, refusal("this request comes from nobody in particular, so it has no memory")
	case r.Scope == "":
		return scope, nil
	case r.Scope == store.AgentLayer:
		return scope.In(store.AgentLayer), nil
	case r.Scope == store.PersonLayer && own != store.PersonLayer:
		return scope, refusal("scope person exists only in a direct chat. Here there is scope chat, which the whole group can read")
	default:
		return scope.In(own), nil
	}
}

// change returns a result that makes a change in the request's scope, as that stands at the commit.
func (r *request) change(t *tools.Turn, do func(*store.Tx, store.Scope) (tools.Result, error)) tools.Result {
	return tools.Result{Write: func(tx *store.Tx) (result tools.Result, err error) {
		scope, err := r.scope(tx.Reader, t)
		if err == nil {
			result, err = do(tx, scope)
		}
		if why := refusalIn(err); why != "" {
			return tools.Result{Text: "Error: " + string(why) + ". Nothing was changed.", Failed: true}, nil
		}
		return result, err
	}}
}

const noEntry refusal = "there is no such entry here; search or list to find its id"

func refusalIn(err error) refusal {
	switch {
	case errors.Is(err, store.ErrNoEntry):
		return noEntry
	case errors.Is(err, store.ErrShared):
		return "that entry is in scope agent; name that scope, which needs an admin's approval"
	case errors.Is(err, store.ErrNotAuthor):
		return "someone else saved that entry, and only they or an admin can change it"
	case errors.Is(err, store.ErrScopeFull):
		return refusal(err.Error() + "; remove some first")
	}
	why, _ := errors.AsType[refusal](err)
	return why
}

func remove(tx *store.Tx, scope store.Scope, id store.EntryID) (tools.Result, error) {
	gone, err := tx.DeleteEntry(scope, id)
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{Text: "Removed " + describe(gone)}, nil
}

func (m *Memory) answerList(t *tools.Turn, r request, c store.Collection) (tools.Result, error) {
	scope, err := r.scope(m.store.Reader, t)
	if err != nil {
		return tools.Result{}, err
	}
	entries, err := m.store.Entries(scope, c, r.Limit+1, r.Offset)
	listing := cmp.Or(lines(entries[:min(len(entries), r.Limit)], describe), "There are none.")
	if len(entries) > r.Limit {
		listing += fmt.Sprintf("\n[There are older ones: list again with offset=%d.]", r.Offset+r.Limit)
	}
	return tools.Result{Text: listing}, err
}

func (m *Memory) answerSearch(ctx context.Context, t *tools.Turn, r request, c store.Collection) (tools.Result, error) {
	scope, err := r.scope(m.store.Reader, t)
	if err != nil {
		return tools.Result{}, err
	}
	hits, usage, err := m.Search(ctx, scope, c, r.Query, r.Limit)
	result := tools.Result{Text: cmp.Or(lines(hits, describeHit), "Nothing was found. Try other words, or list."), Usage: usage}
	// The knowledge tool is seldom offered, and nothing else tells a later conversation that there are documents.
	if c == store.Memories && m.hasDocuments(scope) {
		result.Text += "\n[There are documents here too. To search those, use the knowledge tool; load_tools has it.]"
	}
	if m.lacksVectors(scope) {
		result.Background = []store.Task{{Kind: taskEmbedding}}
	}
	return result, err
}

func (m *Memory) hasDocuments(scope store.Scope) bool {
	some, _ := m.store.Entries(scope, store.Knowledge, 1, 0) // it is only for a hint
	return len(some) > 0
}
