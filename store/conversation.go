package store

import "cmp"

// A ConversationID names a [Conversation].
type ConversationID int64

// A Conversation is one thread of history in a chat.
type Conversation struct {
	ID     ConversationID
	ChatID ChatID
	Thread string
	// Agent is the one that it is bound to, or empty for the default.
	Agent string
	// Policy is the one that an admin chose, or empty for the default.
	Policy string
	// Cautious says that a member asked for every call to be approved.
	Cautious bool
	// Model names the entry that an admin chose, or is empty for the default.
	Model string
	Context
	// Recapped is the position up to which there are recaps.
	Recapped int
	// WarnedAt is the share of the context, in percent, of which the chat has been warned.
	WarnedAt int
	// Erasures counts the times that someone's words have been taken out of its history.
	Erasures int
	// About marks a conversation that holds only background work, and names the one that it is for.
	About ConversationID
	// JobID marks a conversation that holds only the firings of that job. Like one for background work, it is closed from the start.
	JobID               JobID
	CreatedAt, ClosedAt Instant

	// Turns is the position of the task that ended last.
	Turns int  `gorm:"->"`
	Chat  Chat `gorm:"-"`
}

// A Context is what turns leave behind in their conversation for the next.
type Context struct {
	// WorkDir is the working directory, or empty for the workspace.
	WorkDir string
	// HistoryFrom is the position of the last turn that prompts leave out, and FoldedTo of the last that they shorten.
	HistoryFrom, FoldedTo int
	// HasRefs says that a prompt has named a reference.
	HasRefs bool
	// Private says that the model has read a file or another private source.
	Private bool
}

// Advance takes over what is not zero in next, and reports whether that changed anything. Positions never go back.
func (c *Context) Advance(next Context) bool {
	before := *c
	*c = Context{
		cmp.Or(next.WorkDir, c.WorkDir), max(next.HistoryFrom, c.HistoryFrom), max(next.FoldedTo, c.FoldedTo),
		next.HasRefs || c.HasRefs, next.Private || c.Private,
	}
	return *c != before
}

// Continues reports whether the conversation can have more turns.
func (c *Conversation) Continues() bool { return c.ClosedAt == 0 || c.JobID != 0 }

func (c *Conversation) setChat(chat Chat) { c.Chat = chat }

const selectConversation = `SELECT c.*, ` + chatColumns + `,
	(SELECT coalesce(max(position), 0) FROM tasks WHERE conversation_id = c.id AND position > 0) AS turns
	FROM conversations c JOIN chats ON chats.id = c.chat_id `

// Conversation returns a conversation, or nil.
func (r Reader) Conversation(id ConversationID) (*Conversation, error) {
	return first(withChats[Conversation](r, selectConversation+`WHERE c.id = ?`, id))
}

// CurrentConversation returns the open conversation of a chat's thread, or nil.
func (r Reader) CurrentConversation(channel, address, thread string) (*Conversation, error) {
	return first(withChats[Conversation](r, selectConversation+`WHERE chats.channel = ? AND chats.address = ? AND c.thread = ? AND c.closed_at = 0`,
		channel, address, thread))
}

// ConversationOf returns the conversation of a task, or nil.
func (r Reader) ConversationOf(task TaskID) (*Conversation, error) {
	return first(withChats[Conversation](r, selectConversation+`WHERE c.id = (SELECT conversation_id FROM tasks WHERE id = ?)`, task))
}

// BackgroundOf returns the conversation that holds another's background work, or nil.
func (r Reader) BackgroundOf(id ConversationID) (*Conversation, error) {
	return first(withChats[Conversation](r, selectConversation+`WHERE c.about <> 0 AND c.about = ?`, id))
}

// AddConversation opens a conversation in c.Chat, and sets its ID.
func (tx *Tx) AddConversation(c *Conversation) error {
	c.ChatID, c.CreatedAt = c.Chat.ID, tx.Now
	return tx.db.Create(c).Error
}

// SaveConversation stores the fields of c that can change.
func (tx *Tx) SaveConversation(c *Conversation) error {
	return tx.exec(`UPDATE conversations SET policy = ?, cautious = ?, model = ?, work_dir = ?, history_from = ?, folded_to = ?,
		has_refs = ?, private = ?, warned_at = ?, closed_at = ? WHERE id = ?`,
		c.Policy, c.Cautious, c.Model, c.WorkDir, c.HistoryFrom, c.FoldedTo, c.HasRefs, c.Private, c.WarnedAt, c.ClosedAt, c.ID)
}
