package store

import "slices"

// AddCitations records web addresses that a conversation has had from a person or from the web.
func (tx *Tx) AddCitations(in ConversationID, addresses []string) error {
	// One with stray bytes is no address, and once escaped may be too long for an index.
	addresses = slices.DeleteFunc(slices.Clone(addresses), func(address string) bool { return escape(address) != address })
	if len(addresses) == 0 {
		return nil
	}
	return tx.exec(`INSERT INTO citations SELECT ?, value FROM json_each(?) WHERE TRUE ON CONFLICT DO NOTHING`, in, list(addresses).json())
}

// Cited reports whether [Tx.AddCitations] has recorded an address for a conversation.
func (r Reader) Cited(in ConversationID, address string) (bool, error) {
	found, err := rows[int](r, `SELECT 1 FROM citations WHERE conversation_id = ? AND address = ?`, in, address)
	return len(found) > 0, err
}
