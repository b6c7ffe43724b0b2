package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/store"
)

// SettlePostgres does for a database that pg_restore has brought back what [Restore] does for SQLite's.
func SettlePostgres(ctx context.Context, dir string) (done Restored, _ error) {
	database, err := config.DatabaseOf(dir)
	if err != nil || database.URL == "" {
		return done, cmp.Or(err, errors.New("database.url is not set, and for SQLite `clawgate restore` has done this"))
	}
	err = store.ViewPostgres(database.URL, func(r store.Reader) error { // which, unlike opening it, leaves an empty one so
		nodes, err := r.Nodes()
		if len(nodes) > 0 {
			return fmt.Errorf("the node %s is running, so nothing has been changed: stop them all first", nodes[0].Name)
		}
		if err == nil {
			done.Taken, err = r.LastWritten()
		}
		return err
	})
	if err != nil || done.Taken.IsZero() {
		return done, cmp.Or(err, errors.New("the database is empty: pg_restore comes first"))
	}
	s, err := store.OpenPostgres(ctx, database.URL, slog.New(slog.DiscardHandler))
	if err != nil {
		return done, err
	}
	done.Database = true
	done.Doubts, err = settle(s, done.Taken, func(string) string { return dir })
	return done, errors.Join(err, s.Close())
}
