package gateway

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
)

func (g *Gateway) addSchedules(a *agent.Config, log *slog.Logger) error {
	return nil
}
