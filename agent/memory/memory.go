// Package memory lets an agent keep facts, preferences, rules and documents beyond a conversation.
//
// Who may see what is not decided here: each read and write takes a [store.Scope], which only
// the store derives. An entry is stored, and can be found by its words, in the commit of the
// call that saves it. Models only improve on that, in the background, so no failure of theirs loses anything.
package memory

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// DefaultEmbedding names the embedding model of an agent that has none of its own.
const DefaultEmbedding = "embedding"

// The kinds of background task. Neither has an input: each finds its work in its requester's scope.
const (
	taskReview    store.TaskKind = "memory"
	taskEmbedding store.TaskKind = "embedding"
)

// viewersKept bounds the caches, which are by viewer.
const viewersKept = 1024

// Config sets up a [Memory].
type Config struct {
	// Models are the entries of the settings, any of which an agent may name as its embedding model.
	Models map[string]llm.Config
	Agents func(name string) (store.Agent, bool)
	// Extract returns the text of a PDF, Word or Excel file, or nothing for a file of another kind.
	Extract  func(ctx context.Context, env tools.Env, path string) ([]store.Passage, error)
	Language locale.Language
	Mask     secret.Masker
}

// A Memory is the long-term memory and the knowledge bases of all agents. It is safe for concurrent use.
type Memory struct {
	config    Config
	store     *store.Store
	log       *slog.Logger
	tool      *tools.Tool
	embedders map[string]func() *embedder
	guides    *lru.Cache[viewer, guide]
	// checked holds, for those whose scopes have been checked for missing vectors, the model that they were checked for.
	checked *lru.Cache[viewer, *embedder]
	// owed has as its keys those who may have a pending entry for which no review is queued.
	owed func() *sync.Map
	// caughtUp is when checked and owed last took in the work of other nodes.
	caughtUp atomic.Int64
}

// A viewer is what a turn's scope depends on, apart from links. The zero viewer is everyone.
type viewer struct {
	agent     string
	chat      store.ChatID
	requester store.PersonID
}

func viewerOf(t *tools.Turn) viewer {
	return viewer{t.Agent.Name, t.Conversation.ChatID, t.Task.Requester}
}

// New returns the memory that is kept in s. It reads nothing yet.
func New(s *store.Store, config Config, log *slog.Logger) *Memory {
	m := &Memory{config: config, store: s, log: log}
	m.tool, m.embedders, m.owed = m.memoryTool(), embeddersOf(config), sync.OnceValue(m.readOwed)
	m.guides, _ = lru.New[viewer, guide](viewersKept) // fails only for a size below 1
	m.checked, _ = lru.New[viewer, *embedder](viewersKept)
	return m
}

// Feature plugs the memory into the loop.
func (m *Memory) Feature() agent.Feature {
	return agent.Feature{
		Tools:    []*tools.Tool{m.tool, m.knowledgeTool()},
		Commands: []bus.Command{m.command()},
		Workers:  map[store.TaskKind]func(context.Context, agent.Job) error{taskReview: m.review, taskEmbedding: m.fill},
		Guide:    m.guide, PrivateGuide: true,
		Recall: m.recall,
		Ended: func(job agent.Job, change *bus.Change) {
			m.catchUp()
			m.checkVectors(job, change)
			m.checkReviews(job, change)
		},
	}
}

// scopeOf returns the scope of a turn, a child or background work: all share their conversation and requester.
func scopeOf(r store.Reader, t *tools.Turn) (store.Scope, error) {
	return r.ScopeOf(t.Conversation.ID, t.Task.Requester, t.ByAdmin)
}

func (m *Memory) say(phrase string, args ...any) string {
	return m.config.Language.Say(phrase, args...)
}
