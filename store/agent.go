package store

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
	Name        string `gorm:"primaryKey"`
	Description string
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
	Disabled    bool
}
