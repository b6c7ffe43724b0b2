package bus

import (
	"slices"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// CommandInfo describes a chat command to people.
type CommandInfo struct {
	// Name has no slash. Usage shows the arguments, if there are any.
	Name, Usage, Help string
}

// A Command is settled during intake, without a model call. Its functions run
// inside the transaction, so they must be quick.
type Command struct {
	CommandInfo
	// Run returns the reply, in Markdown. An error is the store's, and fails the intake.
	Run func(*Invocation) (string, error)
	// Status, if set, returns the feature's lines for /status.
	Status func(*Invocation) []string
}

// An Invocation is one use of a [Command].
type Invocation struct {
	// Args is what follows the command's name, trimmed.
	Args    string
	Sender  PersonID
	ByAdmin bool
	// Conversation may be changed, and then saved with [Invocation.Save].
	Conversation *store.Conversation
	// Buttons may be set, and go with the reply. One whose Data starts with a slash stands for that command.
	Buttons []Button

	desk *desk
	line *line
	in   Inbound
}

// Save stores changes to the conversation. They hold from a running task's next step.
func (call *Invocation) Save() error { return call.desk.tx.SaveConversation(call.Conversation) }

// Tx returns the transaction in which the command runs.
func (call *Invocation) Tx() *store.Tx { return call.desk.tx }

// Rehearsal returns the run that the sender's next message would get, to look at and not to commit.
func (call *Invocation) Rehearsal() *Run {
	return &Run{bus: call.desk.Bus, view: view{Task: store.Task{Requester: call.Sender}, Conversation: *call.Conversation}}
}

// Queue makes the command a task of some kind, which takes its turn in the conversation.
func (call *Invocation) Queue(kind store.TaskKind) error {
	in := call.in
	if refused, err := call.desk.refusesRequest(call.line, in); refused || err != nil {
		return err
	}
	return call.desk.add(call.line, &store.Task{Kind: kind, Requester: in.Person(), RequesterName: in.Sender.Name, Input: in.Message})
}

// Background queues work as [Change.Background] does.
func (call *Invocation) Background(tasks ...store.Task) error {
	return call.desk.queueBackground(call.line, call.Sender, call.in.Sender.Name, tasks...)
}

// command runs the command that a message is, if it is one.
func (d *desk) command(l *line, in Inbound) (bool, error) {
	name, args := parseCommand(in.Message)
	commands := d.config().Commands
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name })
	if i < 0 {
		return false, nil
	}
	if refused, err := d.refusesCommand(l, in); refused || err != nil {
		return true, err
	}
	call := &Invocation{Args: args, Sender: in.Person(), ByAdmin: d.fromAdmin(in), Conversation: l.Conversation, desk: d, line: l, in: in}
	reply, err := commands[i].Run(call)
	if err != nil || reply == "" {
		return true, err
	}
	return true, d.reply(l, in, reply, call.Buttons...)
}

// unknownCommand catches a mistyped command. With more words, as in "/tmp is
// full", the message is for the agent.
func (d *desk) unknownCommand(l *line, in Inbound) (bool, error) {
	name, args := parseCommand(in.Message)
	if name == "" || args != "" {
		return false, nil
	}
	if refused, err := d.refusesCommand(l, in); refused || err != nil {
		return true, err
	}
	return true, d.reply(l, in, d.say("I do not know the command `/%s`. /help lists the ones that I do.", text.Head(name, 40)))
}

// parseCommand returns an empty name if the message does not look like a command.
func parseCommand(m Message) (name, args string) {
	name, ok := strings.CutPrefix(strings.TrimSpace(m.Text), "/")
	if !ok || m.ForwardedFrom != "" {
		return "", ""
	}
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, args = name[:end], strings.TrimSpace(name[end:])
	}
	name = strings.ToLower(name)
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") != "" {
		return "", ""
	}
	return name, args
}
