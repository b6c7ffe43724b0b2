package feishu

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

const (
	ackDeadline = 3 * time.Second
	insistEvery = 25 * time.Millisecond
)

// outlet is the way by which events leave.
type outlet struct {
	queues  map[*chat][]*delivery // a chat is here while its worker runs
	latest  *message              // of a person's
	acks    []bool
	tickets map[string]bool
	sockets []*socket

	poster  *http.Client
	webhook string
	hookUp  bool
}

func newOutlet() outlet {
	return outlet{
		queues: map[*chat][]*delivery{}, tickets: map[string]bool{},
		poster: &http.Client{Timeout: ackDeadline, Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
	}
}

type delivery struct {
	chat  *chat
	kind  string
	event object
	tries int
}

func (d *delivery) isPress() bool { return d.kind == "card.action.trigger" }

func (s *Server) announce(m *message) {
	fields := m.fields(func(id string) any { return object{"open_id": id, "union_id": "on_" + id, "user_id": nil} })
	fields["message_type"], fields["content"], fields["chat_type"] = m.kind, m.content, "group"
	if m.chat.direct() {
		fields["chat_type"] = "p2p"
	}
	sender := object{"sender_id": object{"open_id": m.sender, "union_id": "on_" + m.sender}, "sender_type": "user"}
	s.queue(&delivery{chat: m.chat, kind: "im.message.receive_v1", event: object{"sender": sender, "message": fields}})
}

func (s *Server) announcePress(by *Seat, message, value string) {
	s.queue(&delivery{chat: by.chat, kind: "card.action.trigger", event: object{
		"operator": object{"open_id": by.person}, "token": s.newID("c"), "host": "im_message",
		"action":  object{"tag": "button", "value": json.RawMessage(value)},
		"context": object{"open_message_id": message, "open_chat_id": by.chat.id},
	}})
}

// Announce delivers any other event.
func (s *Server) Announce(kind string, event map[string]any) {
	s.change(func() { s.queue(&delivery{kind: kind, event: event}) })
}

// Redeliver implements [platform.Driver].
func (s *Server) Redeliver() {
	s.change(func() {
		if s.latest != nil {
			s.announce(s.latest)
		}
	})
}

// Acks says of each offer of an event so far whether it was acknowledged in time.
func (s *Server) Acks() []bool {
	return look(s, func() []bool { return append([]bool{}, s.acks...) })
}

// envelope wraps an event, under a new id each time.
func (s *Server) envelope(d *delivery) []byte {
	return []byte(must.JSON(object{"schema": "2.0", "event": d.event, "header": object{
		"event_id": look(s, func() string { return s.newID("event") }), "event_type": d.kind, "app_id": AppID,
		"create_time": strconv.FormatInt(time.Now().UnixMilli(), 10), "token": VerificationToken,
	}}))
}

func (s *Server) queue(d *delivery) {
	select {
	case <-s.closed:
		return
	default:
	}
	waiting, running := s.queues[d.chat]
	if s.queues[d.chat] = append(waiting, d); !running {
		s.workers.Go(func() { s.drain(d.chat) })
	}
}

// drain offers a chat's events in order. Unless it is to insist, it does not wait for a socket's acknowledgements.
func (s *Server) drain(c *chat) {
	offer := s.offerOnSocket
	if s.options.Webhook {
		offer = s.offerToWebhook
	}
	for {
		d := look(s, func() *delivery {
			waiting := s.queues[c]
			if len(waiting) == 0 {
				delete(s.queues, c)
				return nil
			}
			s.queues[c] = waiting[1:]
			return waiting[0]
		})
		if d == nil {
			return
		}
		if !s.options.Insistent {
			acknowledged := offer(d)
			s.workers.Go(func() { s.retryUnless(acknowledged(), d) })
			continue
		}
		for !offer(d)() && !d.isPress() {
			if !s.sleep(insistEvery) {
				return
			}
		}
	}
}

func (s *Server) retryUnless(acknowledged bool, d *delivery) {
	s.change(func() { s.acks = append(s.acks, acknowledged) })
	if !acknowledged && !d.isPress() && d.tries < len(s.options.Retries) && s.sleep(s.options.Retries[d.tries]) {
		d.tries++
		s.change(func() { s.queue(d) })
	}
}

// sleep is false if the server has closed.
func (s *Server) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.closed:
		return false
	}
}

// checkResponse notes an answer to a press that would show its user an error.
func (s *Server) checkResponse(d *delivery, response []byte) {
	var fields object
	if d.isPress() && (json.Unmarshal(response, &fields) != nil || fields == nil) {
		s.change(func() { s.violate("the answer to a press is no JSON object: %q", response) })
	}
}

// Connected implements [platform.Driver].
func (s *Server) Connected() bool {
	if s.options.Webhook {
		return s.probe()
	}
	return look(s, func() bool { return len(s.sockets) > 0 })
}

// Disconnect implements [platform.Driver].
func (s *Server) Disconnect() {
	s.change(func() {
		for _, socket := range s.sockets {
			socket.conn.Close()
		}
		s.sockets = nil
	})
	s.poster.CloseIdleConnections()
}
