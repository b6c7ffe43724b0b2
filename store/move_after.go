package store

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/clawgate/clawgate/internal/atomicfile"
)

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
