package store

// NoteInbound remembers an event's key, and reports whether it was new.
func (tx *Tx) NoteInbound(channel, key string) (bool, error) {
	return tx.changes(`INSERT INTO inbound_keys (channel, key, created_at) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, channel, key, tx.Now)
}
