package store

// A Usage accounts for one call to a model, whether or not it succeeded.
type Usage struct {
	TaskID         TaskID
	ConversationID ConversationID
	Requester      PersonID

	Agent, Model, Purpose, Status           string
	InputTokens, OutputTokens, CachedTokens int
	// Estimated says that the provider gave no counts.
	Estimated  bool
	DurationMS int64
	CreatedAt  Instant
}

// AddUsage records calls that a task made for a conversation.
func (tx *Tx) AddUsage(task *Task, conversation ConversationID, calls []Usage) error {
	for _, u := range calls {
		u.TaskID, u.ConversationID, u.Requester, u.CreatedAt = task.ID, conversation, task.Requester, tx.Now
		if err := tx.db.Create(&u).Error; err != nil {
			return err
		}
	}
	return nil
}

// Usage returns the calls that were made for a conversation, oldest first.
func (r Reader) Usage(id ConversationID) ([]Usage, error) {
	return rows[Usage](r, `SELECT * FROM usages WHERE conversation_id = ? ORDER BY id`, id)
}
