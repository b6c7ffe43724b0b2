package gateway

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/cron"
)

func (g *parts) addSchedules(a *agent.Config, _ *slog.Logger) error {
	a.Features = append(a.Features, cron.New(g.bus, a.Policies))
	return nil
}
