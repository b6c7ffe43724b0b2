package store

import "time"

// A JobID names a [Job], to people too.
type JobID int64

// A JobState says whether a job will fire.
type JobState string

// The states.
const (
	JobActive JobState = "active"
	JobPaused JobState = "paused"
	// JobCompleted has no time left in its schedule.
	JobCompleted JobState = "completed"
)

// A Job is a message that is due on a schedule. It belongs to its creator and its chat.
type Job struct {
	ID          JobID
	ChatID      ChatID
	Thread      string
	Creator     PersonID
	CreatorName string
	// CreatorGroups are the creator's [Message.Groups].
	CreatorGroups []string `gorm:"serializer:json"`
	Name, Message string
	// Reminder says that Message goes to the chat as it is. Otherwise it is a task for the agent.
	Reminder bool

	// One of these three is the schedule. Every counts from CreatedAt.
	At    Instant
	Every time.Duration
	Cron  string
	// Zone is empty for the server's.
	Zone string

	// Fresh gives each firing a new conversation. Agent, Model, Private and Policy are what one starts with.
	Fresh        bool
	Agent, Model string
	Private      bool
	// Policy, if set, is one that the creator, an admin, has confirmed for this job.
	Policy string

	State JobState
	// NextAt counts only while the job is active.
	NextAt, FiredAt Instant
	// Failures counts the firings in a row that failed.
	Failures int
	// ConversationID is that of the last task, and TaskID is that task while it is open.
	ConversationID ConversationID
	TaskID         TaskID
	// OutboundID is the last reminder.
	OutboundID OutboundID
	CreatedAt  Instant

	Chat Chat `gorm:"-"`
}

func (j *Job) setChat(chat Chat) { j.Chat = chat }

const selectJob = `SELECT j.*, ` + chatColumns + ` FROM jobs j CROSS JOIN chats ON chats.id = j.chat_id `

// AddJob stores a job for j.Chat, and sets its ID. Of its creator's completed jobs, only the latest few are kept.
func (tx *Tx) AddJob(j *Job) error {
	err := tx.exec(`DELETE FROM jobs WHERE task_id = 0 AND id IN
		(SELECT id FROM jobs WHERE creator = ? AND state = 'completed' ORDER BY fired_at DESC, id DESC LIMIT -1 OFFSET 20)`, j.Creator)
	if err != nil {
		return err
	}
	j.ChatID = j.Chat.ID
	return tx.db.Create(j).Error
}

// SaveJob stores the fields of j that can change.
func (tx *Tx) SaveJob(j *Job) error {
	return tx.exec(`UPDATE jobs SET policy = ?, state = ?, next_at = ?, fired_at = ?, failures = ?, conversation_id = ?, task_id = ?, outbound_id = ? WHERE id = ?`,
		j.Policy, j.State, j.NextAt, j.FiredAt, j.Failures, j.ConversationID, j.TaskID, j.OutboundID, j.ID)
}

// DeleteJob removes a job with its log.
func (tx *Tx) DeleteJob(id JobID) error { return tx.exec(`DELETE FROM jobs WHERE id = ?`, id) }

// Job returns one of a chat's jobs, or nil.
func (r Reader) Job(chat ChatID, id JobID) (*Job, error) {
	return first(withChats[Job](r, selectJob+`WHERE j.id = ? AND j.chat_id = ?`, id, chat))
}

// Jobs returns a page of a chat's jobs: the oldest first, and the completed ones last.
func (r Reader) Jobs(chat ChatID, most, skip int) ([]*Job, error) {
	return withChats[Job](r, selectJob+`WHERE j.chat_id = ? ORDER BY j.state = 'completed', j.id LIMIT ? OFFSET ?`, chat, most, skip)
}

// JobConversations returns those in which the jobs of a chat's thread have an open task.
func (r Reader) JobConversations(chat ChatID, thread string) ([]ConversationID, error) {
	return rows[ConversationID](r, `SELECT conversation_id FROM jobs WHERE chat_id = ? AND thread = ? AND task_id <> 0 ORDER BY id`, chat, thread)
}

// NextJob returns the active job that is due first on any of some channels, or nil.
func (r Reader) NextJob(channels []string) (*Job, error) {
	return first(withChats[Job](r, selectJob+`WHERE j.state = 'active' AND chats.channel `+among+` ORDER BY j.next_at, j.id LIMIT 1`, list(channels)))
}

// JobsBefore counts a person's active and paused jobs that are older than one, or all of them if id is zero.
func (r Reader) JobsBefore(creator PersonID, id JobID) (n int, err error) {
	err = r.db.Raw(`SELECT count(*) FROM jobs WHERE creator = ? AND state IN ('active', 'paused') AND (id < ? OR CAST(? AS BIGINT) = 0)`, creator, id, id).Scan(&n).Error
	return n, err
}

// SetZone sets a chat's Zone.
func (tx *Tx) SetZone(id ChatID, zone string) error {
	return tx.exec(`UPDATE chats SET zone = ? WHERE id = ?`, zone, id)
}

// RoutineDoneTo returns the time up to which one of the gateway's own jobs has run. For a new one that is now.
func (tx *Tx) RoutineDoneTo(name string) (Instant, error) {
	found, err := rows[Instant](tx.Reader, `SELECT done_to FROM routines WHERE name = ?`, name)
	if err != nil {
		return 0, err
	}
	if len(found) > 0 {
		return found[0], nil
	}
	return tx.Now, tx.exec(`INSERT INTO routines (name, done_to) VALUES (?, ?)`, name, tx.Now)
}

// FinishRoutine sets that time to now.
func (tx *Tx) FinishRoutine(name string) error {
	return tx.exec(`UPDATE routines SET done_to = ? WHERE name = ?`, tx.Now, name)
}
