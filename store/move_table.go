package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// A mover copies tables from SQLite to PostgreSQL, and checks each.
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
