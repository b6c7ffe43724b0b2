package store

import "gorm.io/gorm/clause"

// DefaultAgent names the agent of a chat that has chosen no other.
const DefaultAgent = "main"

// An Executor is how an agent goes about a turn.
type Executor string

// The executors.
const (
	React Executor = ""      // call the model and its tools until there is an answer
	Naive Executor = "naive" // one model call, with no tools
	Plan  Executor = "plan"  // break the task into steps, and run each as a child
)

// An Agent is a persona with its models, tools and files.
type Agent struct {
	Name        string   `gorm:"primaryKey"`
	Aliases     []string `gorm:"serializer:json"`
	Description string
	// Avatar is an emoji, or a few characters.
	Avatar string
	// Persona opens the system prompt. Empty means the stock one.
	Persona string
	// Tools are the names, which may hold *, of all that it may use. Nil means every tool.
	Tools []string `gorm:"serializer:json"`
	// OffersAll turns tool profiles off.
	OffersAll bool
	// Model, Auxiliary and Embedding name entries of the settings. Empty means the default.
	Model, Auxiliary, Embedding string
	// Root names the folder that holds its skills and a workspace for each chat.
	Root     string
	Executor Executor
	// Policy is that of its conversations until an admin chooses another. Empty means the default.
	Policy string
	// EagerRecall searches memory with every message.
	EagerRecall bool
	// Chats says where members may use it: in "channel:id", in "channel:*", or in "*". The most exact key counts.
	Chats map[string]bool `gorm:"serializer:json"`
	// Role marks a built-in role. As a child it may work in any chat of which Chats says nothing.
	Role     bool
	Disabled bool
	// Deleted marks one that is kept only so that no other agent comes by its name.
	Deleted bool
}

// AvailableTo reports whether a chat's members may use the agent, in a conversation or as a child.
func (a Agent) AvailableTo(chat Chat, asChild bool) bool {
	for _, key := range []string{chat.Channel + ":" + chat.Address, chat.Channel + ":" + chat.FormerAddress, chat.Channel + ":*", "*"} {
		if available, ok := a.Chats[key]; ok {
			return available
		}
	}
	return a.Role && asChild
}

// Agents returns the stored agents, deleted ones included.
func (r Reader) Agents() ([]Agent, error) {
	return rows[Agent](r, `SELECT * FROM agents ORDER BY name`)
}

// SaveAgent stores an agent, in place of any with its name.
func (tx *Tx) SaveAgent(a Agent) error {
	tx.alertNodes()
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&a).Error
}
