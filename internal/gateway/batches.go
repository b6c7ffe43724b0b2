package gateway

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/batch"
	"github.com/clawgate/clawgate/agent/completion"
	"github.com/clawgate/clawgate/tools"
)

func (g *parts) addBatches(a *agent.Config, _ *slog.Logger) error {
	own := func() (all []*tools.Tool) { // also those of features that are added later
		for _, feature := range a.Features {
			all = append(all, feature.Tools...)
		}
		return all
	}
	a.Features = append(a.Features, batch.Feature(batch.Config{Store: g.store, Skills: g.skills, Tools: own}), completion.Feature(g.store, a.Language))
	return nil
}
