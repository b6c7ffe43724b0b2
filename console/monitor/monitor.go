// Package monitor is the console's pages for what the agents have used and done: usage and traces.
package monitor

import (
	"embed"
	"net/url"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

//go:embed files
var files embed.FS

// Config is what the pages work on.
type Config struct {
	Store  *store.Store
	Agents *roster.Roster
	Mask   func() secret.Masker
}

type pages struct {
	Config
	ledger *ledger
}

// Area returns the pages.
func Area(c Config) web.Area {
	p := pages{c, &ledger{store: c.Store, books: map[store.ChatID]book{}}}
	return web.Area{Files: files, Funcs: map[string]any{
		"agents": c.Agents.All, "speakers": c.Store.RecentSpeakers, "states": agent.TraceStates,
		"brief": brief, "duration": duration, "indent": indent, "unescape": text.Unescape, "add": func(a, b int) int { return a + b },
	}, Routes: []web.Route{
		{Pattern: "GET /usage", Serve: p.usage},
		{Pattern: "GET /traces", Serve: p.search},
		{Pattern: "GET /traces/{id}", Serve: p.trace},
		{Pattern: "GET /traces/{id}/calls/{n}", Serve: p.call},
		{Pattern: "GET /traces/{id}/json", Serve: p.download},
	}}
}

// A selection is the filter that both pages have.
type selection struct {
	Agent, Chat string
	Person      store.PersonID
	chat        store.ChatID
}

func field(r *web.Request, name string) string { return strings.TrimSpace(r.FormValue(name)) }

func (p pages) selection(r *web.Request) (selection, error) {
	s := selection{Agent: field(r, "agent"), Chat: field(r, "chat"), Person: r.ID("person")}
	// One that is deleted still has its usage and its traces.
	if s.Agent != "" && !slices.ContainsFunc(p.Agents.All(), func(a store.Agent) bool { return a.Name == s.Agent }) {
		return s, web.Invalid("agent", r.Say("There is no such agent."))
	}
	if _, user := s.Person.Split(); s.Person != "" && user == "" {
		return s, web.Invalid("person", r.Say("Write a person as channel:id, such as telegram:12345."))
	}
	if s.Chat == "" {
		return s, nil
	}
	chat, err := r.Chat(p.Store.Reader, "chat")
	if err != nil {
		return s, err
	}
	s.chat = chat.ID
	return s, nil
}

// with returns the address of a request with some parameters changed, given as names and values.
func with(r *web.Request, changes ...string) string {
	query := r.URL.Query()
	for i := 0; i < len(changes); i += 2 {
		query.Set(changes[i], changes[i+1])
	}
	return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
}
