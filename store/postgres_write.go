package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// writeLock names the advisory lock that every write holds, which puts the writes of all nodes in one order. It spells "clawgate".
	writeLock = "7164208212674442341"
)

// ErrInDoubt means that the answer to a commit was lost, and that the process began to stop before
// PostgreSQL could be asked. As after a crash, the write may have been stored. None of its hooks has run.
var ErrInDoubt = errors.New("it is unknown whether the write was stored")

// withPostgres lends the transaction to f, as for River's InsertTx. It must neither end it nor call tx. The database must be [Reader.Shared].
func (tx *Tx) withPostgres(f func(context.Context, pgx.Tx) error) error {
	session := tx.writer.session.(*postgresSession)
	return session.call(func(*pgx.Conn) error { return f(context.Background(), session.handle) })
}

// count adds to one of PostgreSQL's counters, with the commit.
func (tx *Tx) count(name string, n int) {
	tx.closing.Queue(`INSERT INTO counters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value`, name, n)
}

// LastWritten returns when any node last wrote, or the zero time. The database must be [Reader.Shared].
func (r Reader) LastWritten() (time.Time, error) {
	last, err := rows[Instant](r, `SELECT CAST(extract(epoch FROM committed_at) * 1000 AS BIGINT) FROM writers ORDER BY committed_at DESC LIMIT 1`)
	if len(last) == 0 {
		return time.Time{}, err
	}
	return last[0].Time(), err
}

// A postgresSession is the writer's connection, which is made anew when it has broken.
type postgresSession struct {
	*sql.Conn // nil until the first write
	source    *sql.DB
	// handle stands for whichever transaction the connection is in.
	handle pgx.Tx

	// name and commits are the process's row in the table writers.
	name    string
	commits int64

	stopping context.Context
	// meanwhile is told of each failure to learn the fate of a commit.
	meanwhile func(error)
	// rest ends the signs of life of the open transaction.
	rest func()
}

// call gives f the connection to itself.
func (s *postgresSession) call(f func(*pgx.Conn) error) error { return callOn(s.Conn, f) }

func callOn(conn *sql.Conn, f func(*pgx.Conn) error) error {
	if conn == nil {
		return sql.ErrConnDone
	}
	return conn.Raw(func(inner any) error {
		c := inner.(*postgresConn)
		return c.call(func() error { return f(c.pgx()) })
	})
}

func (s *postgresSession) run(statements string) error {
	return s.call(func(conn *pgx.Conn) error {
		_, err := conn.Exec(context.Background(), statements)
		return err
	})
}

func (s *postgresSession) connect() (err error) {
	ctx := context.Background()
	if s.Conn, err = s.source.Conn(ctx); err != nil {
		return err
	}
	return s.call(func(conn *pgx.Conn) (err error) {
		// No transaction begins here. Whatever the server's default, a commit is to wait for the disk.
		s.handle, err = conn.BeginTx(ctx, pgx.TxOptions{
			BeginQuery: `SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'`,
		})
		return err
	})
}

func (s *postgresSession) disconnect() {
	if s.Conn != nil {
		s.Close()
		s.Conn = nil
	}
}

func (s *postgresSession) begin() error {
	const begin = `BEGIN; SELECT pg_advisory_xact_lock(` + writeLock + `)`
	if s.run(begin) != nil { // it may have broken while it was idle
		s.disconnect()
		err := s.connect()
		if err == nil {
			err = s.run(begin)
		}
		if err != nil {
			s.disconnect()
			return err
		}
	}
	s.rest = keepAlive(s.Conn)
	return nil
}

// keepAlive shows the server that a transaction's node is alive, however long it computes between two statements.
func keepAlive(conn *sql.Conn) (stop func()) {
	var mu sync.Mutex
	var beat *time.Timer
	mu.Lock()
	defer mu.Unlock()
	beat = time.AfterFunc(stallLimit/5, func() {
		mu.Lock()
		defer mu.Unlock()
		if beat == nil {
			return
		}
		_ = callOn(conn, func(c *pgx.Conn) error { // the next statement meets any failure
			if c.PgConn().IsBusy() {
				return nil
			}
			return c.Ping(context.Background())
		})
		beat.Reset(stallLimit / 5)
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		if beat != nil {
			beat.Stop()
			beat = nil
		}
	}
}

func (s *postgresSession) rollback() {
	if s.Conn == nil {
		return
	}
	s.rest()
	if s.run("ROLLBACK") != nil {
		s.disconnect()
	}
}

func (s *postgresSession) commit(batch []*job) error {
	s.rest()
	var last pgx.Batch
	for _, j := range batch {
		if j.err == nil {
			last.QueuedQueries = append(last.QueuedQueries, j.tx.closing.QueuedQueries...)
		}
	}
	s.commits++
	// A transaction that has changed nothing need not wait for the disk.
	last.Queue(`INSERT INTO writers SELECT $1, $2, now() WHERE $3 OR pg_current_xact_id_if_assigned() IS NOT NULL
		ON CONFLICT (name) DO UPDATE SET commits = excluded.commits, committed_at = excluded.committed_at`, s.name, s.commits, last.Len() > 0)
	last.Queue(`COMMIT`)
	err := s.call(func(conn *pgx.Conn) error { return conn.SendBatch(context.Background(), &last).Close() })
	if !unavailable(err) {
		return err
	}
	for {
		stopping := s.stopping.Err() != nil
		switch stored, failure := s.wasStored(); {
		case stored:
			return nil
		case failure == nil:
			return err
		case stopping || !unavailable(failure):
			return fmt.Errorf("%w: %s", ErrInDoubt, failure.Error())
		default:
			s.meanwhile(failure)
			time.Sleep(200 * time.Millisecond)
		}
	}
}

// wasStored learns the fate of the last commit. Once the lock is free, that transaction is over. pg_xact_status
// would not do: after a crash or a failover, the number of a transaction that was lost is given to another.
func (s *postgresSession) wasStored() (stored bool, _ error) {
	s.disconnect()
	if err := s.begin(); err != nil {
		return false, err
	}
	defer s.rollback()
	err := s.QueryRowContext(context.Background(), `SELECT EXISTS (SELECT 1 FROM writers WHERE name = $1 AND commits = $2)`, s.name, s.commits).Scan(&stored)
	return stored, err
}
