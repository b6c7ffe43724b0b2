package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// A released migration is never edited: a change of schema is a new file.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate applies the missing migrations, each in a transaction of its own.
func migrate(db *sql.DB, path string) error {
	provider, behind, err := checkVersion(db, path)
	if err != nil || !behind {
		return err
	}
	if err := keepBeforeUpgrade(db, path, provider); err != nil {
		return fmt.Errorf("back up %s before its upgrade: %w", path, err)
	}
	if _, err := provider.Up(context.Background()); err != nil {
		return fmt.Errorf("upgrade %s: %w", path, err)
	}
	_, err = db.Exec("PRAGMA wal_checkpoint") // or a start after a kill would read all that again
	return err
}

// checkVersion refuses a database that a later release has written.
func checkVersion(db *sql.DB, path string) (_ *goose.Provider, behind bool, _ error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, false, err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return nil, false, err
	}
	behind, err = isBehind(provider, path)
	return provider, behind, err
}

func isBehind(provider *goose.Provider, name string) (bool, error) {
	stored, known, err := provider.GetVersions(context.Background())
	if err != nil {
		return false, fmt.Errorf("read %s: %w", name, err)
	}
	if stored > known {
		return false, fmt.Errorf("%s was written by a newer release of Clawgate (format %d; this one reads up to %d): upgrade Clawgate", name, stored, known)
	}
	return stored < known, nil
}
