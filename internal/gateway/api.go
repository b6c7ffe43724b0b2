package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console"
	"github.com/clawgate/clawgate/console/api"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/store"
)

// Console attaches the API to the bus, and returns the handler of the console's port. It comes before [Gateway.Run].
func (g *Gateway) Console() http.Handler {
	calls := api.New(api.Config{Bus: g.bus, Store: g.store, Agents: g.roster, Voice: func() *voice.Client { return g.now().agent.Voice }, Spool: g.spool, Log: g.log})
	return console.New(func() console.Config { return g.now().config.Console }, g.Ready, calls)
}

// ChangeToken applies a change through the process that serves a data directory, or else to its store.
func ChangeToken(ctx context.Context, dir string, change control.TokenChange) (secret string, err error) {
	if secret, err = control.NewClient(dir).ChangeToken(ctx, change); !errors.Is(err, control.ErrNotRunning) {
		return secret, err
	}
	log := slog.New(slog.DiscardHandler)
	s, err := store.Open(dir, log)
	if err != nil {
		return "", err
	}
	defer s.Close()
	c, _ := config.Load(dir) // only for the language: a mistake in the file must not keep a token in force
	return change.Apply(bus.New(s, bus.Config{Language: c.Language}, log))
}
