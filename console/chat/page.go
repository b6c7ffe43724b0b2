package chat

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

// pageSize is how many turns and asides are read at once.
const pageSize = 15

// A cursor is a place in a conversation's two histories.
type cursor struct {
	turn  int
	aside store.OutboundID
}

var newest = cursor{math.MaxInt32, math.MaxInt64}

func cursorOf(r *web.Request) cursor {
	return cursor{int(r.Number("turn")), store.OutboundID(r.Number("aside"))}
}

func (c cursor) query() string { return fmt.Sprintf("?turn=%d&aside=%d", c.turn, c.aside) }

// A stretch is some of a conversation's past.
type stretch struct {
	turns  []*store.Task
	asides []*store.Outbound
	// first is before all of it, and more says that there is something before that.
	first cursor
	more  bool
}

// between returns the newest page of what lies between two cursors.
func (c *Chat) between(m *room, after, before cursor) (s stretch, err error) {
	turns, err := c.Store.EndedTurns(m.ID, after.turn, before.turn, pageSize+1)
	var asides []*store.Outbound
	if err == nil && m.Listed != nil && m.JobID == 0 {
		asides, err = c.Store.Asides(m.Conversation, after.aside, before.aside, pageSize+1)
	}
	for s.first = before; len(turns)+len(asides) > 0 && len(s.turns)+len(s.asides) < pageSize; {
		if len(asides) == 0 || len(turns) > 0 && turns[0].EndedAt > asides[0].CreatedAt {
			s.first.turn, s.turns, turns = turns[0].Position, append(s.turns, turns[0]), turns[1:]
		} else {
			s.first.aside, s.asides, asides = asides[0].ID, append(s.asides, asides[0]), asides[1:]
		}
	}
	s.more = len(turns)+len(asides) > 0
	return s, err
}

// A view is a conversation as it stands. A new one has no ID.
type view struct {
	*room
	agent.Abilities
	Title   string
	Entries []entry
	// Earlier and Events are the addresses of what comes before the entries, and after.
	Earlier, Events string
	// Cleared is the conversation that this one replaced, or 0.
	Cleared store.ConversationID
	// Pauses wait for a person.
	Pauses           []*store.Pause
	Running, Waiting bool
	Messages         int
	Voice            bool
	Policies         []policy.Name

	// These are for the whole page.
	List    *list
	Agents  []store.Agent
	Project *store.Project

	last cursor
	// skipped says that more than a page has happened since the cursor that it was read from.
	skipped bool
}

// look returns what is open in a conversation, and the last page of what has happened since a cursor.
func (c *Chat) look(r *web.Request, m *room, since cursor) (*view, error) {
	v := c.blank(r, m)
	// Open tasks are read first: one that ends in between is in the second read.
	open, err := c.Store.OpenTasks(m.ID)
	if err != nil {
		return nil, err
	}
	past, err := c.between(m, since, newest)
	if err != nil {
		return nil, err
	}
	if v.last, v.skipped = since, past.more; past.more {
		v.Earlier = fmt.Sprint(pathOf(m.ID), "/earlier", past.first.query())
	}
	if len(past.turns) > 0 {
		v.last.turn = past.turns[0].Position
	}
	if len(past.asides) > 0 {
		v.last.aside = past.asides[0].ID
	}
	unanswered, err := c.Store.Unanswered(m.ID)
	if err != nil {
		return nil, err
	}
	v.Messages = 2*max(m.Turns, v.last.turn) - unanswered
	open = slices.DeleteFunc(open, func(t *store.Task) bool {
		return slices.ContainsFunc(past.turns, func(ended *store.Task) bool { return ended.ID == t.ID })
	})
	for _, task := range open {
		v.Running = v.Running || !task.State.Waiting() && task.HeldUntil == 0
		if task.ParentID == 0 {
			past.turns, v.Messages = append(past.turns, task), v.Messages+1
		}
	}
	if v.Pauses, err = c.pausesIn(m, open); err != nil {
		return nil, err
	}
	v.Waiting = len(v.Pauses) > 0
	if m.Listed == nil && len(past.turns) > 0 && m.Chat.Direct {
		v.Title = cmp.Or(past.turns[0].RequesterName, v.Title)
	}
	v.Entries, err = c.entriesOf(m, past.turns, past.asides)
	return v, err
}

func (c *Chat) blank(r *web.Request, m *room) *view {
	a := c.Agent()
	v := &view{room: m, Abilities: a.AbilitiesIn(m.Conversation), Voice: a.Voice != nil, Title: m.Chat.Address}
	if m.Listed != nil {
		custom, _ := a.Policies.Names() // choosing one would give the cause
		v.Title = cmp.Or(m.Listed.Title, r.Say("New conversation"))
		v.Policies = append([]policy.Name{policy.Workspace, policy.Manual, policy.Unrestricted}, custom...)
		if !slices.Contains(v.Policies, v.Policy) { // its file is gone
			v.Policies = append(v.Policies, v.Policy)
		}
	}
	return v
}

// pausesIn returns the pending pauses of some tasks, and those that the console's thread has been shown for others, such as its jobs.
func (c *Chat) pausesIn(m *room, open []*store.Task) (pauses []*store.Pause, _ error) {
	var ids []store.PauseID
	for _, task := range only(open, func(t *store.Task) bool { return t.State.Waiting() }) {
		ids = append(ids, task.PauseID)
	}
	for _, kind := range []store.OutboundKind{store.OutboundApproval, store.OutboundQuestion} {
		if !m.Own() {
			break
		}
		prompts, err := c.Store.OpenPrompts(m.ChatID, m.Thread, kind)
		if err != nil {
			return nil, err
		}
		for _, prompt := range prompts {
			ids = append(ids, prompt.PauseID)
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		p, err := c.Store.Pause(id)
		if err != nil {
			return nil, err
		}
		if p != nil && p.State == store.PausePending {
			pauses = append(pauses, p)
		}
	}
	return pauses, nil
}

// write puts the reply that the model is producing into its bubble.
func (v *view) write(n news) {
	for _, e := range v.Entries {
		if r := e.Reply; r != nil {
			r.Thinking, r.Writing, r.Retrying = "", "", ""
			if r.ID == n.task && r.State == store.TaskRunning && r.asksModel {
				r.Thinking, r.Writing, r.Retrying = n.reasoning, n.text, n.failure
			}
		}
	}
}

func pathOf(id store.ConversationID) string { return fmt.Sprint("/chat/", id) }

func (c *Chat) show(r *web.Request, m *room) error {
	n := c.port.take(&watcher{thread: m.watched()})
	v, err := c.look(r, m, cursor{})
	if err != nil {
		return err
	}
	if v.write(n); m.Continues() {
		v.Events = pathOf(m.ID) + "/events" + v.last.query()
	}
	if v.Cleared, err = c.Store.ConversationBefore(m.Conversation); err != nil {
		return err
	}
	if v.List, err = c.list(r, listQuery{Current: m.ID, Others: m.Listed == nil}); err != nil {
		return err
	}
	return r.Page(v.Title, "chat", v)
}

// watched returns the thread whose events are the conversation's, or "" if the port hears none.
func (m room) watched() string {
	if m.Own() {
		return m.Thread
	}
	return ""
}

func (c *Chat) showEarlier(r *web.Request, m *room) error {
	past, err := c.between(m, cursor{}, cursorOf(r))
	if err != nil {
		return err
	}
	v := &view{room: m}
	if past.more {
		v.Earlier = pathOf(m.ID) + "/earlier" + past.first.query()
	}
	if v.Entries, err = c.entriesOf(m, past.turns, past.asides); err != nil {
		return err
	}
	return r.Fragment("entries", v)
}

// unbegun returns the view of a conversation whose first message is yet to be sent.
func (c *Chat) unbegun(r *web.Request) (*view, error) {
	place := bus.ConsolePlace("")
	m := &room{&store.Conversation{Chat: store.Chat{Channel: place.Channel, Address: place.Chat, Direct: true}}, &store.Thread{}}
	m.Agent = cmp.Or(r.FormValue("agent"), store.DefaultAgent)
	project, err := c.Store.Project(store.ProjectID(r.Number("project")))
	switch {
	case err != nil:
		return nil, err
	case project != nil:
		m.Agent = project.Agent
	case r.Number("project") != 0:
		return nil, r.NotFound()
	}
	v := c.blank(r, m)
	v.Project, v.Agents = project, c.available()
	return v, nil
}

func (c *Chat) showNew(r *web.Request) error {
	v, err := c.unbegun(r)
	if err != nil {
		return err
	}
	v.Events = "/chat/events"
	if v.List, err = c.list(r, listQuery{}); err != nil {
		return err
	}
	return r.Page(r.Say("Chat"), "chat", v)
}

// showControls brings a new conversation's controls up to date with its agent, and with the settings.
func (c *Chat) showControls(r *web.Request) error {
	v, err := c.unbegun(r)
	if err != nil {
		return err
	}
	return r.Fragment("new-controls", v)
}
