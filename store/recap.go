package store

// A Recap summarises a conversation's turns after one position and up to another.
type Recap struct {
	ConversationID ConversationID
	Since, UpTo    int
	Text           string
}

// Recaps returns a conversation's recaps, oldest first. They follow one another without a gap.
func (r Reader) Recaps(id ConversationID) ([]Recap, error) {
	return rows[Recap](r, `SELECT * FROM recaps WHERE conversation_id = ? ORDER BY since`, id)
}

// AddRecap stores a recap that either follows the last or merges some whole ones.
// One that does neither was overtaken by another run's, and is dropped.
func (tx *Tx) AddRecap(recap Recap) error {
	id := recap.ConversationID
	fits, err := tx.changes(`UPDATE conversations SET recapped = ? WHERE id = ? AND recapped = ?`, recap.UpTo, id, recap.Since)
	if err == nil && !fits {
		fits, err = tx.changes(`DELETE FROM recaps WHERE conversation_id = ? AND since >= ? AND up_to <= ?
			AND EXISTS (SELECT 1 FROM recaps WHERE conversation_id = ? AND since = ?)
			AND EXISTS (SELECT 1 FROM recaps WHERE conversation_id = ? AND up_to = ?)`, id, recap.Since, recap.UpTo, id, recap.Since, id, recap.UpTo)
	}
	if err != nil || !fits {
		return err
	}
	return tx.db.Create(&recap).Error
}
