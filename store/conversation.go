package store

// A ConversationID names a [Conversation].
type ConversationID int64

// A Conversation is one thread of history in a chat.
type Conversation struct {
	ID     ConversationID
	ChatID ChatID
	Thread string
	// Policy is the one that an admin chose, or empty for the default.
	Policy string
	// Cautious says that a member asked for every call to be approved.
	Cautious bool
	// WorkDir is the working directory, or empty for the workspace.
	WorkDir string
	// HistoryFrom is the position of the last turn that no longer fits in a prompt.
	HistoryFrom         int
	CreatedAt, ClosedAt Instant

	// Turns is the position of the task that ended last.
	Turns int  `gorm:"->"`
	Chat  Chat `gorm:"-"`
}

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

// AddConversation opens a conversation in c.Chat, and sets its ID.
func (tx *Tx) AddConversation(c *Conversation) error {
	c.ChatID, c.CreatedAt = c.Chat.ID, tx.Now
	return tx.db.Create(c).Error
}

// SaveConversation stores the fields of c that can change.
func (tx *Tx) SaveConversation(c *Conversation) error {
	return tx.exec(`UPDATE conversations SET policy = ?, cautious = ?, work_dir = ?, history_from = ?, closed_at = ? WHERE id = ?`,
		c.Policy, c.Cautious, c.WorkDir, c.HistoryFrom, c.ClosedAt, c.ID)
}
