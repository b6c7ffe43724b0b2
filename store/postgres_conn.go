package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"maps"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	applicationName = "clawgate"
	// stallLimit is how long a node that has gone silent can keep others from writing.
	stallLimit = 5 * time.Second
	// patience is how long a call waits before it asks the server what has become of it, and then for that answer.
	patience = 3 * time.Second
)

// A connector makes the connections under gorm. They take the store's SQL and any Go
// string as they are, never hang, and mark the errors that are [ErrUnavailable].
type connector struct {
	config   *pgx.ConnConfig
	readOnly bool
}

func (connector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	config := c.config.Copy()
	maps.Copy(config.RuntimeParams, map[string]string{
		// A plan that is made while a table is small is kept as it grows.
		"enable_seqscan": "off",
		"jit":            "off",
		// Statements are as long as their job needs, and what an erasure looks up must fit a hash table.
		"statement_timeout": "0", "lock_timeout": "0", "work_mem": "32MB",
	})
	if c.readOnly {
		config.RuntimeParams["default_transaction_read_only"] = "on"
	}
	noPing := stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false })
	inner, err := stdlib.GetConnector(*config, noPing).Connect(ctx)
	if err != nil {
		return nil, outage{err}
	}
	return &postgresConn{Conn: inner.(*stdlib.Conn), connector: c}, nil
}

// An outage is a failure of PostgreSQL, or of the way to it.
type outage struct{ cause error }

func (o outage) Error() string      { return "PostgreSQL is unavailable: " + o.cause.Error() }
func (o outage) Unwrap() error      { return o.cause }
func (outage) Is(target error) bool { return target == ErrUnavailable }

type postgresConn struct {
	*stdlib.Conn
	connector
	// hung says that the connection was closed for giving no answer.
	hung atomic.Bool
}

func (c *postgresConn) pgx() *pgx.Conn { return c.Conn.Conn() }

// IsValid keeps a broken connection out of the pool.
func (c *postgresConn) IsValid() bool { return !c.pgx().IsClosed() }

// CheckNamedValue makes an argument one of the few types that SQLite is given, or an array.
func (c *postgresConn) CheckNamedValue(arg *driver.NamedValue) (err error) {
	if values, ok := arg.Value.(interface{ array() any }); ok {
		arg.Value = values.array()
		return nil
	}
	arg.Value, err = driver.DefaultParameterConverter.ConvertValue(arg.Value)
	if s, ok := arg.Value.(string); ok {
		arg.Value = escape(s)
	}
	return err
}

func (c *postgresConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (result driver.Result, err error) {
	err = c.call(func() (err error) {
		result, err = c.Conn.ExecContext(ctx, respelled(query), args)
		return err
	})
	return result, err
}

func (c *postgresConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	var found driver.Rows
	ask := func() (err error) {
		found, err = c.Conn.QueryContext(ctx, respelled(query), args)
		return err
	}
	err := c.call(ask)
	if c.readOnly && errors.Is(err, ErrUnavailable) && !c.hung.Load() {
		if !c.IsValid() {
			return nil, outage{errors.Join(err, driver.ErrBadConn)} // so database/sql tries another, and at last a new one
		}
		err = c.call(ask) // pgx has dropped a statement that a migration has outdated
	}
	if err != nil {
		return nil, err
	}
	return &postgresRows{found.(*stdlib.Rows), c}, nil
}

type postgresRows struct {
	*stdlib.Rows
	conn *postgresConn
}

func (r *postgresRows) Next(row []driver.Value) error {
	end := false
	err := r.conn.call(func() error {
		err := r.Rows.Next(row)
		if end = err == io.EOF; end { //nolint:errorlint // a wrapped one is a broken connection
			return nil
		}
		return err
	})
	if end {
		return io.EOF
	}
	for i, value := range row {
		if s, ok := value.(string); ok && mayHoldEscapes(s) {
			row[i] = unescape(s)
		}
	}
	return err
}

func (r *postgresRows) Close() error { return r.conn.call(r.Rows.Close) }

// call makes one exchange with the server. It has no deadline, since an erasure may take long and
// must still end. Instead, for as long as it lasts, the server is asked whether it is at work on it.
func (c *postgresConn) call(exchange func() error) error {
	var over atomic.Bool
	link := c.pgx().PgConn()
	socket, pid := link.Conn(), link.PID()
	watch := time.AfterFunc(patience, func() { c.watch(socket, pid, &over) })
	err := exchange()
	over.Store(true)
	watch.Stop()

	if err == nil {
		return nil
	}
	if c.hung.Load() {
		return outage{errors.New("it does not answer")}
	}
	if errors.Is(err, driver.ErrBadConn) { // database/sql would repeat the call, which only a read can bear
		return outage{errors.New("the connection is closed")}
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && passes(refusal) || link.IsClosed() {
		return outage{err}
	}
	return err
}

// passes reports whether an error is due to the server's state, and not to the statement.
func passes(e *pgconn.PgError) bool {
	switch e.Code[:2] {
	case "08", "40", "53", "57", "58": // connection, deadlock, resources, operator, system
		return true
	}
	// The server has become a standby, or another node has added a column.
	return e.Code == "25006" || e.Code == "0A000" && strings.HasPrefix(e.Routine, "RevalidateCached")
}

func (c *postgresConn) watch(socket net.Conn, pid uint32, over *atomic.Bool) {
	for !over.Load() {
		if c.atWork(pid) {
			time.Sleep(patience)
			continue
		}
		time.Sleep(patience / 10) // the answer may be on its way
		if !over.Load() {
			c.hung.Store(true)
			socket.Close()
		}
		return
	}
}

// atWork asks, on a new connection, whether a session has a statement in hand. It also ends the session of any silent node that this one
// waits for: the server's own timeout misses a client that stops half way through sending a statement, or through reading its result.
func (c *postgresConn) atWork(pid uint32) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, c.config)
	if err != nil {
		refusal, ok := errors.AsType[*pgconn.PgError](err)
		return ok && refusal.Code == "53300" // it is there, but has no connection to spare
	}
	defer conn.Close(ctx)
	_, _ = conn.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = ANY(pg_blocking_pids($1))
		AND application_name = $2 AND state <> 'idle' AND wait_event_type = 'Client' AND state_change < now() - $3::interval`,
		pid, applicationName, stallLimit) // if this fails, so does the next
	var working bool
	err = conn.QueryRow(ctx, `SELECT wait_event IS DISTINCT FROM 'ClientRead' AND wait_event IS DISTINCT FROM 'ClientWrite'
		FROM pg_stat_activity WHERE pid = $1`, pid).Scan(&working)
	return err == nil && working
}
