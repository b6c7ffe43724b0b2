package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
)

// A Mode says how much of a gateway is served.
type Mode int

const (
	// Whole serves the channels, the console and the control socket.
	Whole Mode = iota
	// TerminalOnly serves the control socket. The channels' tasks wait for a whole gateway.
	TerminalOnly
)

// Serve runs a gateway on a data directory until ctx ends. It calls listening
// once its sockets are open.
func Serve(ctx context.Context, dir string, c config.Config, mode Mode, log *slog.Logger, listening func(control.Status)) error {
	if c.Database.URL != "" && mode == TerminalOnly {
		return errNoNodeHere
	}
	s, err := open(ctx, dir, c.Database, log)
	if err != nil {
		return err
	}
	defer s.Close()
	go s.WarmUp()
	g, err := New(s, dir, c, mode, log)
	if err != nil {
		return err
	}
	if g.bus.Shared() {
		leave, err := g.join(ctx)
		if err != nil {
			return err
		}
		defer leave()
	}

	socket, err := control.Listen(dir)
	if err != nil {
		return err
	}
	defer socket.Close()

	group, ctx := errgroup.WithContext(ctx)
	if mode == Whole {
		g.ports = &ports{console: port{server: newServer(ctx, g.Console(), log)}, webhooks: port{server: newServer(ctx, http.HandlerFunc(g.receiveWebhook), log)}, log: log}
		defer g.ports.close()
		if err := g.ports.open(g.now()); err != nil {
			return err
		}
	}
	commands := newServer(ctx, control.Handler(g.bus, g.terminal, g.Status, g.Edit, g.resetLogin), log)
	defer shutDown(commands)
	go serve(commands, socket, log)

	group.Go(func() error { return g.Run(ctx) })
	group.Go(func() error { rest(ctx, g.quiet); return nil })
	group.Go(func() error { g.watch(ctx); return nil })
	listening(g.withSetupCode(g.now().describe()))
	return group.Wait()
}

// receiveWebhook hands a platform's call to the channel that the path names.
func (g *Gateway) receiveWebhook(w http.ResponseWriter, r *http.Request) {
	// A caller must not hold a connection open by never finishing its request.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(30 * time.Second)) // the server supports it
	switch l := g.now().link(strings.TrimPrefix(r.URL.Path, "/")); {
	case l == nil || l.webhook == nil:
		http.NotFound(w, r)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "Only POST is allowed.", http.StatusMethodNotAllowed)
	case g.bus.ServedElsewhere(l.Name):
		http.Error(w, "Another node serves this channel.", http.StatusServiceUnavailable)
	default:
		l.webhook.ServeHTTP(w, r)
	}
}
