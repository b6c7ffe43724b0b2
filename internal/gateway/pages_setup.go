package gateway

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/console/agents"
	"github.com/clawgate/clawgate/console/people"
	"github.com/clawgate/clawgate/console/settings"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/console/workspace"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// setupPages returns those with which an operator sets the gateway up.
func (g *Gateway) setupPages() []web.Area {
	return []web.Area{
		settings.Area(panel{g}),
		agents.Area(agents.Config{
			Store: g.store, Roster: func() *roster.Roster { return g.now().agents }, Tools: sync.OnceValues(Tools), Foreign: g.foreignTools,
			Avatars: filepath.Join(g.dir, "avatars"), Skills: g.skills, Packages: skills.Shelf(filepath.Join(g.dir, "packages")), Policies: Policies(g.dir),
		}),
		people.Area(people.Config{Bus: g.bus, Store: g.store, Operator: store.ConsolePerson, StartLink: g.startLink}),
		workspace.Area(workspace.Config{Roots: roots(g.dir), Agents: g.roster.All}),
	}
}

func (g *Gateway) foreignTools() (all []*tools.Tool) {
	hub := g.now().mcp
	for _, server := range hub.Status() {
		all = append(all, hub.ToolsOf(server.Name)...)
	}
	return all
}

// startLink is empty unless Telegram answers soon, since a pairing code does without it.
func (g *Gateway) startLink(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	found, _ := ProbeChannel(ctx, g.dir, g.now().config, "telegram")
	return found.StartLink
}
