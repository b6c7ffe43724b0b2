package store

import "gorm.io/gorm/clause"

// A Board names a list of entries that is only ever added to. Its name means nothing outside its conversation.
type Board struct {
	ConversationID ConversationID
	Name           string `gorm:"column:board"`
}

// A BoardEntry is a note that one agent leaves for others.
type BoardEntry struct {
	ID int64
	Board
	Author, Type   string
	Title, Content string
	// MasterOnly keeps it from children.
	MasterOnly bool
	// TaskID is the task that wrote it, unless the gateway did.
	TaskID TaskID
	// StandsFor is the task whose input or outcome the gateway has posted as this entry.
	StandsFor TaskID
	CreatedAt Instant
}

// Post adds an entry to its board, and reports false if one already stands for the same task.
func (tx *Tx) Post(e BoardEntry) (bool, error) {
	e.CreatedAt = tx.Now
	result := tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(&e)
	return result.RowsAffected > 0, result.Error
}

// BoardSize counts a board's entries.
func (r Reader) BoardSize(b Board) (n int, err error) {
	err = r.db.Raw(`SELECT count(*) FROM board_entries WHERE conversation_id = ? AND board = ?`, b.ConversationID, b.Name).Scan(&n).Error
	return n, err
}

// BoardEntries returns a board's latest entries, oldest first, with or without those for the master only.
func (r Reader) BoardEntries(b Board, asMaster bool, most int) ([]BoardEntry, error) {
	return r.latestEntries(`(? OR NOT master_only)`, b, asMaster, most)
}

// BoardNotes returns the latest of the entries that agents have written for the master only, or else for the team.
func (r Reader) BoardNotes(b Board, masterOnly bool, most int) ([]BoardEntry, error) {
	return r.latestEntries(`master_only = ? AND stands_for = 0`, b, masterOnly, most)
}

func (r Reader) latestEntries(condition string, b Board, flag bool, most int) ([]BoardEntry, error) {
	return rows[BoardEntry](r, `SELECT * FROM (SELECT * FROM board_entries WHERE conversation_id = ? AND board = ? AND `+condition+`
		ORDER BY id DESC LIMIT ?) AS latest ORDER BY id`, b.ConversationID, b.Name, flag, most)
}
