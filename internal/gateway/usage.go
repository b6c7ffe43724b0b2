package gateway

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
)

func (g *Gateway) addUsage(a *agent.Config, log *slog.Logger) error {
	return nil
}
