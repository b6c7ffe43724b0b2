package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// ports are the gateway's own TCP listeners.
type ports struct {
	console, webhooks port
	log               *slog.Logger
}

// open moves the ports to where some parts want them. Requests that are under way go on.
func (p *ports) open(want *parts) error {
	if p == nil {
		return nil
	}
	if err := p.console.move(want.config.Console.Listen, p.log); err != nil {
		return fmt.Errorf("open the console's port; if another program has it, change console.listen: %w", err)
	}
	hooks := ""
	if slices.ContainsFunc(want.links, func(l *link) bool { return l.webhook != nil }) {
		hooks = want.config.Webhooks.Listen
	}
	moves := hooks != "" && hooks != p.webhooks.setting
	if err := p.webhooks.move(hooks, p.log); err != nil {
		return fmt.Errorf("open the port for webhooks; if another program has it, change webhooks.listen: %w", err)
	}
	if moves {
		p.log.Info("listening for webhooks", "address", p.webhooks.address())
	}
	return nil
}

func (p *ports) close() {
	shutDown(p.console.server)
	shutDown(p.webhooks.server)
}

// A port is a server with at most one listener.
type port struct {
	server   *http.Server
	setting  string
	listener atomic.Pointer[net.Listener]
}

// move listens at another address, or at none. The old one is closed first, as the two can overlap.
func (p *port) move(setting string, log *slog.Logger) error {
	if setting == p.setting {
		return nil
	}
	if old := p.listener.Swap(nil); old != nil {
		(*old).Close()
	}
	if p.setting = ""; setting == "" {
		return nil
	}
	listener, err := net.Listen("tcp", setting)
	if err != nil {
		return err
	}
	p.setting = setting
	p.listener.Store(&listener)
	go serve(p.server, listener, log)
	return nil
}

// address is empty while the port is closed.
func (p *port) address() string {
	if listener := p.listener.Load(); listener != nil {
		return (*listener).Addr().String()
	}
	return ""
}

// newServer returns a server whose streams end with ctx.
func newServer(ctx context.Context, handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

// serve returns when the listener or the server is closed.
func serve(server *http.Server, listener net.Listener, log *slog.Logger) {
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
		log.Error("a port has stopped taking connections", "address", listener.Addr(), "error", err)
	}
}

func shutDown(server *http.Server) {
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = server.Shutdown(grace) // whoever is still connected then is cut off
	_ = server.Close()
}
