package memory

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	queryDeadline = 2 * time.Second
	fillDeadline  = time.Minute
	// rest is how long a model that has failed is left alone.
	rest = time.Minute
	// requestsPerTask keeps a long rebuild from holding up its conversation's other background work.
	requestsPerTask = 10
	// shortText is a length in characters that every model takes.
	shortText = 200
)

// An embedder is an embedding model, with what is known of it.
type embedder struct {
	*llm.Embedder
	dimensions atomic.Int64 // of its last vector
	// A model may be too slow for queries and still do for the background.
	queries, filling breaker
	// turn is held from reading what lacks vectors to storing them, so that no text is paid for twice.
	turn chan struct{}
}

// A breaker holds the time until which calls are not made.
type breaker struct{ until atomic.Int64 }

func (b *breaker) trip()         { b.until.Store(int64(store.Now().Add(rest))) }
func (b *breaker) tripped() bool { return store.Now() < store.Instant(b.until.Load()) }

func (e *embedder) space() store.Space {
	return store.Space{Model: e.Origin(), Dimensions: int(e.dimensions.Load())}
}

func embeddersOf(config Config) map[string]func() *embedder {
	all := map[string]func() *embedder{}
	for name, model := range config.Models {
		all[name] = sync.OnceValue(func() *embedder {
			client, err := llm.NewEmbedder(name, model, config.Mask)
			if err != nil { // the settings have been validated
				return nil
			}
			return &embedder{Embedder: client, turn: make(chan struct{}, 1)}
		})
	}
	return all
}

// embedderOf returns an agent's embedding model, or nil.
func (m *Memory) embedderOf(agent string) *embedder {
	a, _ := m.config.Agents(agent)
	for _, name := range []string{a.Embedding, DefaultEmbedding} {
		if get := m.embedders[name]; get != nil {
			return get()
		}
	}
	return nil
}

// embedQuery returns a vector soon, or nil.
func (m *Memory) embedQuery(ctx context.Context, e *embedder, scope store.Scope, words string) ([]float32, []store.Usage) {
	if e.queries.tripped() {
		return nil, nil
	}
	hurried, cancel := context.WithTimeout(ctx, queryDeadline)
	defer cancel()
	vectors, attempts, err := e.EmbedOnce(hurried, words)
	usage := agent.UsageOf(scope.Agent(), "embedding", attempts)
	switch {
	case err == nil:
		if before := e.dimensions.Swap(int64(len(vectors[0]))); before != int64(len(vectors[0])) {
			m.checked.Purge()
		}
		return vectors[0], usage
	case ctx.Err() == nil && !refusesText(err):
		e.queries.trip()
		m.log.Warn("the embedding model failed, so searches go by keywords for a while", "error", err)
	}
	return nil, usage
}

// refusesText reports whether a failure may be the fault of what was sent.
func refusesText(err error) bool {
	return errors.Is(err, llm.ErrObjection) || errors.Is(err, llm.ErrContextOverflow)
}

// embedding returns the task that gives a scope's new texts their vectors, if it has a model for that.
func (m *Memory) embedding(scope store.Scope) []store.Task {
	if m.embedderOf(scope.Agent()) == nil {
		return nil
	}
	return []store.Task{{Kind: taskEmbedding}}
}

// lacksVectors reports whether a scope has texts to embed, and a model that is worth asking.
func (m *Memory) lacksVectors(scope store.Scope) bool {
	e := m.embedderOf(scope.Agent())
	if e == nil || e.filling.tripped() {
		return false
	}
	lacking, _ := m.store.Unembedded(scope, e.space(), 1) // the next search looks again
	return len(lacking) > 0
}

// checkVectors has a turn make up for an outage or a change of model, as an idle gateway
// calls no model. It looks once for each viewer, and again after a failure.
func (m *Memory) checkVectors(job agent.Job, change *bus.Change) {
	t := job.Turn()
	e := m.embedderOf(t.Agent.Name)
	if checkedFor, _ := m.checked.Get(viewerOf(t)); e == nil || e == checkedFor || e.filling.tripped() {
		return
	}
	m.checked.Add(viewerOf(t), e)
	if scope, err := scopeOf(m.store.Reader, t); err == nil && m.lacksVectors(scope) {
		change.Background = append(change.Background, store.Task{Kind: taskEmbedding})
	}
}

// fill is the work of a taskEmbedding.
func (m *Memory) fill(ctx context.Context, job agent.Job) error {
	end := bus.Change{End: store.TaskCompleted}
	if e := m.embedderOf(job.Turn().Agent.Name); e != nil {
		more := true
		for i := 0; more && i < requestsPerTask; i++ {
			var err error
			if more, err = m.fillSome(ctx, job, e); err != nil || ctx.Err() != nil {
				return err
			}
		}
		if more {
			end.Background = []store.Task{{Kind: taskEmbedding}}
		}
	}
	return job.Commit(end)
}

// fillSome embeds as many texts as one request holds, and reports whether to go on.
func (m *Memory) fillSome(ctx context.Context, job agent.Job, e *embedder) (more bool, _ error) {
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return false, nil
	}
	scope, err := scopeOf(m.store.Reader, job.Turn())
	if err != nil || e.filling.tripped() {
		return false, err
	}
	texts, err := m.store.Unembedded(scope, e.space(), llm.MaxEmbedded)
	if len(texts) == 0 {
		return false, err
	}
	if job.Capped() {
		m.checked.Purge() // so that a later turn takes it up
		return false, nil
	}
	b := batch{embedder: e}
	vectors, failure := b.embedAll(ctx, texts)
	change := bus.Change{Usage: agent.UsageOf(scope.Agent(), "embedding", b.attempts)}
	if space := e.space(); failure == nil {
		change.Also = func(tx *store.Tx, _ *bus.Change) error { return tx.SaveVectors(scope, space, texts, vectors) }
	} else if ctx.Err() == nil {
		e.filling.trip()
		e.queries.trip()
		m.checked.Purge()
		m.log.Warn("the embedding model failed; missing vectors will be made after a later turn", "task", job.Task.ID, "error", failure)
	}
	return failure == nil, job.Commit(change)
}

// A batch is the requests that it takes to embed some texts.
type batch struct {
	*embedder
	attempts []llm.Attempt
}

// embedAll returns nil for a text that the model will not take, which must not hold back the others for ever.
func (b *batch) embedAll(ctx context.Context, texts []store.Text) ([][]float32, error) {
	bodies := make([]string, len(texts))
	for i, t := range texts {
		bodies[i] = t.Body
	}
	vectors, err := b.embed(ctx, bodies...)
	if !refusesText(err) {
		return vectors, err
	}
	if _, err := b.embed(ctx, "hello"); err != nil { // it refuses everything, so its settings are at fault
		return nil, err
	}
	vectors = make([][]float32, len(bodies))
	for i, body := range bodies {
		one, err := b.embed(ctx, body)
		if short := text.Head(body, shortText); refusesText(err) && short != body {
			one, err = b.embed(ctx, short)
		}
		switch {
		case err == nil:
			vectors[i] = one[0]
		case !refusesText(err):
			return nil, err
		}
	}
	return vectors, nil
}

func (b *batch) embed(ctx context.Context, bodies ...string) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, fillDeadline)
	defer cancel()
	vectors, attempts, err := b.Embed(ctx, bodies...)
	if b.attempts = append(b.attempts, attempts...); err == nil {
		b.dimensions.Store(int64(len(vectors[0])))
	}
	return vectors, err
}
