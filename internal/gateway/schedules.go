package gateway

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/cron"
	"github.com/clawgate/clawgate/bus"
)

func (g *parts) addSchedules(a *agent.Config, _ *slog.Logger) error {
	a.Features = append(a.Features, cron.New(g.bus, a.Policies))
	return nil
}

// admits asks the sender's channel. One that has no list of members, such as the terminal, is for admins and tokens in force.
func (g *Gateway) admits(in bus.Inbound) (bool, error) {
	if link := g.now().link(in.Place.Channel); link != nil {
		return link.Admits(in)
	}
	return g.bus.IsAdmin(in.Person()) || g.bus.TokenOf(in.Person()) != nil, nil
}
