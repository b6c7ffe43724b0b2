package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/clawgate/clawgate/internal/atomicfile"
)

// Move copies the SQLite database in dir, which no process may have open for writing, into the empty PostgreSQL
// database at a URL. It tells verified of each table once that has been read back and found equal. An error leaves
// no row in PostgreSQL, and the file is never changed. If there is none, the error is [os.ErrNotExist].
func Move(ctx context.Context, dir, to string, verified func(table string, rows int64)) error {
	config, err := parseURL(to)
	if err != nil {
		return err
	}
	s := &Store{}
	defer s.Close()
	source, err := s.openStopped(dir)
	if err != nil {
		return err
	}
	tables, err := rows[string](s.Reader, `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' AND name <> 'goose_db_version' ORDER BY name`)
	if err != nil {
		return err
	}
	if err := migratePostgres(ctx, config); err != nil {
		return err
	}
	// This is no node, to be cut off for holding the lock.
	config.ConnConfig.RuntimeParams["application_name"] += " db move"
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return outage{err}
	}
	defer conn.Close(ctx) // which undoes all, before the commit
	m := mover{s.Reader, source, conn}
	if err := m.begin(ctx, tables); err != nil {
		return err
	}
	// Foreign keys are set aside, as the tables come in any order.
	var without, with string
	err = conn.QueryRow(ctx, `SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I;', conrelid::regclass, conname), ''),
		string_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s NOT VALID;', conrelid::regclass, conname, replace(pg_get_constraintdef(oid), 'NOT VALID', '')), '')
		FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(SELECT to_regclass(quote_ident(name)) FROM unnest($1::text[]) AS name)`, tables).Scan(&without, &with)
	if err == nil {
		_, err = conn.Exec(ctx, without)
	}
	if err != nil {
		return err
	}
	for _, table := range tables {
		n, err := m.move(ctx, table)
		if err != nil {
			return fmt.Errorf("move the table %s: %w", table, err)
		}
		verified(table, n)
	}
	if _, err := conn.Exec(ctx, with); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, countTokens, allTokens, membersTokens); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, `COMMIT`); err != nil {
		return fmt.Errorf("%w: move again, which is refused only if all has arrived: %w", ErrInDoubt, err)
	}
	return nil
}

// Shelve puts the SQLite database in dir, which has been moved, with the copies that upgrades leave, and
// returns its path there. No gateway can then take up its work again, and it is deleted as they are.
func Shelve(dir string) (string, error) {
	hold, err := Hold(dir)
	if err != nil {
		return "", err
	}
	defer hold.Close()
	folder, err := atomicfile.OpenFolder(filepath.Join(dir, BackupFolder))
	if err != nil {
		return "", err
	}
	defer folder.Close()
	path, shelved := filepath.Join(dir, FileName), filepath.Join(folder.Name(), movedCopyName)
	err = onFile(path, func(db *sql.DB) error {
		_, err := db.Exec(`PRAGMA journal_mode = DELETE`) // which takes the journal into the file
		return err
	})
	if err = errors.Join(err, os.Chtimes(path, time.Time{}, time.Now())); err != nil {
		return "", err
	}
	if err := os.Rename(path, shelved); err != nil {
		return "", err
	}
	return shelved, atomicfile.SyncFolder(folder, ".")
}

// Adopt gives a PostgreSQL store its data directory, whose old copies it is to sweep. It refuses one with a SQLite database that has chats.
// With an empty store, to go on would be to start afresh among the old workspaces, with nobody admitted, and after that [Move] would be refused.
func (s *Store) Adopt(dir string) error {
	s.dir = dir
	const anyChat = `SELECT id FROM chats LIMIT 1`
	var chats []ChatID
	unread := View(dir, func(r Reader) (err error) {
		chats, err = rows[ChatID](r, anyChat)
		return err
	})
	if errors.Is(unread, os.ErrNotExist) || unread == nil && len(chats) == 0 {
		return nil
	}
	path := filepath.Join(dir, FileName)
	if chats, err := rows[ChatID](s.Reader, anyChat); err != nil {
		return err
	} else if len(chats) > 0 {
		return errors.Join(fmt.Errorf("database.url is set, but %s is still there, where no erasure reaches it: "+
			"delete it if it has been moved, or else move the file away", path), unread)
	}
	return errors.Join(fmt.Errorf("database.url names an empty database, and this installation's is still %s: "+
		"copy that with `clawgate db move`, or move the file away to start afresh", path), unread)
}

// openStopped opens the database in dir so that not even closing it writes to it, and keeps writers out.
func (s *Store) openStopped(dir string) (*sql.DB, error) {
	path := filepath.Join(dir, FileName)
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.lock(dir), CheckWhole(dir)); err != nil {
		return nil, err
	}
	pool, err := s.connectWith(path, 1, url.Values{"mode": {"ro"}})
	if err != nil {
		return nil, err
	}
	switch _, behind, err := checkVersion(pool, path); {
	case err != nil:
		return nil, err
	case behind:
		return nil, fmt.Errorf("%s is from an older release: start and stop this release's gateway on it once, and move it then", path)
	}
	s.db, err = wrap(pool)
	return pool, err
}

type mover struct {
	Reader
	from *sql.DB
	to   *pgx.Conn
}

func (m mover) begin(ctx context.Context, tables []string) error {
	_, err := m.to.Exec(ctx, `SET idle_in_transaction_session_timeout = 0; SET statement_timeout = 0; SET synchronous_commit = on;
		BEGIN; SELECT pg_advisory_xact_lock(`+writeLock+`)`)
	if err != nil {
		return err
	}
	for _, table := range tables {
		var used bool
		if err := m.to.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+quoted(table)+`)`).Scan(&used); err != nil {
			return fmt.Errorf("read the table %s: %w", table, err)
		}
		if used {
			return errors.New(postgresName + " is in use already (its table " + table + " has rows): name an empty one")
		}
	}
	return nil
}

func quoted(name string) string { return pgx.Identifier{name}.Sanitize() }

// move copies a table, checks the copy, and counts its rows.
func (m mover) move(ctx context.Context, table string) (int64, error) {
	source, err := m.from.QueryContext(ctx, `SELECT * FROM `+quoted(table))
	if err != nil {
		return 0, err
	}
	defer source.Close()
	columns, err := source.Columns()
	if err != nil {
		return 0, err
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = quoted(column)
	}
	readBack := `SELECT ` + strings.Join(names, ", ") + ` FROM ` + quoted(table)
	target, err := m.to.Prepare(ctx, "", readBack)
	if err != nil {
		return 0, err
	}

	var sent digest
	row, into := make([]any, len(columns)), make([]any, len(columns))
	for i := range row {
		into[i] = &row[i]
	}
	_, err = m.to.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !source.Next() {
			return nil, source.Err()
		}
		if err := source.Scan(into...); err != nil {
			return nil, err
		}
		sent.add(row)
		for i, value := range row {
			row[i] = forColumn(target.Fields[i].DataTypeOID, value)
		}
		return row, nil
	}))
	if err != nil {
		return 0, err
	}
	switch arrived, err := m.digestOf(ctx, readBack); {
	case err != nil:
		return 0, err
	case arrived != sent:
		return 0, fmt.Errorf("its copy differs from it (%d rows were sent, and %d read back)", sent.rows, arrived.rows)
	}
	if _, err := m.to.Exec(ctx, `ANALYZE `+quoted(table)); err != nil {
		return 0, err
	}
	return sent.rows, m.continueIDs(ctx, table)
}

// forColumn returns one of SQLite's values as a column of some type takes it.
func forColumn(oid uint32, value any) any {
	switch v := value.(type) {
	case int64:
		if oid == pgtype.BoolOID {
			return v != 0
		}
	case string:
		if oid == pgtype.ByteaOID {
			return []byte(v)
		}
		return escape(v)
	case []byte:
		if oid == pgtype.TextOID {
			return escape(string(v))
		}
		if v == nil { // an empty one, and no NULL
			return []byte{}
		}
	}
	return value
}

func (m mover) digestOf(ctx context.Context, query string) (d digest, _ error) {
	found, _ := m.to.Query(ctx, query) // Err has it
	defer found.Close()
	for found.Next() {
		row, err := found.Values()
		if err != nil {
			return d, err
		}
		for i, value := range row {
			if s, ok := value.(string); ok && mayHoldEscapes(s) {
				row[i] = unescape(s)
			}
		}
		d.add(row)
	}
	return d, found.Err()
}

// continueIDs has a table's new rows numbered after all that SQLite has given out, to deleted rows too.
func (m mover) continueIDs(ctx context.Context, table string) error {
	given, err := rows[int64](m.Reader, `SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = ?`, table)
	if err != nil {
		return err
	}
	var column string
	err = m.to.QueryRow(ctx, `SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND attidentity <> ''`, quoted(table)).Scan(&column)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = m.to.Exec(ctx, `SELECT setval(pg_get_serial_sequence($1, $2), greatest(last, 1), last > 0)
		FROM (SELECT greatest(max(`+quoted(column)+`), $3) AS last FROM `+quoted(table)+`) AS ids`, quoted(table), column, given[0])
	return err
}

// A digest stands for the content of some rows, in any order: it is the sum of their hashes.
type digest struct {
	rows int64
	sum  [sha256.Size / 8]uint64
}

func (d *digest) add(row []any) {
	hash := sha256.New()
	for _, value := range row {
		var content []byte
		switch v := value.(type) {
		case nil:
			hash.Write([]byte("null;"))
			continue
		case bool: // SQLite's are numbers
			if content = []byte("0"); v {
				content = []byte("1")
			}
		case int64:
			content = strconv.AppendInt(nil, v, 10)
		case []byte:
			content = v
		default:
			content = fmt.Append(nil, v)
		}
		hash.Write(append(strconv.AppendInt(nil, int64(len(content)), 10), ':'))
		hash.Write(content)
	}
	d.rows++
	sum := hash.Sum(nil)
	for i := range d.sum {
		d.sum[i] += binary.BigEndian.Uint64(sum[8*i:])
	}
}
