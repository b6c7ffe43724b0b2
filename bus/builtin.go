package bus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

func (b *Bus) builtinCommands(language locale.Language) []Command {
	return []Command{
		{CommandInfo: CommandInfo{Name: "start", Help: language.Say("Say hello")}, Run: b.start},
		{CommandInfo: CommandInfo{Name: "help", Help: language.Say("List the commands")}, Run: b.help},
		{CommandInfo: CommandInfo{Name: "new", Help: language.Say("Start a new conversation; files are kept")}, Run: startOver},
		{CommandInfo: CommandInfo{Name: "stop", Help: language.Say("Stop the work under way")}, Run: stop},
		{CommandInfo: CommandInfo{Name: "status", Help: language.Say("Show what is running or waiting")}, Run: b.status},
		{CommandInfo: CommandInfo{Name: "whoami", Help: language.Say("Show your id and role")}, Run: whoami},
		{CommandInfo: CommandInfo{Name: "approve", Usage: "ID", Help: language.Say("Approve a request")}, Run: decide(choiceApprove)},
		{CommandInfo: CommandInfo{Name: "reject", Usage: "ID", Help: language.Say("Reject a request")}, Run: decide(choiceReject)},
		{CommandInfo: CommandInfo{Name: "pending", Help: language.Say("Show the questions and requests that wait for you")}, Run: direct(pending)},
		{CommandInfo: CommandInfo{Name: "link", Usage: "[CODE]", Help: language.Say("Link your account on another platform")}, Run: direct(link)},
		{CommandInfo: CommandInfo{Name: "unlink", Help: language.Say("Undo this account's links")}, Run: direct(unlink)},
		{CommandInfo: CommandInfo{Name: "pair", Usage: "CODE", Help: language.Say("Become an admin, with a code from the gateway")}, Run: pair},
		{CommandInfo: CommandInfo{Name: "admit", Usage: "[CODE|here]", Help: language.Say("Let someone in, or this group")}, Run: admit},
		{CommandInfo: CommandInfo{Name: "refuse", Usage: "CODE", Help: language.Say("Keep out someone who asks to be let in")}, Run: refuse},
	}
}

func (b *Bus) start(call *Invocation) (string, error) {
	commands, err := b.help(call)
	return b.say("Hello! Tell me what you need, or send me a file to work on. I ask before I do anything risky.") + "\n\n" + commands, err
}

func (b *Bus) help(*Invocation) (string, error) {
	var lines []string
	for _, c := range b.config().Commands {
		lines = append(lines, strings.TrimSpace("/"+c.Name+" "+c.Usage)+" — "+c.Help)
	}
	return strings.Join(lines, "\n"), nil
}

func whoami(call *Invocation) (string, error) {
	d, in := call.desk, call.in
	role := d.say("a member")
	if call.ByAdmin {
		role = d.say("an admin")
	}
	lines := []string{d.say("You are `%s`, %s. This chat's id is `%s`.", in.Person(), role, in.Place.person())}
	linked, err := d.tx.Linked(in.Person())
	for _, other := range linked {
		if in.Place.Direct {
			lines = append(lines, d.say("Linked with `%s`.", other))
		}
	}
	return strings.Join(lines, "\n"), err
}

// openTasks returns the open tasks of some conversations that the sender may stop, and whether there are others.
func (call *Invocation) openTasks(lines ...*line) (theirs []*store.Task, others bool, err error) {
	var all []*store.Task
	for _, l := range lines {
		if err := call.desk.readAllTasks(l); err != nil {
			return nil, false, err
		}
		all = append(all, l.where(func(t *store.Task) bool { return !t.Input.Overheard && t.ParentID == 0 && t.Kind != store.TaskErase })...)
	}
	theirs = slices.DeleteFunc(slices.Clone(all), func(t *store.Task) bool { return !call.ByAdmin && t.Requester != call.in.Person() })
	return theirs, len(theirs) < len(all), nil
}

func stop(call *Invocation) (string, error) {
	lines, err := call.desk.withJobs(call.line)
	if err != nil {
		return "", err
	}
	tasks, others, err := call.openTasks(lines...)
	switch {
	case err != nil:
		return "", err
	case len(tasks) > 0:
		return "", call.cancel(tasks, lines...)
	case others:
		return call.desk.say("The work under way is someone else's. Only they or an admin can stop it."), nil
	}
	return call.desk.say("Nothing is running."), nil
}

// cancel stops tasks of some conversations, with one notice for each requester.
func (call *Invocation) cancel(tasks []*store.Task, lines ...*line) error {
	// Held questions go first, so that none is shown only to be cancelled.
	for _, l := range lines {
		for _, task := range l.where(func(t *store.Task) bool { return waiting(t) && slices.Contains(tasks, l.root(t)) }) {
			if err := call.desk.cancelPause(task); err != nil {
				return err
			}
		}
	}
	told := map[PersonID]bool{}
	for _, task := range tasks {
		notice := ""
		if !told[task.Requester] {
			told[task.Requester], notice = true, call.desk.say("Stopped.")
		}
		l, err := call.desk.line(task.ConversationID)
		if err != nil {
			return err
		}
		if err := call.desk.abort(l, task, store.TaskCancelled, notice); err != nil {
			return err
		}
	}
	return nil
}

// startOver is /new.
func startOver(call *Invocation) (string, error) {
	refusal, err := call.StartOver(call.Conversation.Agent)
	return cmp.Or(refusal, call.desk.say("This is a new conversation. Your files are still here.")), err
}

// StartOver stops the conversation's work and opens another with an agent, or
// returns why not. An admin's choices of policy and model carry over.
func (call *Invocation) StartOver(agent string) (refusal string, _ error) {
	if c := call.Conversation; c.Chat.Channel == store.APIChannel && agent != c.Agent {
		return call.desk.say("Through the API, each request names its agent."), nil
	}
	tasks, others, err := call.openTasks(call.line)
	if err != nil || others {
		return call.desk.say("Someone else's request is still open here. Wait for it, or ask an admin to /stop it."), err
	}
	if err := call.cancel(tasks, call.line); err != nil {
		return "", err
	}
	old := call.Conversation
	old.ClosedAt = call.desk.tx.Now
	if err := call.Save(); err != nil {
		return "", err
	}
	_, err = call.desk.open(&store.Conversation{Chat: old.Chat, Thread: old.Thread, Agent: agent, Policy: old.Policy, Model: old.Model})
	return "", err
}

// openWork returns the lines of /status for what is open in a conversation.
func (d *desk) openWork(l *line) ([]string, error) {
	if err := d.readAllTasks(l); err != nil {
		return nil, err
	}
	var lines []string
	for _, task := range l.where(func(t *store.Task) bool { return waiting(t) || t.ParentID == 0 && !unread(t) }) {
		doing := d.say("Working on")
		switch task.State {
		case store.TaskWaitingInput:
			doing = d.say("Waiting for an answer on")
		case store.TaskWaitingApproval:
			p, err := d.tx.Pause(task.PauseID)
			if err != nil {
				return nil, err
			}
			doing = d.say("Waiting for approval `%s` on", p.Code)
		}
		if l.JobID != 0 {
			doing = d.say("Job `%d`:", l.JobID) + " " + doing
		}
		age := d.tx.Now.Time().Sub(task.CreatedAt.Time()).Round(time.Second)
		lines = append(lines, d.say("%s “%s” (%s, %s ago).", doing, text.Literal(text.Excerpt(task.Input.Text, 60)), text.Literal(task.RequesterName), age))
		if task.Report != nil && task.Report.Total > 0 {
			lines = append(lines, d.progressLine(task))
		}
	}
	if n := len(l.where(unread)); n > 0 {
		lines = append(lines, d.say("Queued messages: %d.", n))
	}
	return lines, nil
}

func (b *Bus) status(call *Invocation) (string, error) {
	conversations, err := call.desk.withJobs(call.line)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, l := range conversations {
		work, err := call.desk.openWork(l)
		if err != nil {
			return "", err
		}
		lines = append(lines, work...)
	}
	if len(lines) == 0 {
		lines = append(lines, b.say("Idle: nothing is running or waiting."))
	}
	for _, command := range b.config().Commands {
		if command.Status != nil {
			lines = append(lines, command.Status(call)...)
		}
	}
	return strings.Join(lines, "\n"), nil
}
