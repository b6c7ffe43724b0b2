package gateway

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/experience"
)

// addExperience comes after the features whose tools it is to know by name.
func (g *parts) addExperience(a *agent.Config, log *slog.Logger) error {
	config := experience.Config{Settings: g.config.Experience, MaxIterations: a.MaxIterations, Agents: a.Agents, Skills: g.skills, Language: a.Language}
	for _, feature := range a.Features {
		config.Tools = append(config.Tools, feature.Tools...)
	}
	g.journal = experience.New(g.store, config, log)
	a.Features = append(a.Features, g.journal.Feature())
	return nil
}
