package store

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// restoreNotes is the channel of the notes that say when a database was restored, and to what time.
const restoreNotes = "restore"

// Rights are what a database says of who may do what, and of who has had their data erased.
type Rights struct {
	Tokens   []Token
	People   []Person
	Account  *Account
	Erasures []Erasure

	links    []link
	born     []string
	restores []restore // the earliest first
}

// An Erasure is a person's request for one, and where they made it.
type Erasure struct {
	Requester                PersonID
	CreatedAt                Instant
	Channel, Address, Thread string
}

type link struct {
	Person PersonID
	Circle string
}

type restore struct{ At, BackTo Instant }

// RightsIn reads those of the SQLite database in dir. It tries any format, as going back to an older release is a restore.
func RightsIn(dir string) (rights Rights, _ error) {
	err := onFile(filepath.Join(dir, FileName), func(pool *sql.DB) error {
		db, err := wrap(pool)
		if err != nil {
			return err
		}
		r := Reader{db}
		var errs [7]error
		rights.Tokens, errs[0] = r.Tokens()
		rights.People, errs[1] = r.People()
		rights.Account, errs[2] = r.Account()
		rights.Erasures, errs[3] = rows[Erasure](r, `SELECT requester, tasks.created_at, channel, address, thread FROM tasks
			JOIN conversations c ON c.id = conversation_id JOIN chats ON chats.id = chat_id WHERE kind = ? ORDER BY tasks.id`, TaskErase)
		rights.links, errs[4] = rows[link](r, `SELECT person, circle FROM links`)
		rights.born, errs[5] = rows[string](r, `SELECT CAST(tstamp AS TEXT) FROM goose_db_version ORDER BY id LIMIT 1`)
		rights.restores, errs[6] = rows[restore](r, `SELECT CAST(key AS BIGINT) AS at, CAST(value AS BIGINT) AS back_to FROM notes WHERE channel = ? ORDER BY 1`, restoreNotes)
		return errors.Join(errs[:]...)
	})
	return rights, err
}

// NoteRestore records that the database has been taken back to a time, for [Rights.DescendFrom].
func (tx *Tx) NoteRestore(to time.Time) error {
	return tx.SetNotes(restoreNotes, map[string]string{fmt.Sprint(int64(tx.Now)): strconv.FormatInt(to.UnixMilli(), 10)})
}

// DescendFrom reports whether their database went on from that of a backup, so that whatever it lacks of the backup's was
// withdrawn. It is false of another installation, and of one that has since been taken back to before the backup.
func (r Rights) DescendFrom(backup Rights, taken time.Time) bool {
	shared := len(backup.restores)
	return slices.Equal(r.born, backup.born) && len(r.restores) >= shared && slices.Equal(r.restores[:shared], backup.restores) &&
		!slices.ContainsFunc(r.restores[shared:], func(since restore) bool { return since.BackTo < Instant(taken.UnixMilli()) })
}

// Unlinked returns the accounts that were linked in a backup, and are no longer linked to the same ones.
func (r Rights) Unlinked(backup Rights) (parted []PersonID) {
	circles, became := map[PersonID]string{}, map[string][]string{}
	for _, l := range r.links {
		circles[l.Person] = l.Circle
	}
	for _, l := range backup.links {
		if now := circles[l.Person]; now != "" && !slices.Contains(became[l.Circle], now) {
			became[l.Circle] = append(became[l.Circle], now)
		}
	}
	for _, l := range backup.links {
		if circles[l.Person] == "" || len(became[l.Circle]) > 1 {
			parted = append(parted, l.Person)
		}
	}
	return parted
}
