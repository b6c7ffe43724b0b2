package store

// An OutboundID names an [Outbound]. A chat gets its outbounds in the order of their ids.
type OutboundID int64

// An OutboundKind says what an outbound is to its reader.
type OutboundKind string

// The kinds.
const (
	OutboundReply    OutboundKind = "reply"   // the agent's answer
	OutboundNotice   OutboundKind = "notice"  // the gateway's own words
	OutboundFailure  OutboundKind = "failure" // a notice that a task ended without an answer
	OutboundMessage  OutboundKind = "message" // the agent's words in the course of a turn
	OutboundFile     OutboundKind = "file"
	OutboundQuestion OutboundKind = "question"
	OutboundApproval OutboundKind = "approval"
	OutboundProgress OutboundKind = "progress" // how far a long job has come; one that amends another replaces its text
	OutboundOutcome  OutboundKind = "outcome"  // a line to add to a prompt, in place of its buttons
)

// An OutboundState says how far delivery has come.
type OutboundState string

// The states.
const (
	OutboundPending OutboundState = "pending"
	OutboundSent    OutboundState = "sent"
	// OutboundParked waits for an unreachable chat to write again.
	OutboundParked OutboundState = "parked"
	OutboundFailed OutboundState = "failed"
)

// A Cause tells a program what a notice or a failure tells a person.
type Cause string

// The causes.
const (
	CauseTruncated Cause = "truncated" // the answer was cut off at the output limit
	CauseOverflow  Cause = "overflow"  // the prompt does not fit the model
	CauseCap       Cause = "cap"       // a daily cap is reached
)

// An Outbound is a message that a chat is owed.
type Outbound struct {
	ID      OutboundID
	ChatID  ChatID
	Thread  string
	TaskID  TaskID
	PauseID PauseID // set on prompts only
	Kind    OutboundKind
	Cause   Cause
	// Text is Markdown; with a File it is the caption.
	Text    string
	Buttons []Button `gorm:"serializer:json"`
	File    *File    `gorm:"serializer:json"`
	ReplyTo MessageID
	// Amends names the message that an outcome or progress belongs to. Amended is that row, if it has been read.
	Amends  OutboundID
	Amended *Outbound `gorm:"-"`

	// Kept marks one for the console. It is the only copy, so it lasts as long as its conversation.
	Kept bool
	// Awaited marks a prompt until its pause is settled, so that finding the open ones passes over no others.
	Awaited bool

	State     OutboundState
	PartsSent int
	// MessageID is that of the last part sent.
	MessageID MessageID
	NotBefore Instant
	Error     string
	// SentAt is when its last part was.
	CreatedAt, SentAt Instant

	Chat Chat `gorm:"-"`
}

func (o *Outbound) setChat(chat Chat) { o.Chat = chat }

const selectOutbound = `SELECT o.*, ` + chatColumns + ` FROM outbounds o JOIN chats ON chats.id = o.chat_id `

// AddOutbound queues a message for o.Chat, and sets its ID. What answers a request to
// the API, and is no prompt, needs no delivery: it is read where it is stored. So is all that the console is sent.
func (tx *Tx) AddOutbound(o *Outbound) error {
	o.ChatID, o.State, o.CreatedAt, o.Awaited = o.Chat.ID, OutboundPending, tx.Now, o.PauseID != 0
	if o.Kept = o.Chat.Channel == ConsoleChannel; o.Kept {
		if err := tx.TouchThread(o.Thread, ""); err != nil {
			return err
		}
	}
	if o.Kept || o.Chat.Channel == APIChannel && o.PauseID == 0 && (o.ReplyTo != "" || o.Amends != 0) {
		o.State, o.SentAt = OutboundSent, tx.Now
	}
	return tx.db.Create(o).Error
}

// SaveOutbound stores the progress of a delivery. What follows a parked outbound is parked with it, to stay in order.
// Progress never goes back, as it would by the late record of a node that has been replaced.
func (tx *Tx) SaveOutbound(o *Outbound) error {
	if o.State == OutboundParked {
		if err := tx.exec(`UPDATE chats SET has_parked = TRUE WHERE id = ?`, o.ChatID); err != nil {
			return err
		}
		if err := tx.exec(`UPDATE outbounds AS o SET state = 'parked' WHERE `+pending+` AND chat_id = ? AND thread = ?`, o.ChatID, o.Thread); err != nil {
			return err
		}
	}
	if o.State == OutboundSent {
		o.SentAt = tx.Now
	}
	return tx.exec(`UPDATE outbounds SET state = ?, parts_sent = ?, message_id = ?, not_before = ?, error = ?, sent_at = ?
		WHERE id = ? AND state <> 'sent' AND parts_sent <= ?`, o.State, o.PartsSent, o.MessageID, o.NotBefore, o.Error, o.SentAt, o.ID, o.PartsSent)
}

// ParkedThreads returns the threads of a chat that have parked outbounds.
func (r Reader) ParkedThreads(chat ChatID) ([]string, error) {
	return rows[string](r, `SELECT DISTINCT thread FROM outbounds WHERE state <> 'sent' AND state = 'parked' AND chat_id = ?`, chat)
}

// Unpark queues the parked outbounds of a chat's thread again.
func (tx *Tx) Unpark(chat ChatID, thread string) error {
	const parked = `state <> 'sent' AND state = 'parked' AND chat_id = ?`
	if err := tx.exec(`UPDATE outbounds SET state = 'pending' WHERE `+parked+` AND thread = ?`, chat, thread); err != nil {
		return err
	}
	return tx.exec(`UPDATE chats SET has_parked = EXISTS (SELECT 1 FROM outbounds WHERE `+parked+`) WHERE id = ?`, chat, chat)
}

// Outbound returns an outbound, or nil.
func (r Reader) Outbound(id OutboundID) (*Outbound, error) {
	return first(withChats[Outbound](r, selectOutbound+`WHERE o.id = ?`, id))
}

// pending repeats the condition of the index outbounds_unsent, which SQLite cannot infer.
const pending = `o.state <> 'sent' AND o.state = 'pending'`

// NextOutbounds returns the first two outbounds that a chat is owed: the one to
// send, and proof of whether another follows.
func (r Reader) NextOutbounds(chat ChatID) ([]*Outbound, error) {
	return withChats[Outbound](r, selectOutbound+`WHERE `+pending+` AND o.chat_id = ? ORDER BY o.id LIMIT 2`, chat)
}

// ThreadOutbounds returns all that one thread of a chat is owed, in order.
func (r Reader) ThreadOutbounds(chat ChatID, thread string) ([]*Outbound, error) {
	return withChats[Outbound](r, selectOutbound+`WHERE `+pending+` AND o.chat_id = ? AND o.thread = ? ORDER BY o.id`, chat, thread)
}

// OwedChats returns a channel's chats that have pending outbounds.
func (r Reader) OwedChats(channel string) ([]ChatID, error) {
	return rows[ChatID](r, `SELECT DISTINCT o.chat_id FROM outbounds o CROSS JOIN chats
		WHERE `+pending+` AND chats.id = o.chat_id AND chats.channel = ?`, channel)
}

// Prompts returns every copy of a pause's prompt.
func (r Reader) Prompts(pause PauseID) ([]*Outbound, error) {
	return withChats[Outbound](r, selectOutbound+`WHERE o.pause_id <> 0 AND o.pause_id = ? ORDER BY o.id`, pause)
}

const openPrompts = `SELECT o.* FROM outbounds o CROSS JOIN pauses
	WHERE o.awaited AND o.chat_id = ? AND o.thread = ? AND o.kind = ? AND pauses.id = o.pause_id AND pauses.state = 'pending' `

// OpenPrompts returns the latest 100 prompts of pending pauses that were queued for a chat's thread, newest first.
func (r Reader) OpenPrompts(chat ChatID, thread string, kind OutboundKind) ([]*Outbound, error) {
	return rows[*Outbound](r, openPrompts+`ORDER BY o.id DESC LIMIT 100`, chat, thread, kind)
}

// QuestionsFor returns the open questions in a chat's thread that a message may answer, newest first: the one that it
// quotes, and all but those of the other people on its sender's channel who have linked no account.
func (r Reader) QuestionsFor(chat ChatID, thread string, sender PersonID, quoted MessageID) ([]*Outbound, error) {
	channel, _ := sender.Split()
	return rows[*Outbound](r, openPrompts+`AND (pauses.requester = ? OR pauses.requester NOT LIKE ? OR pauses.requester IN (SELECT person FROM links)
		OR o.message_id <> '' AND o.message_id = ?) ORDER BY o.id DESC`, chat, thread, OutboundQuestion, sender, channel+":%", quoted)
}

// UnsentFiles returns the outbounds whose files may still be needed.
func (r Reader) UnsentFiles() ([]*Outbound, error) {
	return rows[*Outbound](r, `SELECT * FROM outbounds WHERE state <> 'sent' AND state IN ('pending', 'parked') AND kind = 'file'
		UNION ALL SELECT * FROM outbounds INDEXED BY outbounds_kept WHERE `+keptApart+` AND kind = 'file'`)
}
