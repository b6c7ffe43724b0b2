package gateway

import (
	"context"
	"errors"
	"log/slog"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/store"
)

// ChangeToken applies a change through the process that serves a data directory, or else to its store.
func ChangeToken(ctx context.Context, dir string, change control.TokenChange) (secret string, err error) {
	if secret, err = control.NewClient(dir).ChangeToken(ctx, change); !errors.Is(err, control.ErrNotRunning) {
		return secret, err
	}
	log := slog.New(slog.DiscardHandler)
	s, err := store.Open(dir, log)
	if err != nil {
		return "", err
	}
	defer s.Close()
	c, _ := config.Load(dir) // only for the language: a mistake in the file must not keep a token in force
	return change.Apply(bus.New(s, bus.Config{Language: c.Language}, log))
}
