package gateway

import (
	"log/slog"
	"maps"
	"slices"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/agent/team"
	"github.com/clawgate/clawgate/store"
)

func (g *parts) addTeams(a *agent.Config, _ *slog.Logger) error {
	models := slices.Sorted(maps.Keys(g.config.Models))
	config := roster.Config{
		Models: slices.DeleteFunc(slices.Clone(models), onlyEmbeds), Embedders: models, Policies: a.Policies, Roots: a.Roots, Language: a.Language,
		HasTool: func(entry string) bool { return g.agent.HasTool(entry) }, // which is built later
	}
	config.Channels = append(g.config.Channels.Names(), store.APIChannel)
	g.agents = g.roster.With(config)
	a.Agents = g.agents.Agent
	a.Features = append(append(a.Features, g.agents.Feature()), team.Features(g.store, g.agents, a.Language)...)
	return nil
}
