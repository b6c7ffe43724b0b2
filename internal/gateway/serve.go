package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/store"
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
	s, err := store.Open(dir, log)
	if err != nil {
		return err
	}
	defer s.Close()
	g, err := New(s, dir, c, mode, log)
	if err != nil {
		return err
	}

	socket, err := control.Listen(dir)
	if err != nil {
		return err
	}
	defer socket.Close()
	type site struct {
		net.Listener
		http.Handler
	}
	sites := []site{{socket, control.Handler(g.bus, g.terminal, g.Status)}}
	if mode == Whole {
		port, err := net.Listen("tcp", c.Console.Listen)
		if err != nil {
			return fmt.Errorf("open the console's port; if another program has it, change console.listen: %w", err)
		}
		defer port.Close()
		sites = append(sites, site{port, g.Console(log)})
		g.config.Console.Listen = port.Addr().String()
	}

	if hooks := g.Webhooks(); hooks != nil {
		port, err := net.Listen("tcp", c.Webhooks.Listen)
		if err != nil {
			return fmt.Errorf("open the port for webhooks; if another program has it, change webhooks.listen: %w", err)
		}
		defer port.Close()
		log.Info("listening for webhooks", "address", port.Addr())
		sites = append(sites, site{port, withDeadline(hooks)})
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return g.Run(ctx) })
	group.Go(func() error { rest(ctx, g.quiet); return nil })
	for _, s := range sites {
		group.Go(func() error { return serveHTTP(ctx, s.Listener, s.Handler, log) })
	}
	listening(Describe(dir, g.config))
	return group.Wait()
}

// withDeadline keeps a caller from holding a connection open by never finishing its request.
func withDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(30 * time.Second)) // the server supports it
		next.ServeHTTP(w, r)
	})
}

func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx }, // streams end with the gateway
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = server.Shutdown(grace) // whoever is still connected then is cut off
	_ = server.Close()
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
