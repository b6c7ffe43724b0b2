package feishu

import (
	"fmt"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
	"github.com/clawgate/clawgate/internal/emulator/platform"
)

// A Seat is one person in one chat or topic.
type Seat struct {
	server *Server
	person string
	chat   *chat
	topic  *message // its first message, or nil
}

// Seat seats a person in a topic of a group. Group 0 is their direct chat, and topic 0 the chat itself.
func (s *Server) Seat(group, topic, person int) *Seat {
	if group == 0 {
		return s.seat(directPrefix+s.UserID(person), topic, person)
	}
	return s.Group(group, topic, person).(*Seat)
}

func (s *Server) seat(chat string, topic, person int) *Seat {
	s.mu.Lock()
	defer s.mu.Unlock()
	seat := &Seat{server: s, person: s.UserID(person), chat: s.chat(chat)}
	if topic != 0 && seat.chat.topics[topic] == nil {
		first := &message{chat: seat.chat, sender: seat.person, kind: "text", content: must.JSON(object{"text": fmt.Sprint("Topic ", topic)}), thread: s.newID("omt")}
		s.add(first, nil)
		seat.chat.topics[topic] = first
	}
	seat.topic = seat.chat.topics[topic]
	return seat
}

// A Draft is any message that a person can send.
type Draft struct {
	// Kind is the message type, and Content its JSON, in which $KEY stands for the key of Data.
	Kind, Content string
	Data          []byte
	// Mentions are the open ids for which @_user_1 and the following keys stand.
	Mentions []string
	ReplyTo  string
	// Holds are the ids of the messages in a merged forward.
	Holds []string
	// At is when it was sent, if not now.
	At time.Time
	// Unheard leaves it in the history without an event, as when the platform has given up on that.
	Unheard bool
}

// Text returns the draft of a text message.
func Text(text string, mentions ...string) Draft {
	return Draft{Kind: "text", Content: must.JSON(object{"text": text}), Mentions: mentions}
}

// Send sends a message, and returns its id.
func (seat *Seat) Send(d Draft) string {
	s, m := seat.server, &message{chat: seat.chat, sender: seat.person, kind: d.Kind, content: d.Content, mentions: d.Mentions}
	s.change(func() {
		parent := seat.topic
		if d.ReplyTo != "" {
			parent = s.messages[d.ReplyTo]
		}
		if !d.At.IsZero() {
			m.created = d.At.UnixMilli()
		}
		s.add(m, parent)
		for _, id := range d.Holds {
			m.holds = append(m.holds, s.messages[id])
		}
		if d.Data != nil {
			prefix, file := "file", &resource{kind: d.Kind, data: d.Data, message: m.id}
			if d.Kind == "image" || d.Kind == "post" {
				prefix, file.kind = "img", "image"
			}
			m.content = strings.Replace(m.content, "$KEY", s.keep(prefix, file), 1)
		}
		if s.latest = m; !d.Unheard {
			s.announce(m)
		}
	})
	return m.id
}

// ChatID implements [platform.Seat].
func (seat *Seat) ChatID() string { return strings.TrimPrefix(seat.chat.id, directPrefix) }

// Say implements [platform.Seat].
func (seat *Seat) Say(text string) {
	if seat.chat.direct() {
		seat.Send(Text(text))
	} else {
		seat.Send(Text("@_user_1 "+text, BotID))
	}
}

// Chatter implements [platform.Seat]. The app has the scope to hear it.
func (seat *Seat) Chatter(text string) { seat.Send(Text(text)) }

// Reply implements [platform.Seat]. A topic has no quotes, so there it mentions the bot.
func (seat *Seat) Reply(to platform.Message, text string) {
	if seat.topic != nil {
		seat.Say(text)
		return
	}
	d := Text(text)
	d.ReplyTo = to.ID
	seat.Send(d)
}

// SendFile implements [platform.Seat].
func (seat *Seat) SendFile(name string, data []byte) {
	seat.Send(Draft{Kind: "file", Content: must.JSON(object{"file_key": "$KEY", "file_name": name}), Data: append([]byte{}, data...)})
}

// Press implements [platform.Seat].
func (seat *Seat) Press(m platform.Message, button int) {
	s := seat.server
	s.change(func() { s.announcePress(seat, m.ID, m.Buttons[button].Data) })
}

// Clear implements [platform.Seat].
func (seat *Seat) Clear() { seat.server.change(func() { seat.chat.messages = nil }) }

// Messages implements [platform.Seat].
func (seat *Seat) Messages() (shown []platform.Message) {
	seat.server.mu.Lock()
	defer seat.server.mu.Unlock()
	thread := ""
	if seat.topic != nil {
		thread = seat.topic.thread
	}
	for _, m := range seat.chat.messages {
		if m.sender == AppID && !m.recalled && m.thread == thread {
			shown = append(shown, m.shown)
			shown[len(shown)-1].ID = m.id
		}
	}
	return shown
}
