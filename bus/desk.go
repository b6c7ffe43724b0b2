package bus

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/clawgate/clawgate/store"
)

var errNoConversation = errors.New("no such conversation")

// A desk is the bus inside one transaction. It reads each conversation once, so
// that everything done in the transaction sees the same tasks.
type desk struct {
	*Bus
	tx    *store.Tx
	lines []*line
	owed  []debt
	// offers are the conversations that have become ready, on a shared bus.
	offers []store.Offer
	// tabbed are the tabs that the transaction may have changed.
	tabbed []*tab
	// posted is the outbound that was queued last.
	posted store.OutboundID
	// said, unless it is nil, gathers the outbounds that are queued.
	said []*Outbound
}

// A line is a conversation with the tasks that are open in it.
type line struct {
	*store.Conversation
	// tasks are in the order of their ids. One that ends stays until the transaction does.
	tasks []*store.Task
	// partial says that more tasks may be queued behind these.
	partial bool
}

// line returns a conversation by its id.
func (d *desk) line(id store.ConversationID) (*line, error) {
	if i := slices.IndexFunc(d.lines, func(l *line) bool { return l.ID == id }); i >= 0 {
		return d.lines[i], nil
	}
	conversation, err := d.tx.Conversation(id)
	if err != nil {
		return nil, err
	}
	if conversation == nil {
		return nil, fmt.Errorf("%w: %d", errNoConversation, id)
	}
	return d.read(conversation)
}

// lineAt returns the current conversation at a place, opening one if there is none.
func (d *desk) lineAt(place Place) (*line, error) {
	if i := slices.IndexFunc(d.lines, func(l *line) bool { return l.ClosedAt == 0 && l.place() == place }); i >= 0 {
		return d.lines[i], nil
	}
	conversation, err := d.tx.CurrentConversation(place.Channel, place.Chat, place.Thread)
	if err != nil {
		return nil, err
	}
	if conversation != nil && (conversation.Chat.Direct || !place.Direct) {
		return d.read(conversation)
	}
	chat, err := d.tx.EnsureChat(place.Channel, place.Chat, place.Direct)
	switch {
	case err != nil:
		return nil, err
	case conversation != nil || chat.Address != place.Chat: // it has turned out to be direct, or has moved
		return d.lineAt(PlaceOf(*chat, place.Thread))
	}
	return d.open(&store.Conversation{Chat: *chat, Thread: place.Thread, Agent: chat.Agent})
}

func (d *desk) open(conversation *store.Conversation) (*line, error) {
	l := &line{Conversation: conversation}
	d.lines = append(d.lines, l)
	return l, d.tx.AddConversation(conversation)
}

func (d *desk) read(conversation *store.Conversation) (*line, error) {
	if i := slices.IndexFunc(d.lines, func(l *line) bool { return l.ID == conversation.ID }); i >= 0 {
		d.lines[i].Chat = conversation.Chat
		return d.lines[i], nil
	}
	l := &line{Conversation: conversation}
	d.lines = append(d.lines, l)
	return l, d.readTasks(l)
}

func (d *desk) readTasks(l *line) (err error) {
	l.tasks, err = d.tx.OpenTasks(l.ID)
	slices.SortFunc(l.tasks, func(a, b *store.Task) int { return cmp.Compare(a.ID, b.ID) })
	l.partial = len(l.where(unread)) == store.QueueWindow
	return err
}

// readAllTasks is for the rare change that must see the whole queue.
func (d *desk) readAllTasks(l *line) (err error) {
	l.tasks, err = d.tx.AllOpenTasks(l.ID)
	l.partial = false
	return err
}

// unattended reports whether nobody waits for the conversation's work, which then yields to people and shows no progress.
func (l *line) unattended() bool { return l.About != 0 || l.JobID != 0 }

func (l *line) place() Place { return PlaceOf(l.Chat, l.Thread) }

func (l *line) sourceOf(task *store.Task) Source {
	return Source{Task: task.ID, Chat: l.Chat, Thread: l.Thread, ReplyTo: task.Input.ID}
}

// PlaceOf returns the place of a thread in a stored chat.
func PlaceOf(chat Chat, thread string) Place {
	return Place{Channel: chat.Channel, Chat: chat.Address, Direct: chat.Direct, Thread: thread}
}

// first returns the oldest task that matches, or nil.
func (l *line) first(match func(*store.Task) bool) *store.Task {
	if i := slices.IndexFunc(l.tasks, match); i >= 0 {
		return l.tasks[i]
	}
	return nil
}

func (l *line) where(match func(*store.Task) bool) []*store.Task {
	return slices.DeleteFunc(slices.Clone(l.tasks), func(t *store.Task) bool { return !match(t) })
}

func (l *line) task(id store.TaskID) *store.Task {
	return l.first(func(t *store.Task) bool { return t.ID == id })
}

func queued(t *store.Task) bool  { return t.State == store.TaskQueued }
func unread(t *store.Task) bool  { return queued(t) && t.ParentID == 0 && t.Lease == 0 }
func running(t *store.Task) bool { return t.State == store.TaskRunning }
func waiting(t *store.Task) bool { return t.State.Waiting() }
