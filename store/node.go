package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// SilenceLimit is how long PostgreSQL keeps the [Seat] of a node that it does not hear from.
const SilenceLimit = 10 * time.Second

// The classes of advisory locks, and the channel of notifications.
const (
	seatLocks    = 0x636c6101
	accountLocks = 0x636c6102
	newsChannel  = "clawgate"
)

// A NodeID names one process among those that share a database. Zero is the only process on SQLite.
type NodeID int32

// A Node is one that has a [Seat].
type Node struct {
	ID   NodeID `json:"id"`
	Name string `json:"name"`
	// Version is that of its program.
	Version string `json:"version"`
	// Since is when it took its seat.
	Since   time.Time `json:"since"`
	Running int       `json:"running"`
	// Holds lists those of the names given to [Reader.Nodes] that it holds.
	Holds []string `json:"holds,omitempty"`
}

// locksOf selects this database's granted advisory locks of a class, each as its id and its session's pid.
func locksOf(class int) string {
	return fmt.Sprintf(`SELECT CAST(objid AS BIGINT) AS id, pid FROM pg_locks WHERE locktype = 'advisory' AND classid = %d AND objsubid = 2 AND granted
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, class)
}

// lockKey is the SQL for the key of a lock on the name in $1.
const lockKey = `hashtext($1) & 2147483647`

// Nodes returns the nodes, oldest first. On SQLite there are none.
func (r Reader) Nodes(names ...string) ([]Node, error) {
	if !r.Shared() {
		return nil, nil
	}
	found, err := rows[struct {
		ID           NodeID
		Label, Holds string
		Since        Instant
		Running      int
	}](r, `SELECT seat.id, application_name AS label, CAST(extract(epoch FROM backend_start) * 1000 AS BIGINT) AS since,
		(SELECT count(*) FROM tasks WHERE position = 0 AND state = 'running' AND node = seat.id) AS running,
		(SELECT coalesce(CAST(json_agg(name ORDER BY name) AS TEXT), '[]') FROM unnest(CAST(? AS TEXT[])) AS name, (`+locksOf(accountLocks)+`) AS held
			WHERE held.pid = seat.pid AND held.id = `+strings.Replace(lockKey, "$1", "name", 1)+`) AS holds
		FROM (`+locksOf(seatLocks)+`) AS seat JOIN pg_stat_activity USING (pid) ORDER BY backend_start`, list(names))
	nodes := make([]Node, len(found))
	for i, row := range found {
		nodes[i] = Node{ID: row.ID, Since: row.Since.Time(), Running: row.Running}
		nodes[i].Name, nodes[i].Version, _ = strings.Cut(strings.TrimPrefix(row.Label, applicationName+" "), " ")
		err = cmp.Or(err, json.Unmarshal([]byte(row.Holds), &nodes[i].Holds))
	}
	return nodes, err
}

// Leases returns the lease of each task that a node is running.
func (r Reader) Leases(node NodeID) (map[TaskID]int, error) {
	tasks, err := rows[Task](r, `SELECT id, lease FROM tasks WHERE position = 0 AND state = 'running' AND node = ?`, node)
	leases := make(map[TaskID]int, len(tasks))
	for _, t := range tasks {
		leases[t.ID] = t.Lease
	}
	return leases, err
}

// RecoverTasksOf queues the tasks that a node was running, counting the crash, unless it has a seat.
func (tx *Tx) RecoverTasksOf(node NodeID) error {
	return tx.exec(`UPDATE tasks SET state = 'queued', crashes = crashes + 1 WHERE position = 0 AND state = 'running' AND node = ?
		AND node NOT IN (SELECT id FROM (`+locksOf(seatLocks)+`) AS seats)`, node)
}

// alertNodes has every node read again what it keeps in memory, once the transaction is stored.
func (tx *Tx) alertNodes() {
	if tx.Shared() {
		tx.count("alerts", 1)
		tx.closing.Queue(`SELECT pg_notify($1, '')`, newsChannel)
	}
}

// Alerts counts the stored changes to what nodes keep in memory. The database must be [Reader.Shared].
func (tx *Tx) Alerts() (int64, error) {
	count, err := rows[int64](tx.Reader, `SELECT coalesce(max(value), 0) FROM counters WHERE name = 'alerts'`)
	if err != nil {
		return 0, err
	}
	return count[0], nil
}

// A Seat is a node's place among those that share a database: a session with an advisory lock. PostgreSQL
// ends it, and frees all that it holds, when the node dies or has been silent for [SilenceLimit].
// After any error the seat is to be given up. It is safe for concurrent use.
type Seat struct {
	node   Node
	config *pgxpool.Config
	// listener is a session of its own, since one that is sending to a frozen node does not time out.
	listener *pgx.Conn

	mu      sync.Mutex
	session *pgx.Conn
}

// TakeSeat returns a seat whose connections all close when ctx ends, so that no call hangs beyond that.
func (s *Store) TakeSeat(ctx context.Context, node Node) (_ *Seat, err error) {
	seat := &Seat{node: node, config: s.postgres.Copy()}
	dial := seat.config.ConnConfig.DialFunc
	seat.config.ConnConfig.DialFunc = func(dialing context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(dialing, network, address)
		if err != nil {
			return nil, err
		}
		return boundConn{conn, context.AfterFunc(ctx, func() { conn.Close() })}, nil
	}
	limit := fmt.Sprint(SilenceLimit.Milliseconds())
	// Nothing that a seat commits has to outlast a crash of the server.
	maps.Copy(seat.config.ConnConfig.RuntimeParams, map[string]string{"synchronous_commit": "off", "tcp_user_timeout": limit, "jit": "off"})
	if seat.listener, err = pgx.ConnectConfig(ctx, seat.config.ConnConfig); err != nil {
		return nil, outage{err}
	}
	config := seat.config.ConnConfig.Copy()
	maps.Copy(config.RuntimeParams, map[string]string{"idle_session_timeout": limit, "application_name": applicationName + " " + node.Name + " " + node.Version})
	if seat.session, err = pgx.ConnectConfig(ctx, config); err != nil {
		return nil, outage{err}
	}
	if _, err = seat.listener.Exec(ctx, `LISTEN `+newsChannel); err == nil {
		// The node has given up any earlier seat, though the server may not know that yet.
		_, err = seat.session.Exec(ctx, fmt.Sprintf(`SELECT pg_terminate_backend(pid) FROM (%s) AS seats WHERE id = %d; SELECT pg_advisory_lock(%d, %[2]d)`,
			locksOf(seatLocks), node.ID, seatLocks))
	}
	if err != nil {
		return nil, outage{err}
	}
	return seat, nil
}

// A boundConn is closed when a context ends, if not before.
type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}

func (s *Seat) query(query string, args []any, into ...any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.session.QueryRow(context.Background(), query, args...).Scan(into...); err != nil {
		return outage{err}
	}
	return nil
}

// Look returns the nodes that have a seat, and those that have none but a running task.
func (s *Seat) Look() (seated, absent []NodeID, err error) {
	err = s.query(`WITH seats AS (`+locksOf(seatLocks)+`) SELECT ARRAY(SELECT id FROM seats),
		ARRAY(SELECT node FROM tasks WHERE position = 0 AND state = 'running' EXCEPT SELECT id FROM seats)`, nil, &seated, &absent)
	return seated, absent, err
}

// Hold takes a name for this seat alone, unless another holds it.
func (s *Seat) Hold(name string) (held bool, err error) {
	err = s.query(fmt.Sprintf(`SELECT pg_try_advisory_lock(%d, %s)`, accountLocks, lockKey), []any{name}, &held)
	return held, err
}

// Release undoes one [Seat.Hold].
func (s *Seat) Release(name string) error {
	return s.query(fmt.Sprintf(`SELECT pg_advisory_unlock(%d, %s)`, accountLocks, lockKey), []any{name}, nil)
}
