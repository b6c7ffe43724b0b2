package store

import "encoding/json"

// An ItemState is where an [Item] is in its life.
type ItemState string

// The states.
const (
	ItemPending ItemState = "pending"
	ItemRunning ItemState = "running"
	ItemDone    ItemState = "done"
	ItemFailed  ItemState = "failed"
)

// An Item is one entry of a [Manifest].
type Item struct {
	// Seq orders a manifest's items, from 1 and with gaps.
	Seq             int
	ID, Title, Path string
	State           ItemState
	// TaskID is the runner's child that ended the item.
	TaskID TaskID
	// Artifact and Ref say where its result is. Note is a remark, or why it failed.
	Artifact, Ref, Note string
	// Outcome is that of the task. Only [Reader.DoneItems] reads it.
	Outcome string
}

func (m *Manifest) count(state ItemState) *int {
	switch state {
	case ItemRunning:
		return &m.Running
	case ItemDone:
		return &m.Done
	case ItemFailed:
		return &m.Failed
	}
	return &m.Pending
}

// AddItems appends those of the items whose ids are new, as pending, and counts them.
func (tx *Tx) AddItems(m *Manifest, items []Item) (int, error) {
	list := make([][3]string, len(items))
	for i, item := range items {
		list[i] = [3]string{item.ID, item.Title, item.Path}
	}
	encoded, _ := json.Marshal(list) // strings
	last, err := rows[int](tx.Reader, `SELECT coalesce(max(seq), 0) FROM manifest_items WHERE manifest_id = ?`, m.ID)
	if err != nil {
		return 0, err
	}
	// One statement, since everyone else's writes wait. Without a WHERE, SQLite would take the ON for a join's.
	result := tx.db.Exec(`INSERT INTO manifest_items (manifest_id, seq, id, title, path, state)
		SELECT ?, ? + key + 1, value ->> 0, value ->> 1, value ->> 2, 'pending' FROM json_each(?) WHERE TRUE
		ON CONFLICT DO NOTHING`, m.ID, last[0], string(encoded))
	m.Pending += int(result.RowsAffected)
	return int(result.RowsAffected), result.Error
}

// DeleteItems empties a manifest.
func (tx *Tx) DeleteItems(m *Manifest) error {
	m.Pending, m.Running, m.Done, m.Failed = 0, 0, 0, 0
	return tx.exec(`DELETE FROM manifest_items WHERE manifest_id = ?`, m.ID)
}

// MoveItem stores an item, which is as the transaction would read it apart from its results, in a new state.
func (tx *Tx) MoveItem(m *Manifest, item Item, to ItemState) error {
	*m.count(item.State)--
	*m.count(to)++
	return tx.exec(`UPDATE manifest_items SET state = ?, task_id = ?, artifact = ?, ref = ?, note = ? WHERE manifest_id = ? AND seq = ?`,
		to, item.TaskID, item.Artifact, item.Ref, item.Note, m.ID, item.Seq)
}

// Requeue returns the items in some states to pending, without their results.
func (tx *Tx) Requeue(m *Manifest, states ...ItemState) error {
	for _, state := range states {
		m.Pending, *m.count(state) = m.Pending+*m.count(state), 0
		if err := tx.exec(`UPDATE manifest_items SET state = 'pending', task_id = 0, artifact = '', ref = '', note = ''
			WHERE manifest_id = ? AND state = ?`, m.ID, state); err != nil {
			return err
		}
	}
	return nil
}

// Item returns an item by its id, or nil.
func (r Reader) Item(of ManifestID, id string) (*Item, error) {
	return first(rows[*Item](r, `SELECT * FROM manifest_items WHERE manifest_id = ? AND `+digestOf+`(id) = `+digestOf+`(?)`, of, id))
}

// itemsInState names its index, or SQLite would walk the whole manifest in the order of its key.
const itemsInState = `manifest_items AS items INDEXED BY manifest_items_by_state`

// Items returns, in order, so many of the items after a Seq that are in a state, or in any if that is empty.
// Adding zero to the limit keeps SQLite from planning the statement again for each value.
func (r Reader) Items(of ManifestID, state ItemState, after, most int) ([]Item, error) {
	if state == "" {
		return rows[Item](r, `SELECT * FROM manifest_items WHERE manifest_id = ? AND seq > ? ORDER BY seq LIMIT ? + 0`, of, after, most)
	}
	return rows[Item](r, `SELECT * FROM `+itemsInState+` WHERE manifest_id = ? AND state = ? AND seq > ? ORDER BY seq LIMIT ? + 0`, of, state, after, most)
}

// DoneItems is like [Reader.Items] for those that the runner has done, with their outcomes.
func (r Reader) DoneItems(m *Manifest, after, most int) ([]Item, error) {
	return rows[Item](r, `SELECT items.*, refs.content AS outcome FROM `+itemsInState+`
		CROSS JOIN refs ON refs.conversation_id = ? AND refs.task_id = items.task_id AND refs.seq = 0
		WHERE manifest_id = ? AND state = 'done' AND items.seq > ? ORDER BY items.seq LIMIT ? + 0`, m.ConversationID, m.ID, after, most)
}
