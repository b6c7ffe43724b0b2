package gateway

import (
	"context"
	"log/slog"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/store"
)

// Open opens a data directory's store, wherever its settings put that. ctx is to end when the process begins to stop.
func Open(ctx context.Context, dir string, log *slog.Logger) (*store.Store, error) {
	database, err := config.DatabaseOf(dir)
	if err != nil {
		return nil, err
	}
	return open(ctx, dir, database, log)
}

func open(ctx context.Context, dir string, database config.Database, log *slog.Logger) (*store.Store, error) {
	if database.URL == "" {
		return store.Open(dir, log)
	}
	s, err := store.OpenPostgres(ctx, database.URL, log)
	if err != nil {
		return nil, err
	}
	if err := s.Adopt(dir); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// View is [store.View] for a data directory's store, wherever its settings put that.
func View(dir string, read func(store.Reader) error) error {
	switch database, err := config.DatabaseOf(dir); {
	case err != nil:
		return err
	case database.URL != "":
		return store.ViewPostgres(database.URL, read)
	}
	return store.View(dir, read)
}
