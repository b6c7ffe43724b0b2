package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

// A link reaches whichever process serves the data directory: a gateway,
// another terminal, or else this one.
type link struct {
	dir    string
	debug  bool
	client *control.Client

	guest bool         // of another terminal
	stop  func() error // nil unless this process serves
}

func (l *link) open(ctx context.Context) error {
	_, err := backoff.Retry(ctx, func() (none struct{}, _ error) {
		status, err := l.client.Status(ctx)
		l.guest = err == nil && status.PID == 0
		if errors.Is(err, control.ErrNotRunning) {
			l.stop, err = serveTerminal(context.WithoutCancel(ctx), l.dir, l.debug)
		}
		if errors.Is(err, store.ErrInUse) || errors.Is(err, control.ErrCutOff) {
			return none, err
		}
		return none, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(gateway.Handover))
	return err
}

// say is [control.Client.Say], but goes on when the terminal that served it has left.
// It never takes the place of a gateway, which could then not restart.
func (l *link) say(ctx context.Context, in control.Input, show func(control.Frame)) error {
	in.Key = rand.Text()
	for {
		err := l.client.Say(ctx, in, show)
		if gone := errors.Is(err, control.ErrNotRunning) || errors.Is(err, control.ErrCutOff); !gone || !l.guest {
			return err
		}
		if err := l.open(ctx); err != nil {
			return err
		}
	}
}

func (l *link) close() error {
	if l.stop == nil {
		return nil
	}
	return l.stop()
}

// serveTerminal runs a gateway inside this process, so that the chat has one way to work.
func serveTerminal(ctx context.Context, dir string, debug bool) (stop func() error, _ error) {
	c, err := config.Load(dir)
	if err == nil {
		c, err = askForMissing(ctx, dir, c, false)
	}
	if err != nil {
		return nil, err
	}
	level := slog.LevelError
	if debug {
		level = slog.LevelDebug
	}
	ctx, cancel := context.WithCancel(ctx)
	listening, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- gateway.Serve(ctx, dir, c, gateway.TerminalOnly, startLog(os.Stderr, c, level, false), func(control.Status) { close(listening) })
	}()
	select {
	case <-listening:
		return func() error { cancel(); return <-ended }, nil
	case err := <-ended:
		cancel()
		return nil, err
	}
}
