package store

// Notes returns a channel's notes whose keys begin with prefix.
func (r Reader) Notes(channel, prefix string) (map[string]string, error) {
	found, err := rows[struct{ Key, Value string }](r,
		`SELECT key, value FROM notes WHERE channel = ? AND key >= ? AND key < ?`, channel, prefix, prefix+"\U0010FFFF")
	notes := make(map[string]string, len(found))
	for _, note := range found {
		notes[note.Key] = note.Value
	}
	return notes, err
}

// SetNotes stores what a channel must remember. An empty value deletes its key.
func (tx *Tx) SetNotes(channel string, notes map[string]string) (err error) {
	for key, value := range notes {
		if value == "" {
			err = tx.exec(`DELETE FROM notes WHERE channel = ? AND key = ?`, channel, key)
		} else {
			// A note that is unchanged dirties no page.
			err = tx.exec(`INSERT INTO notes (channel, key, value) VALUES (?, ?, ?)
				ON CONFLICT (channel, key) DO UPDATE SET value = excluded.value WHERE notes.value <> excluded.value`, channel, key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
