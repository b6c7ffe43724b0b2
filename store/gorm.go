package store

import (
	"context"
	"errors"

	dialect "gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

func gormConfig() *gorm.Config {
	return &gorm.Config{
		SkipDefaultTransaction: true,
		DisableAutomaticPing:   true,
		Logger:                 logger.Discard, // errors are returned, and statements hold people's messages
	}
}

// wrap returns gorm's handle on SQLite, which prepares each statement once.
func wrap(conn gorm.ConnPool) (*gorm.DB, error) {
	config := gormConfig()
	config.PrepareStmt = true
	return gorm.Open(dialect.New(dialect.Config{Conn: conn}), config)
}

// rewrap is wrap for another connection, which shares what db has worked out about the rows' types.
func rewrap(db *gorm.DB, conn gorm.ConnPool) *gorm.DB {
	other := db.Session(&gorm.Session{NewDB: true, Context: context.Background()}) // a context gets it a statement of its own
	other.ConnPool = gorm.NewPreparedStmtDB(conn, 0, 0)
	other.Statement.ConnPool = other.ConnPool
	return other
}

// WarmUp has gorm work out the types of a turn's rows, which would otherwise hold up the first. It may run beside any other call.
func (s *Store) WarmUp() {
	for _, row := range []any{&Task{}, &Conversation{}, &withChat[Conversation]{}, &Chat{}, &Step{}, &Outbound{}, &withChat[Outbound]{}} {
		_ = (&gorm.Statement{DB: s.db}).Parse(row) // its first use gives the error
	}
}

// closeStatements lets go of the file, which SQLite holds open for as long as any statement is prepared.
func closeStatements(db *gorm.DB) (err error) {
	prepared := db.ConnPool.(*gorm.PreparedStmtDB).Stmts
	for _, query := range prepared.Keys() {
		if statement, ok := prepared.Get(query); ok {
			err = errors.Join(err, statement.Close())
		}
	}
	return err
}
