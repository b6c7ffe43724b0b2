package gateway

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/store"
)

func (g *Gateway) addTeams(a *agent.Config, log *slog.Logger) error {
	a.Agents = func(name string) (store.Agent, bool) {
		return store.Agent{Name: name, Root: name, Chats: map[string]bool{"*": true}}, name == store.DefaultAgent
	}
	return nil
}
