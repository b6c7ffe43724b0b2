package store

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// ErrUnavailable marks a call that failed through no fault of its own, as on a full
// disk or while PostgreSQL is out of reach. Nothing of it was stored, and it can be tried again.
var ErrUnavailable = errors.New("the database cannot be written; check that its disk has free space")

// A Tx is one caller's share of a transaction: all of it is stored, or none.
type Tx struct {
	Reader
	// Now is the time of everything in the transaction.
	Now Instant

	committed, rolledBack []func()
	// closing goes to PostgreSQL together with the commit, so it must hold nothing that can fail by itself.
	closing pgx.Batch
	writer  *writer
}

// OnCommit runs f once the transaction is on disk. Hooks run in the order of
// their writes and before any later write of this node, so f must neither block nor write.
func (tx *Tx) OnCommit(f func()) { tx.committed = append(tx.committed, f) }

// OnRollback runs f if the transaction is not stored, under the same rules.
func (tx *Tx) OnRollback(f func()) { tx.rolledBack = append(tx.rolledBack, f) }

func (tx *Tx) exec(query string, args ...any) error { return tx.db.Exec(query, args...).Error }

// changes runs a statement and reports whether it touched a row.
func (tx *Tx) changes(query string, args ...any) (bool, error) {
	result := tx.db.Exec(query, args...)
	return result.RowsAffected > 0, result.Error
}

// Write runs change in a transaction and returns once that is on disk. If change
// fails, its own statements are undone and those of other callers stand. It may
// run on another caller's goroutine, and must return any error that tx gives it.
func (s *Store) Write(change func(*Tx) error) error { return s.writer.write(change) }

// Problem returns why writes are failing, or nil.
func (s *Store) Problem() error {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	return s.writer.problem
}

// A writer shares commits without a goroutine of its own: a caller who finds the
// connection free commits everything that is queued, so a lone write pays for no
// hand-over and a crowd pays for one sync.
type writer struct {
	db      *gorm.DB
	session session
	log     *slog.Logger
	busy    chan struct{} // holds a token while someone commits
	// standing is the last [Store.StandingVersion]. On SQLite, meter has [Store.SpentToday].
	standing atomic.Uint64
	meter    meter

	mu      sync.Mutex
	queue   []*job
	problem error
}

// A session begins and ends the transactions of the writer's connection.
type session interface {
	begin() error
	// commit stores the jobs that have not failed. An error means that it has stored nothing, unless it is [ErrInDoubt].
	commit(batch []*job) error
	rollback()
}

type sqliteSession struct{ db *gorm.DB }

func (s sqliteSession) begin() error        { return s.db.Exec("BEGIN IMMEDIATE").Error }
func (s sqliteSession) commit([]*job) error { return s.db.Exec("COMMIT").Error }
func (s sqliteSession) rollback()           { s.db.Exec("ROLLBACK") } // after some errors SQLite has rolled back already

type job struct {
	change func(*Tx) error
	tx     Tx
	err    error
	done   chan struct{}
}

func newWriter(db *gorm.DB, session session, log *slog.Logger) *writer {
	return &writer{db: db, session: session, log: log, busy: make(chan struct{}, 1)}
}

func (w *writer) write(change func(*Tx) error) error {
	own := &job{change: change, done: make(chan struct{})}
	w.mu.Lock()
	w.queue = append(w.queue, own)
	w.mu.Unlock()

	select {
	case <-own.done:
	case w.busy <- struct{}{}:
		if batch := w.takeQueue(); len(batch) > 0 { // or else an earlier caller took it
			w.settle(batch, w.commit(batch))
		}
		<-w.busy
	}
	return own.err
}

func (w *writer) takeQueue() []*job {
	w.mu.Lock()
	defer w.mu.Unlock()
	batch := w.queue
	w.queue = nil
	return batch
}

// refuseQueued fails the writes that wait behind one which an outage holds up.
func (w *writer) refuseQueued(outage error) { w.settle(w.takeQueue(), outage) }

// commit runs the batch. An error means that none of it is stored.
func (w *writer) commit(batch []*job) (err error) {
	exec := func(statement string) error { return w.db.Exec(statement).Error }
	defer func() {
		if err != nil {
			w.session.rollback()
		}
	}()
	if err := w.session.begin(); err != nil {
		return err
	}
	for _, j := range batch {
		if len(batch) == 1 {
			if j.run(w); j.err != nil {
				return j.err
			}
			break
		}
		if err := exec("SAVEPOINT job"); err != nil {
			return err
		}
		if j.run(w); j.err == nil {
			j.err = exec("RELEASE job") // PostgreSQL refuses if the job has kept an error to itself
		}
		if unavailable(j.err) {
			return j.err
		}
		if j.err != nil {
			if err := exec("ROLLBACK TO job; RELEASE job"); err != nil {
				return err
			}
		}
	}
	return w.session.commit(batch)
}

// run keeps a panic from taking other callers' writes, or the connection, with it.
func (j *job) run(w *writer) {
	defer func() {
		if cause := recover(); cause != nil {
			j.err = fmt.Errorf("panic in a transaction: %v\n%s", cause, debug.Stack())
		}
	}()
	j.tx = Tx{Reader: Reader{w.db}, Now: Now(), writer: w}
	j.err = j.change(&j.tx)
}

// settle runs the hooks of a batch and releases its callers.
func (w *writer) settle(batch []*job, err error) {
	if unavailable(err) {
		if !errors.Is(err, ErrUnavailable) {
			err = fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		w.report(err)
	} else if err == nil {
		w.report(nil)
	}
	for _, j := range batch {
		if err != nil {
			j.err = err
		}
		hooks := j.tx.committed
		if errors.Is(err, ErrInDoubt) {
			hooks = nil
		} else if j.err != nil {
			hooks = j.tx.rolledBack
		}
		for _, hook := range hooks {
			hook()
		}
		close(j.done)
	}
}

// report logs the start and the end of an outage, which every writer meets, once.
func (w *writer) report(problem error) {
	w.mu.Lock()
	before := w.problem
	w.problem = problem
	w.mu.Unlock()
	switch {
	case problem != nil && before == nil:
		w.log.Error("storage is failing; work waits and nothing is dropped", "error", problem)
	case problem == nil && before != nil:
		w.log.Info("storage works again")
	}
}

func unavailable(err error) bool {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return errors.Is(err, ErrUnavailable)
	}
	switch cause.Code() & 0xff { // the primary code
	case codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_BUSY, codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN, codes.SQLITE_NOMEM:
		return true
	}
	return false
}
