package xiaoyi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"
)

// A link is one socket of the agent's.
type link struct {
	conn *websocket.Conn
	out  chan []byte
	deaf bool
}

func (s *Server) serveLink(w http.ResponseWriter, r *http.Request) {
	refusal := s.judge(r)
	if refusal == RefuseByStatus || r.Header.Get("X-Agent-Id") != AgentID {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	if refusal == RefuseByClosing {
		_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Now().Add(time.Second)) // it closes either way
		return
	}

	l := &link{conn: conn, out: make(chan []byte, 4096)}
	go func() {
		for frame := range l.out {
			_ = conn.WriteMessage(websocket.TextMessage, frame) // the reader sees the failure too
		}
	}()
	defer s.change(func() {
		s.links = slices.DeleteFunc(s.links, func(other *link) bool { return other == l })
		close(l.out)
	})
	pong := conn.PingHandler()
	conn.SetPingHandler(func(payload string) error {
		if look(s, func() bool { return l.deaf }) {
			return nil
		}
		return pong(payload)
	})
	for first := true; ; first = false {
		kind, frame, err := conn.ReadMessage()
		if err != nil {
			return
		}
		s.change(func() {
			if err := s.receive(l, first, kind, frame); err != nil {
				s.violations = append(s.violations, fmt.Sprintf("%v: %.300s", err, frame))
			}
		})
	}
}

func (s *Server) receive(l *link, first bool, kind int, frame []byte) error {
	var e envelope
	switch {
	case l.deaf:
	case kind != websocket.TextMessage || json.Unmarshal(frame, &e) != nil:
		return errors.New("a frame is not a JSON envelope in a text message")
	case e.AgentID != AgentID:
		return errors.New("a frame does not name the agent")
	case first != (e.Type == "clawd_bot_init"):
		return errors.New("clawd_bot_init must be the first frame, and only that")
	case first:
		s.links = append(s.links, l)
	case e.Type == "heartbeat":
		s.heartbeats++
	case e.Type == "agent_response":
		return s.respond(l, e)
	default:
		return errors.New("unknown msgType")
	}
	return nil
}

// send offers a frame on the oldest socket, which it returns. With none, the frame is lost.
func (s *Server) send(frame []byte) *link {
	if len(s.links) == 0 {
		return nil
	}
	s.links[0].send(frame)
	return s.links[0]
}

func (l *link) send(frame []byte) {
	if l.deaf {
		return
	}
	select {
	case l.out <- frame:
	default: // the agent has stopped reading
		l.conn.Close()
	}
}

// Send offers any text as a frame, sensible or not.
func (s *Server) Send(frame string) { s.change(func() { s.send([]byte(frame)) }) }

// Redeliver offers the latest message once more, on the newest socket.
func (s *Server) Redeliver() {
	s.change(func() {
		if len(s.links) > 0 && s.latest != nil {
			s.links[len(s.links)-1].send(s.latest)
		}
	})
}

// Links counts the sockets that are ready.
func (s *Server) Links() int { return look(s, func() int { return len(s.links) }) }

// Heartbeats counts the heartbeat frames so far.
func (s *Server) Heartbeats() int { return look(s, func() int { return s.heartbeats }) }

// Deafen leaves the present sockets open, but nothing passes through them any more, pings included.
func (s *Server) Deafen() {
	s.change(func() {
		for _, l := range s.links {
			l.deaf = true
		}
	})
}

// Disconnect breaks the oldest n sockets without warning.
func (s *Server) Disconnect(n int) {
	s.change(func() {
		n = min(n, len(s.links))
		for _, l := range s.links[:n] {
			l.conn.Close()
		}
		s.links = s.links[n:]
	})
}
