package store

// These methods reach across scopes. They serve a person's right to their data, and the console, and no turn.

// A Record is an entry in full, for export. Only a document has Passages.
type Record struct {
	Entry
	Passages []Passage
}

// RecordsBy returns all that a person has written, under every agent and in every scope.
func (r Reader) RecordsBy(author PersonID) ([]Record, error) { return r.records(r.entriesBy(author)) }

// RecordsHeldBy returns all that is in a person's or a group's scope, under every agent.
func (r Reader) RecordsHeldBy(holder Holder) ([]Record, error) {
	return r.records(rows[*Entry](r, selectEntries+`WHERE s.holder = ? ORDER BY e.id`, holder))
}

func (r Reader) entriesBy(author PersonID) ([]*Entry, error) {
	return rows[*Entry](r, selectEntries+`WHERE e.author = ? ORDER BY e.id`, author)
}

func (r Reader) records(entries []*Entry, err error) ([]Record, error) {
	records := make([]Record, len(entries))
	for i, e := range entries {
		if records[i].Entry = *e; e.Type == Document && err == nil {
			records[i].Passages, err = rows[Passage](r, `SELECT place, body FROM texts WHERE entry_id = ? ORDER BY id`, e.ID)
		}
	}
	return records, err
}

// EraseRecordsBy removes what [Reader.RecordsBy] returns, with its index data and entities.
func (tx *Tx) EraseRecordsBy(author PersonID) error {
	entries, err := tx.entriesBy(author)
	if err != nil {
		return err
	}
	if err := tx.deleteEntries(entries...); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM shelves WHERE holder = ? AND NOT EXISTS (SELECT 1 FROM entries WHERE shelf_id = shelves.id)`, PersonHolder(author))
}

// EraseRecordsHeldBy removes what [Reader.RecordsHeldBy] returns, with its index data and entities.
func (tx *Tx) EraseRecordsHeldBy(holder Holder) error {
	tx.outdateStanding()
	for _, table := range []string{"postings", "texts", "entries"} {
		if err := tx.exec(`DELETE FROM `+table+` WHERE shelf_id IN (SELECT id FROM shelves WHERE holder = ?)`, holder); err != nil {
			return err
		}
	}
	return tx.exec(`DELETE FROM shelves WHERE holder = ?`, holder)
}
