package gateway

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/store"
)

// Handover is how long another process may hold the data directory without answering, as it starts or stops.
const Handover = 5 * time.Second

// Access returns the part of the bus's settings that says who may do what.
func Access(c config.Config) bus.Config {
	b := bus.Config{Members: map[string][]string{}, Language: c.Language}
	for _, on := range c.Channels.On() {
		for _, id := range on.Access.Admins {
			if admin := bus.PersonID(on.Name + ":" + string(id)); !slices.Contains(b.Admins, admin) {
				b.Admins = append(b.Admins, admin)
			}
		}
		b.Members[on.Name] = make([]string, len(on.Access.AllowFrom))
		for i, id := range on.Access.AllowFrom {
			b.Members[on.Name][i] = string(id)
		}
	}
	if cameras := c.Channels.MaixCam; cameras != nil {
		channel, chat, _ := strings.Cut(cameras.Owner, ":")
		b.Devices = map[string]bus.Place{config.Cameras: {Channel: channel, Chat: chat}}
	}
	return b
}

// People lists them, as the process that serves a data directory has them, or else as its file and its store do.
func People(ctx context.Context, dir string) ([]bus.Person, error) {
	if people, err := control.NewClient(dir).People(ctx); !errors.Is(err, control.ErrNotRunning) {
		return people, err
	}
	c, err := loadLeniently(dir)
	if err != nil {
		return nil, err
	}
	return peopleIn(dir, c)
}

func peopleIn(dir string, c config.Config) ([]bus.Person, error) {
	people := Access(c).Listed()
	err := View(dir, func(r store.Reader) (err error) {
		people, err = bus.ListPeople(r, Access(c))
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return people, nil
	}
	return people, err
}

// loadLeniently makes do with settings that cannot be resolved, as when only the gateway's service has their variables.
func loadLeniently(dir string) (config.Config, error) {
	if c, err := config.Load(dir); err == nil {
		return c, nil
	}
	return config.Read(dir)
}

// ChangePerson applies a change through the process that serves a data directory, or else to its store.
func ChangePerson(ctx context.Context, dir string, change control.PersonChange) (bus.Outcome, error) {
	return onBus(ctx, dir, func(c *control.Client) (bus.Outcome, error) { return c.ChangePerson(ctx, change) }, change.Apply)
}

// NewPairingCode makes one in the same way.
func NewPairingCode(ctx context.Context, dir string) (string, error) {
	return onBus(ctx, dir, func(c *control.Client) (string, error) { return c.NewPairingCode(ctx) }, (*bus.Bus).NewPairingCode)
}

// ChangeToken applies a change in the same way.
func ChangeToken(ctx context.Context, dir string, change control.TokenChange) (secret string, _ error) {
	return onBus(ctx, dir, func(c *control.Client) (string, error) { return c.ChangeToken(ctx, change) }, change.Apply)
}

// onBus asks the process that serves a data directory, or else acts on a bus
// of its own. It waits out a process that holds the directory and does not answer yet.
func onBus[T any](ctx context.Context, dir string, ask func(*control.Client) (T, error), act func(*bus.Bus) (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		result, err := ask(control.NewClient(dir))
		if errors.Is(err, control.ErrNotRunning) {
			result, err = onOwnBus(ctx, dir, act)
		}
		if errors.Is(err, store.ErrInUse) {
			return result, err
		}
		return result, backoff.Permanent(err)
	}, backoff.WithBackOff(&backoff.ZeroBackOff{}), backoff.WithMaxElapsedTime(Handover)) // each attempt waits for the lock
}

func onOwnBus[T any](ctx context.Context, dir string, act func(*bus.Bus) (T, error)) (none T, _ error) {
	log := slog.New(slog.DiscardHandler)
	s, err := Open(ctx, dir, log)
	if err != nil {
		return none, err
	}
	defer s.Close()
	c, _ := loadLeniently(dir) // a mistake in the file must not keep a token or a stored role in force
	b := bus.New(s, Access(c), log)
	if err := b.LoadAccess(); err != nil {
		return none, err
	}
	return act(b)
}
