package discord

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// The steps of a socket's handshake, as [Server.Calls] and a [Fault] name them.
const (
	Hello    = "hello"
	Identify = "identify"
	Resume   = "resume"
)

// HeartbeatInterval is what Hello asks for.
const HeartbeatInterval = 41250 * time.Millisecond

const (
	resumeWindow = 3 * time.Minute
	replayKept   = 5000 // events

	intentGuilds, intentGuildMessages, intentDirectMessages, intentContent = 1 << 0, 1 << 9, 1 << 12, 1 << 15
)

type socket struct {
	conn    *websocket.Conn
	out     chan any // frames, or a close code
	session *session
	frames  window
}

// send never blocks: like Discord, it drops a client that does not read.
func (c *socket) send(frame any) {
	select {
	case c.out <- frame:
	default:
		c.conn.Close()
	}
}

func (c *socket) write() {
	for frame := range c.out {
		// A failed write shows as a failed read.
		if code, ok := frame.(int); ok {
			_ = c.conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""))
		} else {
			_ = c.conn.WriteMessage(websocket.TextMessage, toJSON(frame))
		}
	}
}

type session struct {
	id      string
	intents int
	seq     int
	replay  []object // the latest events, ending at seq
	socket  *socket
	left    time.Time
}

func (s *session) dispatch(kind string, data any) {
	s.seq++
	frame := object{"op": 0, "t": kind, "s": s.seq, "d": data}
	s.replay = append(s.replay[max(0, len(s.replay)-replayKept):], frame)
	if s.socket != nil {
		s.socket.send(frame)
	}
}

// broadcast sends an event that needs no intent but GUILDS, which Identify insists on.
func (s *Server) broadcast(kind string, data any) {
	for _, session := range s.sessions {
		session.dispatch(kind, data)
	}
}

// announce sends the event of a message, as each session's intents let it be seen.
func (s *Server) announce(kind string, m *message) {
	needed := intentGuildMessages
	if m.channel.kind == Direct {
		needed = intentDirectMessages
	} else if s.conditions.GuildDown || m.channel.denied&ViewChannel != 0 {
		return
	}
	for _, session := range s.sessions {
		if session.intents&needed == 0 {
			continue
		}
		event := s.show(m, session.intents&intentContent != 0)
		if m.channel.kind != Direct {
			event["guild_id"], event["member"] = GuildID, s.member(m.author)
		}
		session.dispatch(kind, event)
	}
}

// Connected reports whether a session has a socket.
func (s *Server) Connected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for socket := range s.sockets {
		if socket.session != nil {
			return true
		}
	}
	return false
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	unreachable := s.conditions.Unreachable
	s.mu.Unlock()
	if unreachable {
		http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
		return
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	conn.SetCloseHandler(func(int, string) error { return nil })
	c := &socket{conn: conn, out: make(chan any, 2*replayKept)}
	go c.write()
	s.greet(c, r)
	for err == nil {
		var data []byte
		_ = conn.SetReadDeadline(time.Now().Add(2 * HeartbeatInterval)) // a failure shows in the read
		if _, data, err = conn.ReadMessage(); err == nil {
			s.hear(c, data)
		}
	}
	defer s.change()()
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok && closed.Code <= websocket.CloseGoingAway {
		for id, session := range s.sessions {
			if session == c.session {
				delete(s.sessions, id)
			}
		}
	}
	s.detach(c)
	close(c.out)
}

func (s *Server) greet(c *socket, r *http.Request) {
	defer s.change()()
	s.sockets[c], s.host = true, r.Host
	if query := r.URL.Query(); query.Get("v") != "9" && query.Get("v") != "10" || query.Get("encoding") != "json" {
		s.expel(c, 4012, "a socket without a current version and an encoding")
	} else if _, ok := s.takeFault(Hello); ok {
		c.send(object{"op": 7, "d": nil})
	} else if !s.conditions.Mute {
		c.send(object{"op": 10, "d": object{"heartbeat_interval": HeartbeatInterval.Milliseconds()}})
	}
}

// detach stops a socket's events, and starts the time in which its session can be resumed.
func (s *Server) detach(c *socket) {
	delete(s.sockets, c)
	if c.session != nil && c.session.socket == c {
		c.session.socket, c.session.left = nil, time.Now()
	}
}

func (s *Server) dismiss(c *socket, code int) {
	s.detach(c)
	c.send(code)
}

func (s *Server) expel(c *socket, code int, violation string) {
	s.violate("%s (closed with %d)", violation, code)
	s.dismiss(c, code)
}

// A greeting is the data of Identify or Resume.
type greeting struct {
	Token      string
	Intents    int
	Properties map[string]string
	SessionID  string `json:"session_id"`
	Seq        int
}

func (s *Server) hear(c *socket, data []byte) {
	defer s.change()()
	var frame struct {
		Op int
		D  json.RawMessage
	}
	var g greeting
	switch {
	case !s.sockets[c] || s.conditions.Mute:
	case len(data) > 4096 || json.Unmarshal(data, &frame) != nil:
		s.expel(c, 4002, "a frame that is too long or not JSON")
	case c.frames.take(120, time.Minute) > 0:
		s.expel(c, 4008, "over 120 frames in a minute")
	case frame.Op == 1:
		s.heartbeat(c, frame.D)
	case frame.Op != 2 && frame.Op != 6:
		s.expel(c, 4001, "an unknown opcode")
	case c.session != nil:
		s.expel(c, 4005, "a second Identify or Resume")
	case json.Unmarshal(frame.D, &g) != nil:
		s.expel(c, 4002, "an Identify or Resume of the wrong shape")
	case strings.TrimPrefix(g.Token, "Bot ") != Token || s.conditions.BadToken:
		s.dismiss(c, 4004)
	case frame.Op == 2:
		s.identify(c, g)
	default:
		s.resume(c, g)
	}
}

func (s *Server) heartbeat(c *socket, data []byte) {
	var seq int
	if json.Unmarshal(data, &seq) != nil || c.session != nil && seq > c.session.seq {
		s.expel(c, 4007, "a heartbeat for an event that was never sent")
		return
	}
	if session := c.session; session != nil && s.conditions.ShortReplay {
		session.replay = session.replay[max(0, len(session.replay)-(session.seq-seq)):]
	}
	if !s.conditions.NoAcks {
		c.send(object{"op": 11})
	}
}

func (s *Server) identify(c *socket, g greeting) {
	s.calls = append(s.calls, Identify)
	if s.window(Identify).take(1000, 24*time.Hour) > 0 {
		s.conditions.BadToken = true
		s.expel(c, 4004, "over 1000 identifies in a day, so the token was reset")
		return
	}
	switch _, faulty := s.takeFault(Identify); {
	case faulty:
		c.send(object{"op": 7, "d": nil})
	case g.Intents&intentGuilds == 0 || len(g.Properties) == 0:
		s.expel(c, 4013, "an Identify without properties or the GUILDS intent")
	case g.Intents&intentContent != 0 && !s.conditions.ContentIntent:
		s.dismiss(c, 4014)
	case !s.conditions.Lenient && time.Since(s.identified) < 5*time.Second:
		c.send(object{"op": 9, "d": false})
	default:
		s.identified = time.Now()
		s.expireSessions()
		c.session = &session{id: "session" + decimal(s.newID()), intents: g.Intents, socket: c}
		s.sessions[c.session.id] = c.session
		c.session.dispatch("READY", object{
			"v": 9, "session_id": c.session.id, "resume_gateway_url": "ws://" + s.host + "/resume",
			"user": user(bot), "application": object{"id": AppID}, "guilds": []object{{"id": GuildID, "unavailable": true}},
		})
		if !s.conditions.GuildDown {
			c.session.dispatch("GUILD_CREATE", s.guild())
		}
	}
}

func (s *Server) resume(c *socket, g greeting) {
	s.calls = append(s.calls, Resume)
	s.expireSessions()
	session := s.sessions[g.SessionID]
	switch {
	case session == nil || session.seq-g.Seq > len(session.replay) && !s.conditions.ShortReplay:
		c.send(object{"op": 9, "d": false})
	case g.Seq > session.seq:
		s.expel(c, 4007, "a Resume from an event that was never sent")
	default:
		if session.socket != nil {
			s.dismiss(session.socket, 4000)
		}
		c.session, session.socket = session, c
		for _, frame := range session.replay[max(0, len(session.replay)-(session.seq-g.Seq)):] {
			c.send(frame)
		}
		session.dispatch("RESUMED", object{})
	}
}

func (s *Server) expireSessions() {
	for id, session := range s.sessions {
		if session.socket == nil && time.Since(session.left) > resumeWindow {
			delete(s.sessions, id)
		}
	}
}
