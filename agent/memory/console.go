package memory

import (
	"cmp"

	"github.com/clawgate/clawgate/store"
)

// These methods, with [Memory.Search], are for an admin's own hand, in a [store.ConsoleScope].
// They call no model: text is kept as it is given, and gets its vector after the scope's next turn.

// List returns a page of a scope's memories or documents, the newest first.
func (m *Memory) List(scope store.Scope, c store.Collection, most, skip int) ([]*store.Entry, error) {
	return m.store.Entries(scope, c, most, skip)
}

// Add stores a memory, and merges it with none.
func (m *Memory) Add(scope store.Scope, note Note) (*store.Entry, error) {
	if err := note.check(); err != nil {
		return nil, err
	}
	entry := &store.Entry{}
	m.write(note, entry)
	defer m.checked.Purge()
	return entry, m.store.Write(func(tx *store.Tx) error { return tx.AddEntry(scope, entry) })
}

// Edit rewrites a memory. New content drops the relations that were drawn from the old.
func (m *Memory) Edit(scope store.Scope, id store.EntryID, note Note) error {
	if err := note.check(); err != nil {
		return err
	}
	defer m.checked.Purge()
	return m.store.Write(func(tx *store.Tx) error {
		entry, err := tx.Entry(scope, id)
		if entry == nil {
			return cmp.Or(err, store.ErrNoEntry)
		}
		if entry.Content != note.Content {
			entry.Relations = nil
		}
		m.write(note, entry)
		entry.Pending, entry.UpdatedAt = false, tx.Now
		return tx.SaveEntry(scope, *entry)
	})
}

// Delete removes a memory or a document.
func (m *Memory) Delete(scope store.Scope, id store.EntryID) error {
	return m.store.Write(func(tx *store.Tx) error {
		_, err := tx.DeleteEntry(scope, id)
		return err
	})
}
