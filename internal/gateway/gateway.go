// Package gateway wires the parts of Clawgate together.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/clawgate/clawgate/tools/mcp"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

// A Gateway is an agent, a bus and the channels around it, on an open store.
type Gateway struct {
	dir      string
	config   config.Config
	mode     Mode
	mask     secret.Masker
	store    *store.Store
	bus      *bus.Bus
	agent    *agent.Agent
	agents   *roster.Roster
	mcp      *mcp.Hub
	skills   *skills.Library
	links    []*channels.Link
	terminal *control.Terminal
	started  time.Time
	quiet    *time.Timer // fires when no turn has ended for a while
}

// Workspaces returns the default agent's root, which holds the workspace of each chat.
func Workspaces(dir string) string { return filepath.Join(roots(dir), store.DefaultAgent) }

func roots(dir string) string { return filepath.Join(dir, "workspaces") }

// Policies returns the folder that holds the custom policies.
func Policies(dir string) policy.Folder { return policy.Folder(filepath.Join(dir, "policies")) }

// New builds a gateway on the store in dir, from resolved settings. It does not use the network.
func New(s *store.Store, dir string, c config.Config, mode Mode, log *slog.Logger) (*Gateway, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	spool := filepath.Join(dir, "spool")
	if err := errors.Join(os.MkdirAll(spool, 0o700), os.MkdirAll(Workspaces(dir), 0o700)); err != nil {
		return nil, err
	}
	g := &Gateway{dir: dir, config: c, mode: mode, mask: c.Masker(), store: s, started: time.Now(), quiet: time.NewTimer(restAfter)}

	g.bus = bus.New(s, busConfig(c, spool), log)
	if err := g.bus.LoadTokens(); err != nil {
		return nil, err
	}
	if g.agent, err = g.newAgent(spool, log); err != nil {
		return nil, err
	}
	g.bus.Register(g.agent.Commands()...)
	g.terminal = control.NewTerminal(g.bus, filepath.Join(dir, "downloads"))
	if mode == TerminalOnly {
		return g, nil
	}

	for _, on := range c.Channels.On() {
		channel, err := on.Open(channels.Env{
			Log: log.With("channel", on.Name), Commands: g.bus.Commands(), Language: c.Language,
			Notebook: g.bus.Notebook(on.Name), Dir: filepath.Join(dir, "channels", on.Name),
		})
		if err != nil {
			return nil, fmt.Errorf("channels.%s.%w", on.Name, err)
		}
		g.links = append(g.links, channels.Join(g.bus, on.Name, channel, on.Access, log))
	}
	return g, nil
}

// Webhooks returns the handler of the platforms that call the gateway, or nil if none does.
func (g *Gateway) Webhooks() http.Handler {
	var handler http.Handler
	mux := http.NewServeMux()
	for _, link := range g.links {
		if hook := link.Webhook(); hook != nil {
			mux.Handle("POST /"+link.Name, hook)
			handler = mux
		}
	}
	return handler
}

// Run works on tasks and serves the channels until ctx ends. A gateway runs once.
func (g *Gateway) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return g.bus.Run(ctx, func(ctx context.Context, run *bus.Run) error {
			defer g.quiet.Reset(restAfter)
			return g.agent.Work(ctx, run)
		})
	})
	group.Go(func() error { return g.mcp.Run(ctx) })
	for _, link := range g.links {
		group.Go(func() error { return link.Run(ctx) })
	}
	return group.Wait()
}

// Ready returns why the gateway cannot serve all its channels, or nil.
func (g *Gateway) Ready() error {
	problems := []error{g.store.Problem()}
	for _, link := range g.links {
		if err := link.Problem(); err != nil {
			problems = append(problems, fmt.Errorf("%s is down: %s", link.Name, g.mask.Hide(err.Error())))
		}
	}
	return errors.Join(problems...)
}
