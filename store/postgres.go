package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
)

// postgresReaders is how many connections a node has for reading. It has one more for writing.
const postgresReaders = 8

// OpenPostgres creates or upgrades the tables, River's included, in a PostgreSQL database that other
// nodes may share. The context is to end when the process begins to stop: see [ErrInDoubt].
func OpenPostgres(ctx context.Context, url string, log *slog.Logger) (_ *Store, err error) {
	s := &Store{}
	defer s.closeOn(&err)
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if err := migratePostgres(ctx, config); err != nil {
		return nil, err
	}
	s.postgres = config
	stopping, stop := context.WithCancel(ctx)
	session := &postgresSession{stopping: stopping, name: rand.Text(), source: sql.OpenDB(connector{config: config.ConnConfig})}
	session.source.SetMaxIdleConns(0)
	db, err := wrapPostgres(session)
	if err != nil {
		stop()
		return nil, errors.Join(err, session.source.Close())
	}
	s.writer = newWriter(db, session, log)
	session.meanwhile = s.writer.refuseQueued
	s.closers = append(s.closers, func() error {
		stop()
		s.writer.busy <- struct{}{}
		defer func() { <-s.writer.busy }()
		session.disconnect()
		return session.source.Close()
	})
	_, err = s.openPostgresReaders(config.ConnConfig)
	return s, err
}

// ViewPostgres is [View] for a PostgreSQL database.
func ViewPostgres(url string, read func(Reader) error) error {
	config, err := parseURL(url)
	if err != nil {
		return err
	}
	s := &Store{}
	defer s.Close()
	pool, err := s.openPostgresReaders(config.ConnConfig)
	if err != nil {
		return err
	}
	if tables, err := rows[int](s.Reader, `SELECT 1 WHERE to_regclass('chats') IS NOT NULL`); len(tables) == 0 {
		return err
	}
	if _, _, err := checkPostgresVersion(pool); err != nil {
		return err
	}
	return read(s.Reader)
}

// Shared reports whether the database is PostgreSQL, to which other nodes may write.
func (r Reader) Shared() bool { return r.db.Name() == "postgres" }

// CheckURL reports whether url can name a PostgreSQL database. Its error holds no part of it.
func CheckURL(url string) error {
	_, err := parseURL(url)
	return err
}

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	// A password with a bare @ or / spills into the parts that errors show, and the parser's own errors quote the URL.
	if err != nil || !strings.HasPrefix(url, "postgres") || strings.Contains(config.ConnConfig.Host+config.ConnConfig.Database, "@") {
		return nil, errors.New("the database's URL cannot be used: write it as postgres://USER:PASSWORD@HOST:5432/NAME, " +
			"with any of @ : / ? # % in the password percent-encoded, and check its options and the files that they name")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	config.PingTimeout = patience
	maps.Copy(config.ConnConfig.RuntimeParams, map[string]string{
		"application_name":                    applicationName,
		"client_encoding":                     "UTF8",
		"standard_conforming_strings":         "on",
		"default_transaction_isolation":       "read committed",
		"idle_in_transaction_session_timeout": fmt.Sprint(stallLimit.Milliseconds()),
	})
	return config, nil
}

func (s *Store) openPostgresReaders(config *pgx.ConnConfig) (pool *sql.DB, err error) {
	pool = sql.OpenDB(connector{config: config, readOnly: true})
	pool.SetMaxOpenConns(postgresReaders)
	pool.SetMaxIdleConns(postgresReaders)
	s.closers = append(s.closers, pool.Close)
	s.db, err = wrapPostgres(pool)
	return pool, err
}

// wrapPostgres leaves it to pgx to prepare statements.
func wrapPostgres(conn gorm.ConnPool) (*gorm.DB, error) {
	return gorm.Open(postgres.New(postgres.Config{Conn: conn}), gormConfig())
}
