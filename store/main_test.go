package store

import (
	"flag"
	"log/slog"
	"os"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/postgres"
)

var (
	quiet      = slog.New(slog.DiscardHandler)
	onPostgres = os.Getenv("CLAWGATE_TEST_POSTGRES") != ""
)

// TestMain runs the tests on SQLite and then on PostgreSQL, or only there if CLAWGATE_TEST_POSTGRES is set. Benchmarks run once.
func TestMain(m *testing.M) {
	if m.Run() == 0 && !onPostgres && flag.Lookup("test.bench").Value.String() == "" {
		onPostgres = true
		m.Run()
	}
}

// open returns a new store, in dir if it is on SQLite.
func open(t testing.TB, dir string) *Store {
	t.Helper()
	if onPostgres {
		t.Log("on PostgreSQL")
		return openAt(t, postgres.Database(t))
	}
	return openFile(t, dir)
}

// openFile is for a test of what only SQLite does.
func openFile(t testing.TB, dir string) *Store {
	t.Helper()
	if onPostgres {
		t.Skip("only for SQLite")
	}
	return openSQLite(t, dir)
}

func openSQLite(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir, quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// forPostgres begins a test of what only PostgreSQL does.
func forPostgres(t *testing.T) {
	t.Helper()
	if !onPostgres {
		t.Skip("only for PostgreSQL")
	}
	t.Parallel()
}

func openAt(t testing.TB, url string) *Store {
	t.Helper()
	s, err := OpenPostgres(t.Context(), url, quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}
