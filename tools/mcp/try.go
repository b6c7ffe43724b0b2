package mcp

import (
	"context"
	"errors"
	"log/slog"
	"slices"
)

// Try makes connections of its own to the server of that name, or without one to all that are enabled,
// and calls use once each has had its chance. When it returns, their programs have ended.
func Try(ctx context.Context, servers []Server, name string, use func(*Hub) error) error {
	servers = slices.Clone(servers)
	for i, server := range servers {
		servers[i].Disabled = server.Disabled || name != "" && server.Name != name // the others still bear on its tools' names
	}
	hub := New(servers, slog.New(slog.DiscardHandler))
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- hub.Run(ctx) }()
	hub.Await(ctx, hub.Tool().Name)
	err := errors.New("interrupted")
	if ctx.Err() == nil {
		err = use(hub)
	}
	stop()
	return errors.Join(err, <-ended)
}

// Refresh connects a server at once if it is not, and reads its tools again. [Hub.Status]
// then has the outcome. It reports whether a server of that name is enabled.
func (h *Hub) Refresh(ctx context.Context, name string) bool {
	i := slices.IndexFunc(h.peers, func(p *peer) bool { return p.Name == name && !p.Disabled })
	if i >= 0 {
		_ = h.peers[i].reconnect(ctx)
	}
	return i >= 0
}

func (p *peer) reconnect(ctx context.Context) error {
	p.turn(nil)
	_, err := request(ctx, p, func(ctx context.Context, s *session) (any, error) { return nil, p.refresh(ctx, s) })
	return err
}
