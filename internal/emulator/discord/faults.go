package discord

import (
	"net/http"
	"slices"
	"time"
)

// Conditions last until they are changed. The zero value is an ordinary day.
type Conditions struct {
	// ContentIntent is the Message Content switch in the developer portal.
	ContentIntent bool
	// Withheld are the bits of permissions that the list of the bot's servers leaves out.
	Withheld int64
	// Lenient lifts the rate limits.
	Lenient bool
	// BadToken treats the token as reset.
	BadToken bool
	// Outage is a route that fails with 503.
	Outage string
	// Unreachable refuses new sockets.
	Unreachable bool
	// NoAcks leaves heartbeats unanswered, and Mute sends nothing at all, not even Hello.
	NoAcks, Mute bool
	// GuildDown makes the server unavailable, as in an outage.
	GuildDown bool
	// ShortReplay forgets events once a heartbeat has named them, and resumes without them.
	ShortReplay bool
}

// Set changes the conditions.
func (s *Server) Set(change func(*Conditions)) {
	defer s.change()()
	wasDown := s.conditions.GuildDown
	change(&s.conditions)
	switch down := s.conditions.GuildDown; {
	case down && !wasDown:
		s.broadcast("GUILD_DELETE", object{"id": GuildID, "unavailable": true})
	case wasDown && !down:
		s.broadcast("GUILD_CREATE", s.guild())
	}
}

// A Fault spoils the next call of one route.
type Fault struct {
	// Route is one of the route constants, or [Hello] or [Identify], which are answered by op 7.
	Route string
	// Status and Code are the answer. Without a Code, or a Wait, it is a proxy's page.
	Status, Code int
	// Wait is what a 429 asks for, of all routes if it is Global.
	Wait   time.Duration
	Global bool
	// Done carries out the call first. With no Status, the connection then breaks.
	Done bool
}

// Fail adds a fault.
func (s *Server) Fail(fault Fault) {
	defer s.change()()
	s.faults = append(s.faults, fault)
}

func (s *Server) takeFault(route string) (fault Fault, ok bool) {
	i := slices.IndexFunc(s.faults, func(f Fault) bool { return f.Route == route })
	if i < 0 {
		return Fault{}, false
	}
	fault = s.faults[i]
	s.faults = slices.Delete(s.faults, i, i+1)
	return fault, true
}

// Throttle answers the next send with a 429.
func (s *Server) Throttle(wait time.Duration) {
	s.Fail(Fault{Route: CreateMessage, Status: http.StatusTooManyRequests, Wait: wait})
}

// LoseAnswer carries out the next send, and breaks the connection instead of answering.
func (s *Server) LoseAnswer() { s.Fail(Fault{Route: CreateMessage, Done: true}) }

// Disconnect drops every socket. Their sessions can be resumed for a while.
func (s *Server) Disconnect() {
	defer s.change()()
	for socket := range s.sockets {
		s.detach(socket)
		socket.conn.Close()
	}
}

// CloseWith closes every socket with a code.
func (s *Server) CloseWith(code int) {
	defer s.change()()
	for socket := range s.sockets {
		s.dismiss(socket, code)
	}
}

// SendOp sends every socket a frame that is not an event, such as op 7 or 9.
func (s *Server) SendOp(op int, data any) {
	defer s.change()()
	for socket := range s.sockets {
		socket.send(object{"op": op, "d": data})
	}
}

// Dispatch sends every session an event as it is given.
func (s *Server) Dispatch(kind string, data any) {
	defer s.change()()
	s.broadcast(kind, data)
}

// ForgetSessions ends the sessions that have no socket, as time would.
func (s *Server) ForgetSessions() {
	defer s.change()()
	for id, session := range s.sessions {
		if session.socket == nil {
			delete(s.sessions, id)
		}
	}
}

// Redeliver repeats the event of the latest message of a person's.
func (s *Server) Redeliver() {
	defer s.change()()
	if s.latest != nil {
		s.announce("MESSAGE_CREATE", s.latest)
	}
}
