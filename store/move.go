package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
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
