package bus

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

func (b *Bus) builtinCommands() []Command {
	return []Command{
		{CommandInfo: CommandInfo{Name: "start", Help: "Say hello"}, Run: b.start},
		{CommandInfo: CommandInfo{Name: "help", Help: "List the commands"}, Run: b.help},
		{CommandInfo: CommandInfo{Name: "new", Help: "Start a new conversation; files are kept"}, Run: startOver},
		{CommandInfo: CommandInfo{Name: "stop", Help: "Stop the work under way"}, Run: stop},
		{CommandInfo: CommandInfo{Name: "status", Help: "Show what is running or waiting"}, Run: b.status},
		{CommandInfo: CommandInfo{Name: "whoami", Help: "Show your id and role"}, Run: whoami},
		{CommandInfo: CommandInfo{Name: "approve", Usage: "ID", Help: "Approve a request"}, Run: decide(choiceApprove)},
		{CommandInfo: CommandInfo{Name: "reject", Usage: "ID", Help: "Reject a request"}, Run: decide(choiceReject)},
	}
}

func (b *Bus) start(call *Invocation) (string, error) {
	commands, err := b.help(call)
	return "Hello! Tell me what you need, or send me a file to work on. I ask before I do anything risky.\n\n" + commands, err
}

func (b *Bus) help(*Invocation) (string, error) {
	lines := make([]string, len(b.commands))
	for i, c := range b.commands {
		lines[i] = strings.TrimSpace("/"+c.Name+" "+c.Usage) + " — " + c.Help
	}
	return strings.Join(lines, "\n"), nil
}

func whoami(call *Invocation) (string, error) {
	role := "a member"
	if call.ByAdmin {
		role = "an admin"
	}
	return fmt.Sprintf("You are `%s`, %s. This chat's id is `%s`.", call.in.Person(), role, call.in.Place.Chat), nil
}

// openTasks returns the open tasks that the sender may stop, and whether there are others.
func (call *Invocation) openTasks() (theirs []*store.Task, others bool, err error) {
	if err := call.desk.readAllTasks(call.line); err != nil {
		return nil, false, err
	}
	all := call.line.where(func(t *store.Task) bool { return !t.Input.Overheard })
	theirs = slices.DeleteFunc(slices.Clone(all), func(t *store.Task) bool { return !call.ByAdmin && t.Requester != call.in.Person() })
	return theirs, len(theirs) < len(all), nil
}

func stop(call *Invocation) (string, error) {
	tasks, others, err := call.openTasks()
	switch {
	case err != nil:
		return "", err
	case len(tasks) > 0:
		return "", call.cancel(tasks)
	case others:
		return "The work under way is someone else's. Only they or an admin can stop it.", nil
	}
	return "Nothing is running.", nil
}

// cancel stops tasks, with one notice for each requester.
func (call *Invocation) cancel(tasks []*store.Task) error {
	// Held questions go first, so that none is shown only to be cancelled.
	for _, task := range tasks {
		if waiting(task) {
			if err := call.desk.cancelPause(task); err != nil {
				return err
			}
		}
	}
	told := map[PersonID]bool{}
	for _, task := range tasks {
		notice := ""
		if !told[task.Requester] {
			told[task.Requester], notice = true, "Stopped."
		}
		if err := call.desk.abort(call.line, task, store.TaskCancelled, notice); err != nil {
			return err
		}
	}
	return nil
}

// startOver is /new. An admin's choice of policy carries over.
func startOver(call *Invocation) (string, error) {
	tasks, others, err := call.openTasks()
	if err != nil || others {
		return "Someone else's request is still open here. Wait for it, or ask an admin to /stop it.", err
	}
	if err := call.cancel(tasks); err != nil {
		return "", err
	}
	old := call.Conversation
	old.ClosedAt = call.desk.tx.Now
	if err := call.Save(); err != nil {
		return "", err
	}
	_, err = call.desk.open(&store.Conversation{Chat: old.Chat, Thread: old.Thread, Policy: old.Policy})
	return "This is a new conversation. Your files are still here.", err
}

func (b *Bus) status(call *Invocation) (string, error) {
	d, l := call.desk, call.line
	if err := d.readAllTasks(l); err != nil {
		return "", err
	}
	var lines []string
	for _, task := range l.where(func(t *store.Task) bool { return !queued(t) }) {
		doing := "Working on"
		switch task.State {
		case store.TaskWaitingInput:
			doing = "Waiting for an answer on"
		case store.TaskWaitingApproval:
			p, err := d.tx.Pause(task.PauseID)
			if err != nil {
				return "", err
			}
			doing = "Waiting for approval `" + p.Code + "` on"
		}
		age := d.tx.Now.Time().Sub(task.CreatedAt.Time()).Round(time.Second)
		lines = append(lines, fmt.Sprintf("%s “%s” (%s, %s ago).", doing, text.Literal(text.Excerpt(task.Input.Text, 60)), text.Literal(task.RequesterName), age))
	}
	if n := len(l.where(queued)); n > 0 {
		lines = append(lines, fmt.Sprintf("Queued messages: %d.", n))
	}
	if len(lines) == 0 {
		lines = append(lines, "Idle: nothing is running or waiting.")
	}
	for _, command := range b.commands {
		if command.Status != nil {
			lines = append(lines, command.Status(call)...)
		}
	}
	return strings.Join(lines, "\n"), nil
}
