package store

import (
	"strings"

	"github.com/clawgate/clawgate/internal/text"
)

// partLength is how many characters of a tool's result share a row. SQLite's
// allocator never gives back the memory that one large value has needed.
const partLength = 50_000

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
	// Part numbers the rows that hold Content between them.
	Part    int
	Content string
}

// TableName avoids a word that SQL reserves.
func (Reference) TableName() string { return "refs" }

// AddReference stores the whole result of a task's step.
func (tx *Tx) AddReference(task *Task, seq int, r Reference) error {
	r.TaskID, r.Seq, r.ConversationID, r.CreatedAt = task.ID, seq, task.ConversationID, tx.Now
	for rest := r.Content; ; r.Part++ {
		if r.Content = rest; seq != 0 { // queries join an outcome as one row
			r.Content = text.Head(rest, partLength)
		}
		err := tx.db.Create(&r).Error
		if rest = rest[len(r.Content):]; err != nil || rest == "" {
			return err
		}
	}
}

// Reference returns the whole result of a tool step in a conversation, or nil.
// A result that needed no reference is returned as one, without a Source.
func (r Reader) Reference(in ConversationID, task TaskID, seq int) (*Reference, error) {
	parts, err := rows[*Reference](r, `SELECT * FROM refs WHERE conversation_id = ? AND task_id = ? AND seq = ? ORDER BY part`, in, task, seq)
	if err != nil {
		return nil, err
	}
	if len(parts) > 0 {
		contents := make([]string, len(parts))
		for i, part := range parts {
			contents[i] = part.Content
		}
		parts[0].Content = strings.Join(contents, "")
		return parts[0], nil
	}
	return first(rows[*Reference](r, `SELECT task_id, seq, text AS content, length(text) AS length, steps.created_at
		FROM tasks JOIN steps ON steps.task_id = tasks.id WHERE tasks.id = ? AND conversation_id = ? AND seq = ? AND role = 'tool'`, task, in, seq))
}

// References returns a conversation's newest references, without their content.
func (r Reader) References(in ConversationID, most int) ([]Reference, error) {
	return rows[Reference](r, `SELECT task_id, seq, source, length, created_at FROM refs WHERE conversation_id = ? AND part = 0
		ORDER BY task_id DESC, seq DESC LIMIT ?`, in, most)
}
