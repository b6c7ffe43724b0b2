package store

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	postgresName   = "the PostgreSQL database"
	oldestPostgres = 14
)

//go:embed postgres.sql
var postgresPrelude string

// migratePostgres holds the write lock, so nodes that start together migrate once, and those that run wait.
func migratePostgres(ctx context.Context, config *pgxpool.Config) error {
	db := stdlib.OpenDB(*config.ConnConfig)
	defer db.Close() // which frees the lock
	db.SetMaxOpenConns(1)
	var version int
	var encoding string
	err := db.QueryRowContext(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding')`).Scan(&version, &encoding)
	switch {
	case err != nil:
		return outage{err}
	case version < oldestPostgres:
		return fmt.Errorf("the server is PostgreSQL %d, and Clawgate needs %d or later", version, oldestPostgres)
	case encoding != "UTF8":
		return errors.New(postgresName + " has the encoding " + encoding + ": create one with ENCODING 'UTF8'")
	}
	// Should this node freeze, the server ends its session.
	if _, err := db.ExecContext(ctx, fmt.Sprintf(`SET idle_session_timeout = %d; SELECT pg_advisory_lock(%s)`, 2*stallLimit.Milliseconds(), writeLock)); err != nil {
		return outage{err}
	}
	provider, behind, err := checkPostgresVersion(db)
	if err != nil {
		return err
	}
	if behind {
		if _, err := provider.Up(ctx); err != nil {
			return fmt.Errorf("upgrade %s: %w", postgresName, err)
		}
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	defer pool.Close()
	river, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = river.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return fmt.Errorf("upgrade River's tables in %s: %w", postgresName, err)
	}
	return nil
}

// checkPostgresVersion is [checkVersion] with the migrations respelled.
func checkPostgresVersion(db *sql.DB) (_ *goose.Provider, behind bool, _ error) {
	names, _ := fs.Glob(migrations, "migrations/*.sql") // the pattern is sound
	var all []*goose.Migration
	for _, name := range names {
		version, err := goose.NumericComponent(name)
		if err != nil {
			return nil, false, err
		}
		all = append(all, goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			script, err := migrations.ReadFile(name)
			if err == nil && version == 1 {
				_, err = tx.ExecContext(ctx, postgresPrelude)
			}
			if err == nil {
				_, err = tx.ExecContext(ctx, schemaSpelling().apply(string(script)))
			}
			return err
		}}, nil))
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, nil, goose.WithDisableGlobalRegistry(true), goose.WithGoMigrations(all...))
	if err != nil {
		return nil, false, err
	}
	behind, err = isBehind(provider, postgresName)
	return provider, behind, err
}
