// Package learned is the console's pages for what agents keep: memory, knowledge bases and experience.
package learned

import (
	"cmp"
	"embed"
	"slices"

	"github.com/clawgate/clawgate/agent/experience"
	"github.com/clawgate/clawgate/agent/memory"
	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

//go:embed files
var files embed.FS

const pageSize = 30

// Config is what the pages work on.
type Config struct {
	Bus    *bus.Bus
	Store  *store.Store
	Agents *roster.Roster
	// Roots is the folder that holds each agent's root.
	Roots string
	// Memory and Journal return those of the settings that are in force.
	Memory  func() *memory.Memory
	Journal func() *experience.Journal
}

// Area returns the pages.
func Area(c Config) web.Area {
	memories, knowledge := collection{c, store.Memories, "/memory"}, collection{c, store.Knowledge, "/knowledge"}
	return web.Area{Files: files, Funcs: map[string]any{"agents": c.agents, "tags": joinTags}, Routes: []web.Route{
		{Pattern: "GET /memory", Serve: memories.at(list)},
		{Pattern: "GET /memory/scopes", Serve: memories.at(scopes)},
		{Pattern: "GET /memory/edit", Serve: memories.at(edit)},
		{Pattern: "POST /memory/save", Serve: memories.at(save)},
		{Pattern: "POST /memory/delete", Serve: memories.at(remove)},
		{Pattern: "GET /knowledge", Serve: knowledge.at(list)},
		{Pattern: "GET /knowledge/scopes", Serve: knowledge.at(scopes)},
		{Pattern: "GET /knowledge/read", Serve: knowledge.at(read)},
		{Pattern: "POST /knowledge/upload", Serve: knowledge.at(upload), MaxBody: maxUpload},
		{Pattern: "POST /knowledge/delete", Serve: knowledge.at(remove)},
		{Pattern: "GET /experience", Serve: c.experiences},
		{Pattern: "POST /experience/{id}/decide", Serve: c.decide},
		{Pattern: "GET /experience/reviews", Serve: c.reviews},
		{Pattern: "GET /experience/report", Serve: c.report},
		{Pattern: "POST /experience/review", Serve: c.review},
	}}
}

func (c Config) agents() []store.Agent {
	return slices.DeleteFunc(c.Agents.All(), func(a store.Agent) bool { return a.Deleted })
}

// agent returns the one that a request names, or else the default.
func (c Config) agent(r *web.Request) (store.Agent, error) {
	agent, found := c.Agents.Agent(cmp.Or(r.FormValue("agent"), store.DefaultAgent))
	if !found {
		return agent, r.NotFound()
	}
	return agent, nil
}

// skipped returns how many items the earlier pages of a list have shown.
func skipped(r *web.Request) int { return int(min(max(r.Number("skip"), 0), 1<<30)) }

// paged cuts what was read with a limit of one over [pageSize], and reports whether more follows.
func paged[T any](items []T) ([]T, bool) {
	return items[:min(len(items), pageSize)], len(items) > pageSize
}
