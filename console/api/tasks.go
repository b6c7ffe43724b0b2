package api

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

func idOf[T ~int64](id T) string { return strconv.FormatInt(int64(id), 10) }

// parseID returns zero, which names nothing, for what is no id.
func parseID[T ~int64](id string) T {
	n, _ := strconv.ParseInt(id, 10, 64)
	return T(n)
}

// An ownTask is a turn of one of the token's callers.
type ownTask struct {
	*store.Task
	conversation *store.Conversation
}

// task returns the one that the path names.
func (c *call) task() (ownTask, error) {
	return c.ownTask(parseID[store.TaskID](c.r.PathValue("task")))
}

func (c *call) ownTask(id store.TaskID) (t ownTask, err error) {
	if t.Task, err = c.Store.Task(id); t.Task != nil && t.ParentID == 0 && c.owns(t.Requester) {
		t.conversation, err = c.Store.ConversationOf(id)
	}
	if err == nil && (t.conversation == nil || t.conversation.About != 0) {
		err = notFound("task")
	}
	return t, err
}

type task struct {
	ID       string          `json:"id"`
	State    store.TaskState `json:"state"`
	Agent    string          `json:"agent"`
	User     string          `json:"user,omitempty"`
	Answer   string          `json:"answer,omitempty"`
	Failure  string          `json:"failure,omitempty"`
	Messages []message       `json:"messages"`
	Usage    *usage          `json:"usage"`
	Created  time.Time       `json:"created_at"`
	Ended    time.Time       `json:"ended_at,omitzero"`
}

type message struct {
	ID      string             `json:"id"`
	Kind    store.OutboundKind `json:"kind"`
	Text    string             `json:"text"`
	File    *file              `json:"file,omitempty"`
	Pause   string             `json:"pause,omitempty"`
	Created time.Time          `json:"created_at"`
}

type file struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	URL  string `json:"url"`
}

func fileOf(o *bus.Outbound) *file {
	if o.File == nil {
		return nil
	}
	return &file{o.File.Name, o.File.Size, fileURL(o)}
}

func (c *call) messageOf(o *bus.Outbound) (message, error) {
	m := message{ID: idOf(o.ID), Kind: o.Kind, Text: o.Text, File: fileOf(o), Created: timeOf(o.CreatedAt)}
	if o.PauseID == 0 {
		return m, nil
	}
	p, err := c.Store.Pause(o.PauseID)
	if p != nil {
		m.Pause = p.Code
	}
	return m, err
}

func (c *call) messagesOf(all []*bus.Outbound) (_ []message, err error) {
	messages := make([]message, len(all))
	for i, o := range all {
		if messages[i], err = c.messageOf(o); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// view returns a task as it stands. Its messages are read after it, so one that has ended has them all.
func (c *call) view(id store.TaskID) (task, error) {
	t, err := c.ownTask(id)
	if err != nil {
		return task{}, err
	}
	v := task{ID: idOf(id), State: t.State, Agent: cmp.Or(t.conversation.Agent, store.DefaultAgent), Failure: t.Failure, Created: timeOf(t.CreatedAt), Ended: timeOf(t.EndedAt)}
	if _, v.User = t.Requester.Caller(); t.State == store.TaskWaitingChildren {
		if state, _, err := c.Bus.Standing(t.ConversationID, id); err != nil {
			return v, err
		} else if state.Waiting() {
			v.State = state
		}
	}
	sent, err := c.Store.TaskOutbounds(id, t.conversation.ChatID, 0)
	if err != nil {
		return v, err
	}
	for _, o := range sent {
		if o.Kind == store.OutboundReply {
			v.Answer = o.Text
		}
	}
	if v.Messages, err = c.messagesOf(sent); err != nil {
		return v, err
	}
	v.Usage, err = c.usageOf(id, 0)
	return v, err
}

func (c *call) sendTask(status int, id store.TaskID) error {
	v, err := c.view(id)
	if err != nil {
		return err
	}
	return c.send(status, v)
}

func (c *call) getTask() error {
	return c.sendTask(http.StatusOK, parseID[store.TaskID](c.r.PathValue("task")))
}

func (c *call) submitTask() error {
	var request struct {
		Text   string     `json:"text"`
		Agent  string     `json:"agent"`
		User   string     `json:"user"`
		Stream bool       `json:"stream"`
		Files  givenFiles `json:"files"`
	}
	body, err := c.decode(&request)
	if err != nil {
		return err
	}
	if strings.TrimSpace(request.Text) == "" && len(request.Files) == 0 {
		return invalid("text", "A task needs a text or a file.")
	}
	s, err := c.newSubmission(body, request.User, "agent", request.Agent)
	if err != nil {
		return err
	}
	s.Literal, s.WithEvents, s.Message.Text = true, request.Stream, request.Text
	for _, f := range request.Files {
		attachment, err := s.attach("files", f.Name, f.Data)
		if err != nil {
			return err
		}
		s.Message.Attachments = append(s.Message.Attachments, attachment)
	}
	if err := cmp.Or(s.count(request.Text), c.roomForTask(s.Key)); err != nil {
		return err
	}
	ticket, err := c.submit(s)
	if err != nil {
		return err
	}
	defer ticket.Close()
	c.w.Header().Set("Location", "/api/tasks/"+idOf(ticket.TaskID))
	switch {
	case s.WithEvents:
		return c.relay(ticket.TaskID, ticket.Reader)
	case ticket.Repeated:
		return c.sendTask(http.StatusOK, ticket.TaskID)
	}
	return c.sendTask(http.StatusCreated, ticket.TaskID)
}

// roomForTask bounds the work that a token leaves behind it, which no open request accounts for.
func (c *call) roomForTask(key string) error {
	open, err := c.Store.CountOpenTasksOfToken(c.token.Token)
	if open < maxOpenTasks {
		return err
	}
	if earlier, err := c.Store.Receipt(key); earlier != nil || err != nil {
		return err
	}
	return tooMany("A token may have %d tasks that have not ended.", maxOpenTasks)
}

func (c *call) stopTask() error {
	t, err := c.task()
	if err == nil {
		err = c.Bus.Stop(t.ID)
	}
	if err != nil {
		return err
	}
	return c.sendTask(http.StatusOK, t.ID)
}

func (c *call) followTask() error {
	t, err := c.task()
	if err != nil {
		return err
	}
	reader := c.port.Watch(t.conversation, t.ID, parseID[store.OutboundID](c.r.Header.Get("Last-Event-ID")))
	defer reader.Close()
	return c.relay(t.ID, reader)
}

// relay streams a task from how it stands to how it has ended, through any pauses.
func (c *call) relay(id store.TaskID, reader *bus.Reader) error {
	if err := cmp.Or(c.emitTask("task", id), c.flush()); err != nil {
		return err
	}
	for {
		news, err := reader.Next(c.ctx)
		for _, event := range news.Events {
			if err == nil {
				err = c.emit("activity", 0, event)
			}
		}
		for _, o := range news.Messages {
			var m message
			if err == nil {
				m, err = c.messageOf(o)
			}
			if err == nil {
				err = c.emit("message", o.ID, m)
			}
		}
		if err == nil && news.State.Ended() {
			return c.emitTask("end", id)
		}
		if err = cmp.Or(err, c.flush()); err != nil {
			return err
		}
	}
}

func (c *call) emitTask(event string, id store.TaskID) error {
	v, err := c.view(id)
	if err = cmp.Or(err, c.revoked()); err != nil {
		return err
	}
	return c.emit(event, 0, v)
}
