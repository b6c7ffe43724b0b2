package memory

import (
	"context"
	_ "embed"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

const (
	// Of the hits for a new entry, the model is shown all entities, and the text of so many of the author's own.
	similarHits, maxCandidates = 40, 5
	maxKnown                   = 50
)

//go:embed review.md
var reviewPrompt string

// A comparison is a pending entry with what the model may judge it against.
type comparison struct {
	entry      *store.Entry
	candidates []*store.Entry
	known      []string
}

// review is the work of a taskReview: it settles its requester's oldest pending entry. Entries
// merge only with their author's older ones, so this keeps each scope's order, whichever
// conversation's task gets there first. One that comes second finds that nothing is left to change.
func (m *Memory) review(ctx context.Context, job agent.Job) error {
	scope, entry, err := oldestPending(m.store.Reader, job)
	if err != nil {
		return err
	}
	change := bus.Change{End: store.TaskCompleted}
	if entry == nil {
		return job.Commit(change)
	}
	if job.Capped() { // it is found meanwhile
		m.owed().Store(job.Task.Requester, true)
		return job.Commit(change)
	}
	hits, usage, err := m.Search(ctx, scope, store.Memories, entry.Content, similarHits)
	if err != nil {
		return err
	}
	c := compare(entry, hits)
	v, spent := m.judge(ctx, job, c)
	if change.Usage = slices.Concat(usage, spent); ctx.Err() != nil { // shutting down: the next run asks again
		return job.Commit(bus.Change{Usage: change.Usage})
	}
	change.Also = func(tx *store.Tx, change *bus.Change) error {
		if err := c.settle(tx, scope, v); err != nil {
			return err
		}
		_, next, err := oldestPending(tx.Reader, job)
		if change.Background = m.embedding(scope); next != nil {
			change.Background = append(change.Background, store.Task{Kind: taskReview})
		}
		return err
	}
	return job.Commit(change)
}

// readOwed returns, as keys, those who have pending entries.
func (m *Memory) readOwed() *sync.Map { return m.addOwed(&sync.Map{}) }

func (m *Memory) addOwed(owed *sync.Map) *sync.Map {
	authors, err := m.store.PendingAuthors()
	if err != nil {
		m.log.Warn("reviews that were put off wait for their authors' next memories", "error", err)
	}
	for _, author := range authors {
		owed.Store(author, true)
	}
	return owed
}

// catchUp learns, at most once a minute, of the reviews and vectors that other nodes have left for later.
func (m *Memory) catchUp() {
	if !m.store.Shared() {
		return
	}
	if now, last := store.Now(), m.caughtUp.Load(); store.Instant(last).Add(time.Minute) <= now && m.caughtUp.CompareAndSwap(last, int64(now)) {
		m.checked.Purge()
		m.addOwed(m.owed())
	}
}

// checkReviews has a turn take up the reviews that a cap has put off, as an idle gateway calls no model.
func (m *Memory) checkReviews(job agent.Job, change *bus.Change) {
	author := job.Task.Requester
	if _, owed := m.owed().Load(author); !owed || job.Capped() {
		return
	}
	if _, entry, _ := oldestPending(m.store.Reader, job); entry != nil { // after a failure the next turn looks again
		change.Background = append(change.Background, store.Task{Kind: taskReview})
	} else if authors, err := m.store.PendingAuthors(); err == nil && !slices.Contains(authors, author) {
		m.owed().Delete(author)
	}
}

// oldestPending returns an entry, or nil, with the scope that it was written to. One in the agent's layer had an admin's consent.
func oldestPending(r store.Reader, job agent.Job) (store.Scope, *store.Entry, error) {
	whole, err := scopeOf(r, job.Turn())
	if err != nil {
		return whole, nil, err
	}
	for _, scope := range []store.Scope{whole.Own(), whole.In(store.AgentLayer)} {
		if entry, err := r.OldestPending(scope); entry != nil || err != nil {
			return scope, entry, err
		}
	}
	return whole, nil, nil
}

func compare(entry *store.Entry, hits []store.Hit) comparison {
	c := comparison{entry: entry}
	for _, hit := range hits {
		if hit.Author == entry.Author && hit.ID < entry.ID && len(c.candidates) < maxCandidates {
			c.candidates = append(c.candidates, hit.Entry)
		}
		for _, r := range hit.Relations {
			if len(c.known) < maxKnown && !slices.Contains(c.known, r.Entity) {
				c.known = append(c.known, r.Entity)
			}
		}
	}
	return c
}

// judge returns the model's verdict or, if there is no sound one, that the entry stands as given.
func (m *Memory) judge(ctx context.Context, job agent.Job, c comparison) (verdict, []store.Usage) {
	type shown struct {
		Number  int             `json:"number,omitempty"`
		Type    store.EntryType `json:"type"`
		Content string          `json:"content"`
	}
	older := []shown{}
	for i, e := range c.candidates {
		if e.Content == c.entry.Content {
			return verdict{Action: skip, Older: []int{i + 1}}, nil
		}
		older = append(older, shown{i + 1, e.Type, m.clean(e.Content)})
	}
	input, _ := json.Marshal(map[string]any{"new": shown{0, c.entry.Type, m.clean(c.entry.Content)}, "older": older, "known_entities": c.known}) // strings and numbers
	reply, usage, err := job.Ask(ctx, "memory", reviewPrompt, string(input))
	var v verdict
	if err == nil {
		v, err = c.parse(reply)
	}
	if err != nil && ctx.Err() == nil {
		m.log.Warn("a memory is kept as it was given, without a review", "entry", c.entry.ID, "error", err)
	}
	return v, usage
}
