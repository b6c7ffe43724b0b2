// Package chat is the console's chat and its inbox.
//
// The chat is a channel like any other, with no loop and no approvals of its own. Its pages show the store.
// Only the reply that a model is still writing is held in memory, and that comes through the bus's port.
package chat

import (
	"embed"
	"os"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

//go:embed files
var files embed.FS

// Config sets up a [Chat].
type Config struct {
	Bus    *bus.Bus
	Store  *store.Store
	Agents *roster.Roster
	// Agent returns the one that the settings in force have built.
	Agent func() *agent.Agent
	// Spool is the bus's, where uploads wait for their turn.
	Spool string
}

// A Chat serves the conversations of the console, and shows those of the other channels.
type Chat struct {
	Config
	port *port
}

// New attaches the console's channel to a bus.
func New(c Config) *Chat {
	chat := &Chat{c, newPort(c.Spool)}
	c.Bus.Attach(store.ConsoleChannel, chat.port)
	return chat
}

// Area returns the pages.
func (c *Chat) Area() web.Area {
	const maxBody = maxUpload + 2*maxText
	return web.Area{Files: files, Funcs: map[string]any{"face": c.face, "initial": initial}, Routes: []web.Route{
		{Pattern: "GET /{$}", Serve: func(r *web.Request) error { return r.Redirect("/chat", "") }},
		{Pattern: "GET /chat", Serve: c.showNew},
		{Pattern: "POST /chat", Serve: c.begin, MaxBody: maxBody},
		{Pattern: "GET /chat/events", Serve: c.followNew},
		{Pattern: "GET /chat/controls", Serve: c.showControls},
		{Pattern: "GET /chat/list", Serve: c.showList},
		{Pattern: "GET /chat/threads", Serve: c.showThreads},
		{Pattern: "GET /chat/others", Serve: c.showOthers},
		{Pattern: "GET /chat/mentions", Serve: c.showMentions},

		{Pattern: "GET /chat/{id}", Serve: c.in(c.show)},
		{Pattern: "GET /chat/{id}/earlier", Serve: c.in(c.showEarlier)},
		{Pattern: "GET /chat/{id}/events", Serve: c.in(c.follow)},
		{Pattern: "POST /chat/{id}", Serve: c.inOwn(c.send), MaxBody: maxBody},
		{Pattern: "POST /chat/{id}/policy", Serve: c.inOwn(c.choosePolicy)},
		{Pattern: "POST /chat/{id}/clear", Serve: c.inOwn(c.clear)},
		{Pattern: "GET /chat/{id}/edit", Serve: c.inOwn(c.showThreadForm)},
		{Pattern: "POST /chat/{id}/edit", Serve: c.inOwn(c.editThread)},
		{Pattern: "POST /chat/{id}/pin", Serve: c.inOwn(c.pin)},
		{Pattern: "POST /chat/{id}/delete", Serve: c.inOwn(c.deleteThread)},

		{Pattern: "GET /projects/{project}", Serve: c.showProjectForm},
		{Pattern: "POST /projects/{project}", Serve: c.saveProject},
		{Pattern: "POST /projects/{project}/delete", Serve: c.deleteProject},

		{Pattern: "GET /turns/{task}", Serve: c.of(c.showChild)},
		{Pattern: "GET /turns/{task}/children", Serve: c.of(c.showChildren)},
		{Pattern: "GET /turns/{task}/calls/{step}/{call}", Serve: c.of(c.showCall)},
		{Pattern: "GET /turns/{task}/uploads/{n}", Serve: c.of(c.getUpload)},
		{Pattern: "POST /turns/{task}/stop", Serve: c.of(c.stop)},
		{Pattern: "GET /sent/{outbound}", Serve: c.getFile},

		{Pattern: "GET /inbox", Serve: c.showInbox},
		{Pattern: "GET /inbox/news", Serve: c.showNews},
		{Pattern: "POST /inbox/{code}", Serve: c.settle},
	}}
}

// A room is a conversation of any channel.
type room struct {
	*store.Conversation
	// Listed is its entry in the list, if it is the console's.
	Listed *store.Thread
}

// Own reports whether the console can write in it.
func (m room) Own() bool { return m.Listed != nil && m.Listed.ConversationID == m.ID }

// room returns nil for a conversation that does not exist, or has been deleted.
func (c *Chat) room(id store.ConversationID) (*room, error) {
	conversation, err := c.Store.Conversation(id)
	if conversation == nil {
		return nil, err
	}
	m := &room{Conversation: conversation}
	if m.Chat.Channel == store.ConsoleChannel {
		if m.Listed, err = c.Store.Thread(m.Thread); m.Listed == nil {
			return nil, err
		}
	}
	return m, nil
}

// in adapts a route that names a conversation.
func (c *Chat) in(serve func(*web.Request, *room) error) func(*web.Request) error {
	return func(r *web.Request) error {
		switch m, err := c.room(store.ConversationID(r.Number("id"))); {
		case err != nil:
			return err
		case m == nil:
			return r.NotFound()
		default:
			return serve(r, m)
		}
	}
}

// inOwn adapts a route that needs the current conversation of one of the console's threads.
func (c *Chat) inOwn(serve func(*web.Request, *room) error) func(*web.Request) error {
	return c.in(func(r *web.Request, m *room) error {
		if !m.Own() {
			return readOnly(r)
		}
		return serve(r, m)
	})
}

func readOnly(r *web.Request) error {
	return web.Invalid("", r.Say("This conversation has ended or belongs to another channel, so it can only be read."))
}

// of adapts a route that names a task.
func (c *Chat) of(serve func(*web.Request, *store.Task) error) func(*web.Request) error {
	return func(r *web.Request) error {
		task, err := c.Store.Task(store.TaskID(r.Number("task")))
		gone := task == nil
		if !gone {
			gone, err = c.Store.BeingDeleted(task.ConversationID)
		}
		switch {
		case err != nil:
			return err
		case gone:
			return r.NotFound()
		default:
			return serve(r, task)
		}
	}
}

func (c *Chat) getUpload(r *web.Request, task *store.Task) error {
	n := r.Number("n")
	m, err := c.room(task.ConversationID)
	if err != nil {
		return err
	}
	if m == nil || n < 0 || n >= int64(len(task.Input.Attachments)) {
		return r.NotFound()
	}
	attachment := task.Input.Attachments[n]
	file, err := c.Agent().OpenUpload(m.Conversation, task, int(n))
	if err != nil && attachment.Channel == store.ConsoleChannel { // its turn may not have begun
		file, err = os.OpenInRoot(c.Spool, attachment.Ref)
	}
	return download(r, attachment.Name, file, err)
}

func (c *Chat) getFile(r *web.Request) error {
	o, err := c.Store.Outbound(store.OutboundID(r.Number("outbound")))
	if err != nil {
		return err
	}
	if o == nil || o.File == nil || !o.Kept {
		return r.NotFound()
	}
	file, err := os.Open(o.File.Path)
	return download(r, o.File.Name, file, err)
}

func download(r *web.Request, name string, file *os.File, opening error) error {
	if opening != nil {
		return r.NotFound()
	}
	defer file.Close()
	return r.Download(name, file)
}
