package store

// A Preview is a platform message that shows an unfinished answer. It is
// recorded so that, even after a crash, the answer replaces it or it is deleted.
type Preview struct {
	ID        int64
	ChatID    ChatID
	TaskID    TaskID
	MessageID MessageID

	Chat Chat `gorm:"-"`
}

func (p *Preview) setChat(chat Chat) { p.Chat = chat }

// AddPreview records a preview and sets its ID.
func (tx *Tx) AddPreview(p *Preview) error { return tx.db.Create(p).Error }

// DeletePreview forgets a preview.
func (tx *Tx) DeletePreview(p *Preview) error {
	return tx.exec(`DELETE FROM previews WHERE id = ?`, p.ID)
}

// Previews returns a channel's previews, oldest first.
func (r Reader) Previews(channel string) ([]*Preview, error) {
	return withChats[Preview](r, `SELECT p.*, `+chatColumns+` FROM previews p CROSS JOIN chats
		WHERE chats.id = p.chat_id AND chats.channel = ? ORDER BY p.id`, channel)
}
