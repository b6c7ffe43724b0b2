package xiaoyi

import (
	"slices"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

// A Session is one person's conversation with the agent.
type Session struct {
	server *Server
	id     string
	app    string
	pushID string
	tasks  []*Task
	calls  map[string]string // the method of each cancel and clear that awaits its answer, by request id
	texts  []Text
}

// A Task is what one message has opened.
type Task struct {
	ID string
	// State is the latest status, and Working counts the times that it was set to that.
	State   string
	Working int
	Closed  bool

	request  string
	link     *link // which brought it
	closedBy *link // nil if the person closed it
}

// A Text is a piece of Markdown that the person has been shown.
type Text struct {
	Markdown string
	// Task is empty for a push, and Notification for all else.
	Task, Notification string
	At                 time.Time

	artifact string
}

// Session returns the session with this id, which it creates if need be.
func (s *Server) Session(id string) *Session {
	return look(s, func() *Session {
		if s.sessions == nil {
			s.sessions = map[string]*Session{}
		}
		if s.sessions[id] == nil {
			s.sessions[id] = &Session{server: s, id: id, app: s.opaqueID("app-"), calls: map[string]string{}}
		}
		return s.sessions[id]
	})
}

// A Part is one part of a message.
type Part = object

// Say sends text.
func (p *Session) Say(text string) { p.Send(Part{"kind": "text", "text": text}) }

// File returns a part that links to data, which the server has under its own address, baseURL.
func (s *Server) File(baseURL, name string, data []byte) Part {
	return look(s, func() Part {
		if s.files == nil {
			s.files = map[string][]byte{}
		}
		path := s.opaqueID("/files/")
		s.files[path] = append([]byte{}, data...)
		return Part{"kind": "file", "file": object{"name": name, "mimeType": "application/octet-stream", "uri": baseURL + path}}
	})
}

// Send sends a message, which opens a task. It is lost if the agent has no socket.
func (p *Session) Send(parts ...Part) {
	s := p.server
	s.change(func() {
		if p.pushID != "" {
			parts = append(slices.Clip(parts), Part{"kind": "data", "data": object{"variables": object{"systemVariables": object{"push_id": p.pushID}}}})
		}
		task := &Task{ID: s.opaqueID("task-"), request: s.opaqueID("request-")}
		p.tasks = append(p.tasks, task)
		s.latest = []byte(must.JSON(object{
			"jsonrpc": "2.0", "id": task.request, "method": "message/stream", "agentId": AgentID, "sessionId": p.app,
			"params": object{"id": task.ID, "sessionId": p.id, "message": object{"role": "user", "parts": parts}},
		}))
		task.link = s.send(s.latest)
	})
}

// AllowPush has the session's messages carry a push id from now on.
func (p *Session) AllowPush() { p.server.change(func() { p.pushID = "push-" + p.id }) }

// Reopen closes the app and opens it again, which changes the id at the top of its requests.
func (p *Session) Reopen() { p.server.change(func() { p.app = p.server.opaqueID("app-") }) }

// Cancel stops the open tasks. Which id the service sends for the session is not known, so byApp chooses.
func (p *Session) Cancel(byApp bool) { p.call("tasks/cancel", byApp) }

// Clear clears the context. It names the session as Cancel does.
func (p *Session) Clear(byApp bool) { p.call("clearContext", byApp) }

func (p *Session) call(method string, byApp bool) {
	s := p.server
	s.change(func() {
		id, session := s.opaqueID("request-"), p.id
		if byApp {
			session = p.app
		}
		p.calls[id] = method
		for _, task := range p.tasks {
			task.Closed = task.Closed || method == "tasks/cancel"
		}
		s.send([]byte(must.JSON(object{"jsonrpc": "2.0", "id": id, "method": method, "sessionId": session})))
	})
}

// Unanswered counts the cancels and clears that await their answer.
func (p *Session) Unanswered() int { return look(p.server, func() int { return len(p.calls) }) }

// Texts lists what the person has been shown, oldest first.
func (p *Session) Texts() []Text {
	return look(p.server, func() []Text { return slices.Clone(p.texts) })
}

// Tasks lists the session's tasks, oldest first.
func (p *Session) Tasks() []Task {
	return look(p.server, func() (tasks []Task) {
		for _, task := range p.tasks {
			tasks = append(tasks, *task)
		}
		return tasks
	})
}
