package gateway

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/privacy"
	"github.com/clawgate/clawgate/agent/usage"
)

func (g *parts) addUsage(a *agent.Config, log *slog.Logger) error {
	a.Features = append(a.Features,
		usage.Feature(g.store, g.config.Limits.DailyTokens, a.Language, log),
		privacy.Feature(g.store, privacy.Config{Roots: a.Roots, Spool: a.Spool, Language: a.Language, Mask: a.Mask}, log))
	return nil
}
