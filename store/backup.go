package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/clawgate/clawgate/internal/atomicfile"
)

const (
	// BackupFolder holds, in the data directory, what an upgrade, a move or a restore has set aside.
	BackupFolder = "backups"
	// UnfinishedRestore is a file in the data directory while a restore changes that. It says what to do.
	UnfinishedRestore = "restore-unfinished.txt"

	upgradeCopyName = "format-%d.db"
	movedCopyName   = "before-move.db"
	// These bound the copies that upgrades and a move leave, which hold what people have since erased.
	upgradeCopiesKept = 3
	upgradeCopyLife   = 30 * 24 * time.Hour
)

// Snapshot copies the SQLite database in dir, as it is at one instant, to a new private file. A gateway
// may go on writing meanwhile. If there is no database, the error is [fs.ErrNotExist].
func Snapshot(dir, to string) error {
	return onFile(filepath.Join(dir, FileName), func(db *sql.DB) error { return snapshot(db, to) })
}

func snapshot(db *sql.DB, to string) error {
	to, err := filepath.Abs(to) // or else SQLite might take it for a URI
	if err != nil {
		return err
	}
	// SQLite would create the file readable by all. It accepts an empty one.
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, atomicfile.Private)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := db.Exec(`VACUUM INTO ?`, to); err != nil {
		return fmt.Errorf("copy the database to %s: %w", to, err)
	}
	return file.Sync()
}

// CheckFile reads all of the SQLite database in dir, and returns an error unless it is sound and is Clawgate's.
func CheckFile(dir string) error {
	return onFile(filepath.Join(dir, FileName), func(db *sql.DB) error {
		var verdict string
		if err := db.QueryRow(`PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
			return err
		}
		if verdict != "ok" {
			return errors.New(verdict)
		}
		return db.QueryRow(`SELECT count(*) FROM chats`).Scan(new(int))
	})
}

// onFile connects to a database of any format, without upgrading it.
func onFile(path string, use func(*sql.DB) error) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	s := &Store{}
	defer s.Close()
	db, err := s.connect(path, 1)
	if err != nil {
		return err
	}
	return use(db)
}

// Hold keeps every gateway out of a data directory until the result is closed. It fails with [ErrInUse] if one is there.
func Hold(dir string) (io.Closer, error) {
	s := &Store{}
	return s, s.lock(dir)
}

// CheckWhole refuses a data directory in which a restore was cut off.
func CheckWhole(dir string) error {
	advice, err := os.ReadFile(filepath.Join(dir, UnfinishedRestore))
	if err != nil {
		return nil // opening the database reports any other fault
	}
	return fmt.Errorf("%s: %s", dir, advice)
}

// keepBeforeUpgrade copies the database at path, whose format is about to change.
func keepBeforeUpgrade(db *sql.DB, path string, provider *goose.Provider) error {
	format, err := provider.GetDBVersion(context.Background())
	if err != nil || format == 0 { // or it is new
		return err
	}
	folder, err := atomicfile.OpenFolder(filepath.Join(filepath.Dir(path), BackupFolder))
	if err != nil {
		return err
	}
	defer folder.Close()
	const draft = ".draft"
	_ = folder.Remove(draft)                    // of a process that died here
	defer func() { _ = folder.Remove(draft) }() // unless it has been renamed
	if err := snapshot(db, filepath.Join(folder.Name(), draft)); err != nil {
		return err
	}
	if err := folder.Rename(draft, fmt.Sprintf(upgradeCopyName, format)); err != nil {
		return err
	}
	return errors.Join(atomicfile.SyncFolder(folder, "."), pruneUpgradeCopies(filepath.Dir(path)))
}

// pruneUpgradeCopies removes the copies that upgrades and a move have left in a data directory, but for the latest few.
func pruneUpgradeCopies(dir string) error {
	folder := filepath.Join(dir, BackupFolder)
	entries, err := os.ReadDir(folder)
	if dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var copies []fs.FileInfo
	for _, entry := range entries {
		var format int
		_, _ = fmt.Sscanf(entry.Name(), upgradeCopyName, &format) // the comparison tells
		if info, err := entry.Info(); err == nil && (entry.Name() == fmt.Sprintf(upgradeCopyName, format) || entry.Name() == movedCopyName) {
			copies = append(copies, info)
		}
	}
	slices.SortFunc(copies, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range copies {
		if i >= upgradeCopiesKept || time.Since(info.ModTime()) > upgradeCopyLife {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, info.Name()))) // another node may have been quicker
		}
	}
	return err
}
