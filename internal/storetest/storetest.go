// Package storetest opens the stores of other packages' tests.
package storetest

import (
	"log/slog"
	"os"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/store"
)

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
		s, err = store.OpenPostgres(t.Context(), postgres.Database(t), log)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}
