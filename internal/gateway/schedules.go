package gateway

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/cron"
	"github.com/clawgate/clawgate/bus"
)

func (g *Gateway) addSchedules(a *agent.Config, _ *slog.Logger) error {
	g.bus.Admit(g.admits)
	a.Features = append(a.Features, cron.New(g.bus, a.Policies))
	return nil
}

// admits asks the sender's channel. One that has no list of members, such as the terminal, is for admins and tokens in force.
func (g *Gateway) admits(in bus.Inbound) (bool, error) {
	for _, link := range g.links {
		if link.Name == in.Place.Channel {
			return link.Admits(in)
		}
	}
	return g.bus.IsAdmin(in.Person()) || g.bus.TokenOf(in.Person()) != nil, nil
}
