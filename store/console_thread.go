package store

import "strings"

// The console is one direct chat, of one person.
const (
	ConsoleChannel          = "console"
	ConsoleChat             = "admin"
	ConsolePerson  PersonID = ConsoleChannel + ":" + ConsoleChat

	consoleChatID = `(SELECT id FROM chats WHERE channel = '` + ConsoleChannel + `' AND address = '` + ConsoleChat + `')`
)

// TaskTitle names another conversation, in the background.
const TaskTitle TaskKind = "title"

// A Thread is an entry in the console's list. Clearing it gives it a new conversation.
type Thread struct {
	Thread string
	Title  string
	// Named says that the title is a person's or a model's, and no longer the start of the first message.
	Named     bool
	ProjectID ProjectID
	Pinned    bool
	ActiveAt  Instant

	// These are of its current conversation.
	ConversationID   ConversationID
	Agent            string
	Running, Waiting bool
}

const selectThread = `SELECT t.thread, title, named, project_id, pinned, active_at, c.id AS conversation_id, c.agent,
	EXISTS (SELECT 1 FROM tasks WHERE position = 0 AND conversation_id = c.id AND state IN ('queued', 'running', 'waiting_children')) AS running,
	EXISTS (SELECT 1 FROM tasks WHERE position = 0 AND conversation_id = c.id AND state IN ('waiting_input', 'waiting_approval')) AS waiting
	FROM console_threads t CROSS JOIN conversations c ON c.thread = t.thread AND c.closed_at = 0 AND c.chat_id = ` + consoleChatID + ` `

// Thread returns one of the console's threads, or nil.
func (r Reader) Thread(thread string) (*Thread, error) {
	return first(rows[*Thread](r, selectThread+`WHERE t.thread = ?`, thread))
}

// A ThreadQuery chooses threads: those whose titles hold Words if there are any, or else
// the Pinned, or else those of a Project, or else those that are in neither.
type ThreadQuery struct {
	Words   string
	Pinned  bool
	Project ProjectID
	// Before is the last of the previous page, if there was one. Only ActiveAt and Thread are read.
	Before Thread
	Most   int
}

// Threads returns a page of threads, the last active first.
func (r Reader) Threads(q ThreadQuery) ([]*Thread, error) {
	which, args := `project_id = 0 AND NOT pinned`, []any{}
	switch {
	case q.Words != "":
		which, args = `title LIKE ? ESCAPE '!'`, []any{containing(q.Words)}
	case q.Pinned:
		which = `pinned`
	case q.Project != 0:
		which, args = `project_id = ?`, []any{q.Project}
	}
	if q.Before.ActiveAt != 0 {
		which, args = which+` AND (active_at, t.thread) < (?, ?)`, append(args, q.Before.ActiveAt, q.Before.Thread)
	}
	const page = ` ORDER BY active_at DESC, t.thread DESC LIMIT ?`
	if q.Words != "" { // no index gives the order, so only those of the page are joined
		which, args = `t.thread IN (SELECT thread FROM console_threads t WHERE `+which+page+`)`, append(args, q.Most)
	}
	return rows[*Thread](r, selectThread+`WHERE `+which+page, append(args, q.Most)...)
}

// containing returns a pattern for LIKE with ESCAPE '!'.
func containing(words string) string {
	return "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(words) + "%"
}

// TouchThread lists a thread, or moves it to the top. It keeps the first title that is not empty.
func (tx *Tx) TouchThread(thread, title string) error {
	return tx.exec(`INSERT INTO console_threads (thread, title, active_at) VALUES (?, ?, ?) ON CONFLICT (thread) DO UPDATE SET
		title = coalesce(nullif(console_threads.title, ''), excluded.title), active_at = excluded.active_at`, thread, title, tx.Now)
}

// NameThread gives a thread a person's title.
func (tx *Tx) NameThread(thread, title string) error {
	return tx.exec(`UPDATE console_threads SET title = ?, named = TRUE WHERE thread = ?`, title, thread)
}

// SuggestTitle gives a thread a model's title, unless it has been named.
func (tx *Tx) SuggestTitle(thread, title string) error {
	return tx.exec(`UPDATE console_threads SET title = ?, named = TRUE WHERE thread = ? AND NOT named`, title, thread)
}

// PinThread pins or unpins a thread.
func (tx *Tx) PinThread(thread string, pinned bool) error {
	return tx.exec(`UPDATE console_threads SET pinned = ? WHERE thread = ?`, pinned, thread)
}

// MoveThread puts a thread into a project, or with 0 into none.
func (tx *Tx) MoveThread(thread string, to ProjectID) error {
	return tx.exec(`UPDATE console_threads SET project_id = ? WHERE thread = ?`, to, thread)
}

// ConversationBefore returns the one that was cleared to make way for another, or 0.
func (r Reader) ConversationBefore(c *Conversation) (id ConversationID, _ error) {
	err := r.db.Raw(`SELECT coalesce(max(id), 0) FROM conversations WHERE closed_at > 0 AND about = 0 AND job_id = 0 AND chat_id = ? AND thread = ? AND id < ?`,
		c.ChatID, c.Thread, c.ID).Scan(&id).Error
	return id, err
}

// ThreadJobs returns the jobs that write to one of the console's threads.
func (r Reader) ThreadJobs(thread string) ([]*Job, error) {
	return rows[*Job](r, `SELECT * FROM jobs WHERE chat_id = `+consoleChatID+` AND thread = ?`, thread)
}

// ThreadConversations returns all that a thread of the console has had, with those of its jobs and its background work.
func (r Reader) ThreadConversations(thread string) ([]ConversationID, error) {
	return rows[ConversationID](r, `WITH own AS (
			SELECT id FROM conversations WHERE closed_at = 0 AND chat_id = `+consoleChatID+` AND thread = ?
			UNION ALL SELECT id FROM conversations WHERE closed_at > 0 AND about = 0 AND chat_id = `+consoleChatID+` AND thread = ?)
		SELECT id FROM own UNION ALL SELECT id FROM conversations WHERE about <> 0 AND about IN (SELECT id FROM own)`, thread, thread)
}
