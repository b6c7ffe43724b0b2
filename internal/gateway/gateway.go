// Package gateway wires the parts of Clawgate together.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/agent/experience"
	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/metrics"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

// A Gateway is an agent, a bus and the channels around it, on an open store.
type Gateway struct {
	dir, spool string
	mode       Mode
	log        *slog.Logger
	store      *store.Store
	bus        *bus.Bus
	roster     *roster.Roster
	skills     *skills.Library
	terminal   *control.Terminal
	metrics    *metrics.Metrics
	started    time.Time
	quiet      *time.Timer // fires when no turn has ended for a while

	current  atomic.Pointer[parts]
	rejected atomic.Pointer[error] // why the file's settings are not those in force

	changing sync.Mutex // held while the settings change, and guards what follows
	running  *services  // nil unless Run is running
	ports    *ports     // nil unless Serve has opened them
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
	g := &Gateway{
		dir: dir, spool: filepath.Join(dir, "spool"), mode: mode, log: log, store: s, bus: bus.New(s, bus.Config{}, log),
		skills: Skills(dir, log), metrics: metrics.New(), started: time.Now(), quiet: time.NewTimer(restAfter),
	}
	if c.Database.URL != "" {
		g.bus.Share(control.NodeName(), self.Version(), func(r store.Reader) error { return g.roster.Refresh(r) })
	}
	err = s.Write(func(tx *store.Tx) (err error) { // its connection is open already, and a start need not wait for a reader's
		g.roster, err = roster.Load(tx.Reader)
		return err
	})
	if err := errors.Join(err, os.MkdirAll(g.spool, 0o700), os.MkdirAll(Workspaces(dir), 0o700), g.bus.LoadAccess()); err != nil {
		return nil, err
	}
	if err := g.bus.Every("experience", experience.Daily, experience.ReviewAll); err != nil {
		return nil, err
	}
	g.terminal = control.NewTerminal(g.bus, filepath.Join(dir, "downloads"))
	g.current.Store(&parts{})
	return g, g.Apply(c)
}

// now returns what the settings in force have built.
func (g *Gateway) now() *parts { return g.current.Load() }

// Run works on tasks and serves the channels until ctx ends. A gateway runs once.
func (g *Gateway) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	g.changing.Lock()
	g.running = &services{group, ctx}
	g.now().start()
	g.changing.Unlock()
	group.Go(func() error {
		defer func() {
			g.changing.Lock()
			defer g.changing.Unlock()
			g.running = nil
		}()
		return g.bus.Run(ctx, g.work)
	})
	return group.Wait()
}

// work carries a run on with the parts that are current when it begins.
func (g *Gateway) work(ctx context.Context, run *bus.Run) error {
	defer g.quiet.Reset(restAfter)
	defer g.noteRun(ctx, run, time.Now())
	p := g.now()
	for !p.mcp.inUse.TryRLock() { // it has just been replaced
		p = g.now()
	}
	defer p.mcp.inUse.RUnlock()
	return p.agent.Work(ctx, run)
}

// Ready returns why the gateway cannot serve all its channels, or nil.
func (g *Gateway) Ready() error {
	p, problems := g.now(), []error{cmp.Or(g.store.Problem(), g.bus.Problem())}
	for _, link := range p.links {
		if err := link.Problem(); err != nil {
			problems = append(problems, fmt.Errorf("%s is down: %s", link.Name, p.mask.Hide(err.Error())))
		}
	}
	return errors.Join(problems...)
}
