package feishu

import "github.com/clawgate/clawgate/channels"

// SkipMissed keeps the next run from catching up. It is for a notebook from a
// backup, whose marks lie before messages that have been answered.
func SkipMissed(book channels.Notebook) error {
	marks, err := book.Notes(chatNote)
	if err != nil {
		return err
	}
	for key := range marks {
		marks[key] = ""
	}
	return book.Note(marks)
}
