package store

// A Reference is the whole of a tool result of which its step holds only a preview,
// or, with Seq zero, the outcome of a child. It never changes.
type Reference struct {
	TaskID         TaskID
	Seq            int
	ConversationID ConversationID
	// Source names the tool, and Length counts the characters of Content.
	Source    string
	Length    int
	CreatedAt Instant
	Content   string
}

// TableName avoids a word that SQL reserves.
func (Reference) TableName() string { return "refs" }

// AddReference stores the whole result of a task's step.
func (tx *Tx) AddReference(task *Task, seq int, r Reference) error {
	r.TaskID, r.Seq, r.ConversationID, r.CreatedAt = task.ID, seq, task.ConversationID, tx.Now
	return tx.db.Create(&r).Error
}

// Reference returns the whole result of a tool step in a conversation, or nil.
// A result that needed no reference is returned as one, without a Source.
func (r Reader) Reference(in ConversationID, task TaskID, seq int) (*Reference, error) {
	found, err := first(rows[*Reference](r, `SELECT * FROM refs WHERE conversation_id = ? AND task_id = ? AND seq = ?`, in, task, seq))
	if found != nil || err != nil {
		return found, err
	}
	return first(rows[*Reference](r, `SELECT task_id, seq, text AS content, length(text) AS length, steps.created_at
		FROM tasks JOIN steps ON steps.task_id = tasks.id WHERE tasks.id = ? AND conversation_id = ? AND seq = ? AND role = 'tool'`, task, in, seq))
}

// References returns a conversation's newest references, without their content.
func (r Reader) References(in ConversationID, most int) ([]Reference, error) {
	return rows[Reference](r, `SELECT task_id, seq, source, length, created_at FROM refs WHERE conversation_id = ?
		ORDER BY task_id DESC, seq DESC LIMIT ?`, in, most)
}
