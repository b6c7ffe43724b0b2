package store

// keptApart repeats the condition of the index outbounds_kept.
const keptApart = `kept AND (task_id = 0 OR reply_to = '' OR kind = 'file')`

// EndedTurns returns the newest of a conversation's turns that lie strictly between two positions, newest first.
func (r Reader) EndedTurns(id ConversationID, after, before, most int) ([]*Task, error) {
	return rows[*Task](r, `SELECT * FROM tasks WHERE conversation_id = ? AND position > 0 AND position > ? AND position < ? ORDER BY position DESC LIMIT ?`,
		id, after, before, most)
}

// Asides returns the newest of what one of the console's conversations was sent outside its turns, such as
// answers to commands and news of jobs, strictly between two ids and newest first.
func (r Reader) Asides(c *Conversation, after, before OutboundID, most int) ([]*Outbound, error) {
	return rows[*Outbound](r, `SELECT * FROM outbounds o WHERE `+keptApart+` AND thread = ? AND id > ? AND id < ?
		AND amends = 0 AND kind <> 'progress' AND created_at >= ? AND (? OR created_at < ?)
		AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id = o.task_id AND conversation_id = ?) ORDER BY id DESC LIMIT ?`,
		c.Thread, after, before, c.CreatedAt, c.ClosedAt == 0, c.ClosedAt, c.ID, most)
}

// A Transcript is all that some tasks have done, each list in order.
type Transcript struct {
	Steps  []Step
	Pauses []*Pause
	// Sent is what they sent to the console, apart from answers and prompts, which their steps and pauses hold.
	Sent []*Outbound
}

// TranscriptOf returns that of some tasks.
func (r Reader) TranscriptOf(tasks []TaskID) (t Transcript, err error) {
	if len(tasks) == 0 {
		return t, nil
	}
	if t.Steps, err = rows[Step](r, `SELECT * FROM steps WHERE task_id `+among+` ORDER BY task_id, seq`, list(tasks)); err != nil {
		return t, err
	}
	if t.Pauses, err = rows[*Pause](r, `SELECT * FROM pauses WHERE task_id `+among+` ORDER BY task_id, id`, list(tasks)); err != nil {
		return t, err
	}
	t.Sent, err = rows[*Outbound](r, `SELECT * FROM outbounds WHERE thread <> '' AND task_id `+among+` AND kept
		AND kind NOT IN ('failure', 'question', 'approval', 'progress') ORDER BY task_id, id`, list(tasks))
	return t, err
}

// ChildrenAfter returns a page of a task's children, oldest first.
func (r Reader) ChildrenAfter(parent, after TaskID, most int) ([]*Task, error) {
	return rows[*Task](r, `SELECT * FROM tasks INDEXED BY tasks_family WHERE parent_id <> 0 AND parent_id = ? AND id > ? ORDER BY id LIMIT ?`, parent, after, most)
}

// Parents returns those of some tasks that have children.
func (r Reader) Parents(tasks []TaskID) ([]TaskID, error) {
	return rows[TaskID](r, `SELECT id FROM tasks t WHERE id `+among+` AND EXISTS (SELECT 1 FROM tasks WHERE parent_id <> 0 AND parent_id = t.id)`, list(tasks))
}

// CallAt returns the step with a number, and the one so many after it, as far as they exist.
func (r Reader) CallAt(task TaskID, seq, offset int) ([]Step, error) {
	return rows[Step](r, `SELECT * FROM steps WHERE task_id = ? AND seq IN (?, ?) ORDER BY seq`, task, seq, seq+offset)
}

// Unanswered counts a conversation's messages that had no turn of their own, as when they joined another.
func (r Reader) Unanswered(id ConversationID) (n int, _ error) {
	err := r.db.Raw(`SELECT count(*) FROM tasks INDEXED BY tasks_unanswered WHERE position > 0 AND lease = 0 AND conversation_id = ?`, id).Scan(&n).Error
	return n, err
}

// A Glimpse is a conversation on another channel, as the console lists it.
type Glimpse struct {
	ID                       ConversationID
	Channel, Address, Thread string
	Direct                   bool
	// Name is that of whoever spoke last.
	Name string
}

const selectGlimpse = `SELECT c.id, channel, address, c.thread, direct, coalesce(
	(SELECT requester_name FROM tasks WHERE conversation_id = c.id AND position > 0 ORDER BY position DESC LIMIT 1),
	(SELECT requester_name FROM tasks WHERE conversation_id = c.id AND position = 0 AND state IN ('queued', 'running', 'waiting_input', 'waiting_approval', 'waiting_children') LIMIT 1),
	'') AS name `

const elsewhereThanConsole = `channel <> '` + ConsoleChannel + `' AND c.about = 0 AND c.job_id = 0`

// RecentGlimpses returns the conversations in which the last thousand tasks were, the last active first.
// No index holds when a conversation was last active, since every turn would pay for it.
func (r Reader) RecentGlimpses() ([]Glimpse, error) {
	return rows[Glimpse](r, selectGlimpse+`FROM (SELECT conversation_id, max(id) AS last FROM (SELECT id, conversation_id FROM tasks ORDER BY id DESC LIMIT 1000) AS newest
		GROUP BY conversation_id ORDER BY last DESC LIMIT 200) AS active CROSS JOIN conversations c ON c.id = active.conversation_id CROSS JOIN chats ON chats.id = c.chat_id
		WHERE `+elsewhereThanConsole+` ORDER BY last DESC`)
}

// Glimpses returns a page of the conversations of the chats whose "channel:address" holds some words, newest first.
func (r Reader) Glimpses(words string, before ConversationID, most int) ([]Glimpse, error) {
	which, args := `c.chat_id <> coalesce(`+consoleChatID+`, 0)`, []any{before}
	if words != "" {
		which, args = `(+c.chat_id) IN (SELECT id FROM chats WHERE channel || ':' || address LIKE ? ESCAPE '!')`, append(args, containing(words))
	}
	return rows[Glimpse](r, selectGlimpse+`FROM conversations c CROSS JOIN chats ON chats.id = c.chat_id
		WHERE c.id < ? AND `+which+` AND `+elsewhereThanConsole+` ORDER BY c.id DESC LIMIT ?`, append(args, most)...)
}

// Outcome returns what a child that has ended handed to its parent.
func (r Reader) Outcome(child *Task) (outcome string, _ error) {
	err := r.db.Raw(`SELECT content FROM refs WHERE conversation_id = ? AND task_id = ? AND seq = 0 ORDER BY part LIMIT 1`, child.ConversationID, child.ID).Scan(&outcome).Error
	return outcome, err
}
