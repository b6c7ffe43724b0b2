// Package gateway wires the parts of Clawgate together.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/telegram"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/dialog"
	"github.com/clawgate/clawgate/tools/files"
	"github.com/clawgate/clawgate/tools/shell"
)

const agentName = "main"

// A Gateway is an agent, a bus and the channels around it, on an open store.
type Gateway struct {
	dir      string
	config   config.Config
	mode     Mode
	mask     secret.Masker
	store    *store.Store
	bus      *bus.Bus
	agent    *agent.Agent
	links    []*channels.Link
	terminal *control.Terminal
	started  time.Time
	quiet    *time.Timer // fires when no turn has ended for a while
}

// A platform is a configured channel.
type platform struct {
	name   string
	access channels.Access
	open   func(channels.Env) (channels.Channel, error)
}

// platforms is the one list of adapters.
func platforms(c config.Channels) (all []platform) {
	if t := c.Telegram; t != nil {
		all = append(all, platform{"telegram", t.Access, func(env channels.Env) (channels.Channel, error) {
			return telegram.New(*t, env)
		}})
	}
	return all
}

// Workspaces returns the folder that holds the workspace of each chat.
func Workspaces(dir string) string { return filepath.Join(dir, "workspaces", agentName) }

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

	var model *llm.Client
	if len(c.Models) > 0 {
		if model, err = llm.New(config.MainModel, c.Models, g.mask); err != nil {
			return nil, err
		}
	}
	g.agent = agent.New(s, agent.Config{
		Name: agentName, Model: model, MaxIterations: c.Limits.Iterations, Root: Workspaces(dir), Spool: spool, Mask: g.mask,
		Tools: tools.NewRegistry(g.mask, slices.Concat(files.Tools(), []*tools.Tool{shell.Tool(c.Commands)}, dialog.Tools())...),
	}, log)

	var admins []bus.PersonID
	for _, p := range platforms(c.Channels) {
		for _, id := range p.access.Admins {
			admins = append(admins, bus.PersonID(p.name+":"+string(id)))
		}
	}
	slices.Sort(admins)
	g.bus = bus.New(s, bus.Config{MaxRunning: c.Limits.ParallelTasks, Admins: slices.Compact(admins), Operator: control.Operator, Spool: spool}, log)
	g.bus.Register(g.agent.Commands()...)
	g.terminal = control.NewTerminal(g.bus, filepath.Join(dir, "downloads"))
	if mode == TerminalOnly {
		return g, nil
	}

	for _, p := range platforms(c.Channels) {
		channel, err := p.open(channels.Env{Commands: g.bus.Commands(), Log: log.With("channel", p.name)})
		if err != nil {
			return nil, fmt.Errorf("channels.%s.%w", p.name, err)
		}
		g.links = append(g.links, channels.Join(g.bus, p.name, channel, p.access, log))
	}
	return g, nil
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
