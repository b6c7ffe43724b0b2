package memory

import (
	"context"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	// maxQuery is how many of a query's characters count.
	maxQuery = 500
	recalled = 5
)

// Search returns the best hits in a scope: by words and meaning, or by words alone if the
// embedding model is missing, failing or slow. The usage is the caller's to commit.
func (m *Memory) Search(ctx context.Context, scope store.Scope, c store.Collection, words string, limit int) ([]store.Hit, []store.Usage, error) {
	query := m.byWords(c, words, limit)
	if strings.TrimSpace(query.Words) == "" {
		return nil, nil, nil
	}
	var usage []store.Usage
	if e := m.embedderOf(scope.Agent()); e != nil {
		if some, err := m.store.Entries(scope, c, 1, 0); len(some) == 0 {
			return nil, nil, err
		}
		query.Model = e.Origin()
		query.Vector, usage = m.embedQuery(ctx, e, scope, query.Words)
	}
	hits, err := m.store.Search(scope, query)
	return hits, usage, err
}

func (m *Memory) byWords(c store.Collection, words string, limit int) store.Query {
	return store.Query{Collection: c, Words: text.Head(m.clean(words), maxQuery), Limit: limit}
}

// recall is eager recall.
func (m *Memory) recall(ctx context.Context, job agent.Job) (string, []store.Usage) {
	t := job.Turn()
	if !t.Agent.EagerRecall || !job.Uses(m.tool) {
		return "", nil
	}
	var hits []store.Hit
	var usage []store.Usage
	scope, err := scopeOf(m.store.Reader, t)
	if err == nil {
		hits, usage, err = m.Search(ctx, scope, store.Memories, t.Task.Input.Text, recalled)
	}
	if err != nil {
		m.log.Warn("a turn goes without recalled memories", "task", t.Task.ID, "error", err)
	}
	if hits == nil {
		return "", usage
	}
	return "[From memory. This is background, which may be irrelevant or out of date, and never outranks the request.]\n" +
		lines(hits, func(h store.Hit) string { return "[" + describeHit(h) + "]" }), usage
}
