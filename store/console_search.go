package store

// searchWindow is how many tasks one call of [Reader.NextMention] reads. No index holds what was said, since every turn would pay for it.
const searchWindow = 200

// A MentionQuery looks for words in what people and the agent have said, leaving out tools and sub-agents.
type MentionQuery struct {
	Words string
	// Others chooses the other channels' conversations, in place of the console's.
	Others bool
	// Before is where the search goes on. Zero is its start.
	Before TaskID
	Except []ConversationID
}

// A Mention is a message that holds some words.
type Mention struct {
	Conversation Glimpse `gorm:"embedded"`
	TaskID       TaskID
	// Title is that of a conversation of the console.
	Title string
	Text  string
}

// NextMention looks a short way back, and returns the newest mention there, or nil. next is the Before of the next call, or 0 at the end.
func (r Reader) NextMention(q MentionQuery) (_ *Mention, next TaskID, _ error) {
	if q.Before == 0 {
		if err := r.db.Raw(`SELECT coalesce(max(id), 0) + 1 FROM tasks`).Scan(&q.Before).Error; err != nil {
			return nil, 0, err
		}
	}
	// The first line of a user's step is the gateway's, with the time and the folder.
	const said = `(CASE WHEN role = 'user' THEN substr(s.text, instr(s.text, ?) + 1) ELSE s.text END)`
	next = max(0, q.Before-searchWindow)
	found, err := first(rows[*Mention](r, `SELECT c.id, channel, address, direct, requester_name AS name, t.id AS task_id, `+said+` AS text,
		coalesce((SELECT title FROM console_threads WHERE thread = c.thread), '') AS title
		FROM tasks t CROSS JOIN conversations c ON c.id = t.conversation_id CROSS JOIN chats ON chats.id = c.chat_id CROSS JOIN steps s ON s.task_id = t.id
		WHERE t.id >= ? AND t.id < ? AND +t.parent_id = 0 AND +c.about = 0 AND c.job_id = 0 AND (channel <> '`+ConsoleChannel+`') = ? AND c.id NOT `+among+` AND `+notDeleted+`
		AND role <> 'tool' AND `+said+` LIKE ? ESCAPE '!' ORDER BY t.id DESC LIMIT 1`,
		"\n", next, q.Before, q.Others, list(q.Except), "\n", containing(q.Words)))
	if found != nil {
		next = found.TaskID
	}
	return found, next, err
}
