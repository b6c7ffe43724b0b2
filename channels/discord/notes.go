package discord

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/clawgate/clawgate/channels"
)

// The keys of the notes.
const (
	cursorKey = "cursor"
	ledgerKey = "ledger"
	directKey = "direct/" // then a user's id; the value is the id of their direct chat
)

// A cursor is a place in what Discord sends. All before a stored cursor has been dealt with.
type cursor struct {
	// Mark is a message id, from which history is searched if the session is lost.
	Mark uint64 `json:"mark"`
	session
}

// A session is what a resume needs. The zero session cannot be resumed.
type session struct {
	ID  string `json:"session,omitempty"`
	Seq int64  `json:"seq,omitempty"`
	URL string `json:"url,omitempty"`
}

// A ledger is written before each Identify, and so describes the latest session.
type ledger struct {
	// Began is the id of the moment of the first run. Nothing earlier is ever fetched.
	Began uint64 `json:"began"`
	// Setup stands for the settings without which the session is of no use.
	Setup string `json:"setup"`
	// Repaid is when the identify budget will be whole again.
	Repaid time.Time `json:"repaid"`
}

func (l ledger) debt() time.Duration { return max(time.Until(l.Repaid), 0) }

// notes are one bot's part of the notebook, so that another bot's token starts afresh.
type notes struct {
	book   channels.Notebook
	prefix string
}

// all returns the notes whose keys begin with key, by the rest of their keys.
func (n notes) all(key string) (map[string]string, error) {
	found, err := n.book.Notes(n.prefix + key)
	if err != nil {
		return nil, storageFault(err)
	}
	trimmed := make(map[string]string, len(found))
	for full, value := range found {
		trimmed[strings.TrimPrefix(full, n.prefix+key)] = value
	}
	return trimmed, nil
}

// load leaves value alone if there is no such note.
func (n notes) load(key string, value any) error {
	found, err := n.all(key)
	if note := found[""]; note != "" {
		return storageFault(json.Unmarshal([]byte(note), value))
	}
	return err
}

// save stores pairs of key and value in one commit.
func (n notes) save(pairs ...string) error {
	batch := map[string]string{}
	for i := 0; i+1 < len(pairs); i += 2 {
		batch[n.prefix+pairs[i]] = pairs[i+1]
	}
	return storageFault(n.book.Note(batch))
}

func storageFault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot store what Discord delivers; check the database and its disk: %w", err)
}
