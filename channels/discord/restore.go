package discord

import (
	"strings"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

// SkipMissed has the next run fetch nothing from before now. It is for a notebook
// from a backup, whose cursor lies before messages that have been answered.
func SkipMissed(book channels.Notebook) error {
	notes, err := book.Notes("")
	if err != nil {
		return err
	}
	for key := range notes {
		if strings.HasSuffix(key, "/"+cursorKey) {
			notes[key] = ""
		} else if strings.HasSuffix(key, "/"+ledgerKey) {
			notes[key] = wire.JSON(ledger{Began: idAt(time.Now())})
		}
	}
	return book.Note(notes)
}
