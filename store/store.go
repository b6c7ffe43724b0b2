// Package store keeps everything that must outlive the process, in SQLite or
// PostgreSQL. It is the only package that knows gorm or SQL.
//
// A write that has returned is on disk. Writes run one after another, on
// all nodes together, and those that arrive together share a commit. Reads run beside
// them and see every write that has returned. Calls are short and are never
// abandoned half way, so they take no context.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"modernc.org/sqlite"

	"github.com/clawgate/clawgate/internal/await"
)

const (
	// FileName is the database's name in the data directory.
	FileName = "clawgate.db"
	lockName = "clawgate.lock"

	// lockPatience lets a process that was just killed finish dying.
	lockPatience = time.Second
	readers      = 4
)

// ErrInUse means that another process has the data directory open for writing.
var ErrInUse = errors.New("another Clawgate is already using the data directory")

// A Store is an open database. Its own methods read; [Store.Write] changes it.
type Store struct {
	Reader
	dir      string // the data directory
	writer   *writer
	postgres *pgxpool.Config // nil on SQLite
	closers  []func() error  // in the order of opening
}

// Open creates or upgrades the database in dir, and keeps other writers out until Close.
func Open(dir string, log *slog.Logger) (_ *Store, err error) {
	s := &Store{dir: dir}
	defer s.closeOn(&err)
	if err := s.lock(dir); err != nil {
		return nil, err
	}
	if err := CheckWhole(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, FileName)
	// SQLite would create the file readable by all, and gives its journals the file's mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	file.Close()

	// fdatasync is as durable as fsync and skips the timestamps. Where the system lacks it, fsync stays.
	_, _ = sqlite.Fdatasync(true)
	// fullfsync makes macOS flush the drive's cache; other systems do so anyway.
	pool, err := s.connect(path, 1, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)",
		"foreign_keys(1)", "secure_delete(1)", "temp_store(MEMORY)", "journal_size_limit(16777216)")
	if err != nil {
		return nil, err
	}
	if err := migrate(pool, path); err != nil {
		return nil, err
	}
	// gorm would prepare each statement anew in every sql.Tx. On one pinned
	// connection, with BEGIN and COMMIT as plain statements, it prepares them once.
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	s.closers = append(s.closers, conn.Close)
	db, err := wrap(conn)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() error { return closeStatements(db) })
	s.writer = newWriter(db, sqliteSession{db}, log)
	// After a clean stop the main file holds everything, for whoever copies just that.
	s.closers = append(s.closers, func() error { return db.Exec("PRAGMA wal_checkpoint(TRUNCATE)").Error })
	if pool, err = s.connectReaders(path); err != nil {
		return nil, err
	}
	s.db = rewrap(db, pool)
	return s, nil
}

// Inspect reads the totals of the database in dir, as [View] does.
func Inspect(dir string) (totals Totals, _ error) {
	err := View(dir, func(r Reader) (err error) {
		totals, err = r.Totals()
		return err
	})
	return totals, err
}

// View reads the database in dir, whether or not a gateway has it open. If there is
// none, the error is [os.ErrNotExist]. If it has no tables yet, read is not called.
func View(dir string, read func(Reader) error) error {
	path := filepath.Join(dir, FileName)
	if _, err := os.Stat(path); err != nil {
		return err
	}
	s := &Store{}
	defer s.Close()
	pool, err := s.openReaders(path)
	if err != nil {
		return err
	}
	switch tables, err := rows[string](s.Reader, `SELECT name FROM sqlite_schema WHERE name = 'chats'`); {
	case err != nil:
		return fmt.Errorf("read %s: %w", path, err)
	case len(tables) == 0: // its first start did not get far
		return nil
	}
	if _, _, err := checkVersion(pool, path); err != nil {
		return err
	}
	return read(s.Reader)
}

// Close releases the database and the data directory.
func (s *Store) Close() error {
	var errs []error
	for len(s.closers) > 0 {
		last := len(s.closers) - 1
		errs = append(errs, s.closers[last]())
		s.closers = s.closers[:last]
	}
	return errors.Join(errs...)
}

func (s *Store) closeOn(err *error) {
	if *err != nil {
		s.Close()
	}
}

func (s *Store) lock(dir string) error {
	lock, err := await.Lock(context.Background(), filepath.Join(dir, lockName), lockPatience)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w %s: stop that `clawgate gateway` or `clawgate agent`, or set CLAWGATE_DATA_DIR to another directory", ErrInUse, dir)
	case err != nil:
		return fmt.Errorf("take the data directory: %w", err)
	}
	s.closers = append(s.closers, lock.Close)
	return nil
}

// openReaders opens a database that this store will not write.
func (s *Store) openReaders(path string) (*sql.DB, error) {
	pool, err := s.connectReaders(path)
	if err != nil {
		return nil, err
	}
	if s.db, err = wrap(pool); err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return pool, nil
}

func (s *Store) connectReaders(path string) (*sql.DB, error) {
	return s.connect(path, readers, "query_only(1)", "cache_size(-512)")
}

func (s *Store) connect(path string, connections int, pragmas ...string) (*sql.DB, error) {
	return s.connectWith(path, connections, url.Values{"_pragma": pragmas})
}

func (s *Store) connectWith(path string, connections int, options url.Values) (*sql.DB, error) {
	options.Set("_busy_timeout", "5000")
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: options.Encode(),
	}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	s.closers = append(s.closers, pool.Close)
	return pool, nil
}
