package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/secret"
)

// watchEvery is how often the file is looked at. The system's own notices would
// miss an edit that another machine makes on a shared volume.
const watchEvery = time.Second

// editPatience is how long an edit waits for others, each of which may be waiting for its channels to stop.
const editPatience = 30 * time.Second

// Apply puts resolved settings in force, or else changes nothing. Turns that are under
// way finish on the old ones, and only the channels whose settings differ reconnect.
func (g *Gateway) Apply(c config.Config) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	return g.apply(c, func() error { return nil })
}

// apply calls save once nothing else can fail.
func (g *Gateway) apply(c config.Config, save func() error) error {
	old := g.now()
	if old.Gateway != nil && c.Database != old.config.Database {
		return errors.New("database.url is the one setting that takes effect only when the gateway starts: stop it and set that, or edit the file and restart it")
	}
	next, err := old.next(g, c)
	if err != nil {
		return err
	}
	secret.KeepFromLog(next.mask)
	if err = g.ports.open(next); err == nil {
		err = save()
	}
	if err != nil {
		return errors.Join(err, g.ports.open(old))
	}

	for _, l := range old.links {
		if next.link(l.Name) == nil { // one that is replaced goes on downloading for turns until it is
			g.bus.Attach(l.Name, nil)
		}
		if !slices.Contains(next.links, l) {
			l.service.stop()
		}
	}
	g.current.Store(next)
	g.bus.Configure(next.busConfig())
	for _, l := range next.links {
		if !slices.Contains(old.links, l) {
			l.Attach()
		}
	}
	if g.running != nil {
		next.start()
		if old.mcp != next.mcp {
			g.running.group.Go(old.mcp.retire)
		}
	}
	return nil
}

// Edit changes the file and the settings in force, or neither.
func (g *Gateway) Edit(changes ...config.Change) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	return editFile(g.dir, changes, g.apply)
}

// Edit changes the settings through the process that serves a data directory, whose
// variables are those that count, or else in the file. It reports whether they are in force.
func Edit(ctx context.Context, dir string, changes ...config.Change) (inForce bool, _ error) {
	if err := control.NewClient(dir).Edit(ctx, changes); !errors.Is(err, control.ErrNotRunning) {
		return err == nil, err
	}
	return false, editFile(dir, changes, func(c config.Config, save func() error) error {
		if err := Check(c); err != nil {
			return err
		}
		return save()
	})
}

// editFile hands accept the changed settings, and keeps other commands and nodes from changing the file until it has saved them.
func editFile(dir string, changes []config.Change, accept func(c config.Config, save func() error) error) error {
	lock, err := await.Lock(context.Background(), filepath.Join(control.RunFolder(dir), "config.lock"), editPatience)
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("another process is changing the settings, and has not finished")
	} else if err != nil {
		return err
	}
	defer lock.Close()
	written, resolved, err := config.Changed(dir, changes...)
	if err != nil {
		return err
	}
	return accept(resolved, func() error { return config.Write(dir, written) })
}

// watch applies the file whenever it has changed, until ctx ends.
func (g *Gateway) watch(ctx context.Context) {
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	var last os.FileInfo
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		// Some editors move the file aside while they save it, so its absence is no edit.
		file, err := os.Stat(config.Path(g.dir))
		if err != nil || last != nil && os.SameFile(file, last) && file.ModTime().Equal(last.ModTime()) && file.Size() == last.Size() {
			continue
		}
		last = file
		if err := g.reload(); err != nil {
			g.log.Warn("the edited settings are refused, and the old ones stay in force", "error", err)
			g.rejected.Store(&err)
		} else {
			g.rejected.Store(nil)
		}
	}
}

func (g *Gateway) reload() error {
	g.changing.Lock()
	defer g.changing.Unlock()
	c, err := config.Load(g.dir)
	if err != nil || c.Equal(g.now().config) {
		return err
	}
	if err := g.apply(c, func() error { return nil }); err != nil {
		return fmt.Errorf("%s: %w", config.Path(g.dir), err)
	}
	g.log.Info("the edited settings are in force")
	return nil
}

// services are the long-lived parts of a running gateway. The failure of one ends all.
type services struct {
	group *errgroup.Group
	ctx   context.Context
}

// A service is one that can be stopped by itself.
type service struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// start runs a service, unless it has been started.
func (s *service) start(among *services, run func(context.Context) error) {
	if s.done != nil {
		return
	}
	ctx, cancel := context.WithCancel(among.ctx)
	s.cancel, s.done = cancel, make(chan struct{})
	among.group.Go(func() error {
		defer close(s.done)
		return run(ctx)
	})
}

// stop returns once the service has.
func (s *service) stop() {
	if s.done != nil {
		s.cancel()
		<-s.done
	}
}
