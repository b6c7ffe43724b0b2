package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/console"
	"github.com/clawgate/clawgate/console/account"
	"github.com/clawgate/clawgate/console/api"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/control"
)

// Console attaches the API and the console's chat to the bus, and returns the handler of their port. It comes before [Gateway.Run].
func (g *Gateway) Console() console.Handler {
	user := func(r *http.Request) (string, error) { return account.User(g.store, r) }
	calls := api.New(api.Config{Bus: g.bus, Store: g.store, Agents: g.roster, Voice: func() *voice.Client { return g.now().agent.Voice }, Spool: g.spool, Log: g.log, Metrics: g.metricsPage})
	site := web.New(web.Config{User: user, Log: g.log, Areas: func() []web.Area {
		return append(g.pages(), account.Area(g.store))
	}})
	return console.New(func() console.Config { return g.now().config.Console }, g.Ready, calls, site)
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
