package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/console"
	"github.com/clawgate/clawgate/console/account"
	"github.com/clawgate/clawgate/console/api"
	"github.com/clawgate/clawgate/console/chat"
	"github.com/clawgate/clawgate/console/deliveries"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/control"
)

// Console attaches the API and the console's chat to the bus, and returns the handler of their port. It comes before [Gateway.Run].
func (g *Gateway) Console() console.Handler {
	user := func(r *http.Request) (string, error) { return account.User(g.store, r) }
	calls := api.New(api.Config{
		Bus: g.bus, Store: g.store, Agents: g.roster, Voice: func() *voice.Client { return g.now().agent.Voice }, User: user, Spool: g.spool, Log: g.log,
		Metrics: g.metricsPage,
	})
	chats := chat.New(chat.Config{Bus: g.bus, Store: g.store, Agents: g.roster, Agent: func() *agent.Agent { return g.now().agent }, Spool: g.spool})
	site := web.New(web.Config{User: user, Waiting: chats.Waiting, Log: g.log, Areas: func() []web.Area {
		return append(g.pages(), account.Area(g.store), chats.Area(), deliveries.Area(g.store, g.bus.Outbox(), func(s string) string { return g.now().mask.Hide(s) }))
	}})
	return console.New(func() console.Config { return g.now().config.Console }, g.Ready, calls, site)
}

func (g *parts) addTitles(a *agent.Config, _ *slog.Logger) error {
	a.Features = append(a.Features, chat.Titles(g.store, g.bus))
	return nil
}

func (g *Gateway) withSetupCode(status control.Status) control.Status {
	if g.mode != Whole {
		return status
	}
	if code, err := account.NewCode(g.store, false); err != nil {
		g.log.Warn("there is no code for the console's first use; `clawgate console reset` makes one", "error", err)
	} else {
		status.SetupCode = code
	}
	return status
}

func (g *Gateway) resetLogin() (code string, _ error) { return account.NewCode(g.store, true) }

// ResetLogin deletes the console's account through the process that serves a data
// directory, or else in its store, and returns the code that creates another.
func ResetLogin(ctx context.Context, dir string) (code string, err error) {
	if code, err = control.NewClient(dir).ResetLogin(ctx); !errors.Is(err, control.ErrNotRunning) {
		return code, err
	}
	s, err := Open(ctx, dir, slog.New(slog.DiscardHandler))
	if err != nil {
		return "", err
	}
	defer s.Close()
	return account.NewCode(s, true)
}
