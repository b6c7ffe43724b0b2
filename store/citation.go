package store

import "encoding/json"

// AddCitations records web addresses that a conversation has had from a person or from the web.
func (tx *Tx) AddCitations(in ConversationID, addresses []string) error {
	if len(addresses) == 0 {
		return nil
	}
	list, err := json.Marshal(addresses)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT OR IGNORE INTO citations SELECT ?, value FROM json_each(?)`, in, string(list))
}

// Cited reports whether [Tx.AddCitations] has recorded an address for a conversation.
func (r Reader) Cited(in ConversationID, address string) (bool, error) {
	found, err := rows[int](r, `SELECT 1 FROM citations WHERE conversation_id = ? AND address = ?`, in, address)
	return len(found) > 0, err
}
