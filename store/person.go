package store

// The kinds of task that serve a person's rights over their data.
const (
	TaskExport TaskKind = "export"
	// TaskErase cannot be stopped.
	TaskErase TaskKind = "erase"
	// taskErased is all that is left of a turn in a group: it keeps its place, so that positions never go back.
	taskErased TaskKind = "erased"
)

// OpenTasksOf returns a person's tasks that have not ended and are no children.
func (r Reader) OpenTasksOf(person PersonID) ([]Task, error) {
	return rows[Task](r, `SELECT * FROM tasks INDEXED BY tasks_open WHERE position = 0 AND parent_id = 0 AND requester = ?`, person)
}

// Withdraw comes before an erasure, and sees to it that nothing adds to what will be erased. It closes the conversations of a direct chat.
func (tx *Tx) Withdraw(person PersonID, chat ChatID) error {
	return tx.exec(`UPDATE conversations SET closed_at = ? WHERE chat_id = ? AND closed_at = 0`, tx.Now, chat)
}
