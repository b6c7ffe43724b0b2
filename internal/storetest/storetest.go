// Package storetest opens the stores of other packages' tests.
package storetest

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/store"
)

// databases holds the URL for each data directory whose store is on PostgreSQL.
var databases sync.Map

// Open returns the store of a new data directory, which the test's end closes. It is on
// SQLite or, if CLAWGATE_TEST_POSTGRES is set, in a temporary PostgreSQL database.
// Call it outside a synctest bubble, as gorm leaves a goroutine, and close it inside, as pgx has timers.
func Open(t testing.TB, dir string, log *slog.Logger) *store.Store {
	t.Helper()
	var s *store.Store
	var err error
	if os.Getenv("CLAWGATE_TEST_POSTGRES") == "" {
		s, err = store.Open(dir, log)
	} else {
		url := postgres.Database(t)
		databases.Store(dir, url)
		s, err = store.OpenPostgres(t.Context(), url, log)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// Elsewhere returns, as text, all that the store of a data directory keeps outside it: nothing, or every row in PostgreSQL.
func Elsewhere(ctx context.Context, dir string) (rows string, _ error) {
	url, ok := databases.Load(dir)
	if !ok {
		return "", nil
	}
	conn, err := pgx.Connect(ctx, url.(string))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, `SELECT schema_to_xml('public', FALSE, FALSE, '')::text`).Scan(&rows)
	return rows, err
}
