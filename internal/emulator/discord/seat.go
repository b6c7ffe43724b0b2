package discord

import (
	"fmt"

	"github.com/clawgate/clawgate/internal/emulator/platform"
)

// A Seat is one person in one channel. It is a [platform.Seat].
type Seat struct {
	server  *Server
	channel *channel
	person  int
}

// A Post is a message as a person writes it.
type Post struct {
	Content string
	Files   []File
	// ReplyTo is a message's id. Its author is pinged, unless NoPing is set.
	ReplyTo string
	NoPing  bool
	// Forward sends Content and Files as someone else's message.
	Forward bool
	// Extra are further fields of the message, such as sticker_items.
	Extra map[string]any
}

// DirectSeat seats a person in their direct chat with the bot.
func (s *Server) DirectSeat(person int) *Seat {
	defer s.change()()
	return &Seat{s, s.directChannel(person), person}
}

// ChannelSeat seats a person in a channel of the server, which is made if it is new.
func (s *Server) ChannelSeat(kind Kind, number, person int) *Seat {
	defer s.change()()
	return &Seat{s, s.ensure(&channel{id: fmt.Sprintf("3%011d000000", number), name: fmt.Sprint("channel-", number), kind: kind}), person}
}

// Thread seats the same person in a thread of this channel, which is made if it is new.
func (s *Seat) Thread(kind Kind, number int) *Seat {
	defer s.server.change()()
	thread := &channel{id: fmt.Sprintf("%s%06d", s.channel.id[:12], number), name: fmt.Sprint("thread-", number), kind: kind, parent: s.channel}
	return &Seat{s.server, s.server.ensure(thread), s.person}
}

// ChannelID returns Discord's id for the channel or thread.
func (s *Seat) ChannelID() string { return s.channel.id }

// ChatID returns the person's id in a direct chat, and in a public thread its channel's.
func (s *Seat) ChatID() string {
	switch c := s.channel; {
	case c.kind == Direct:
		return UserID(s.person)
	case c.kind == PublicThread && c.parent.kind != Forum:
		return c.parent.id
	}
	return s.channel.id
}

// Deny sets the permissions that the bot lacks here.
func (s *Seat) Deny(permissions Permission) {
	defer s.server.change()()
	s.channel.denied = permissions
}

// Archive archives a thread.
func (s *Seat) Archive() {
	defer s.server.change()()
	s.server.setArchived(s.channel, true)
}

// Delete removes a message, as a moderator can.
func (s *Seat) Delete(messageID string) {
	defer s.server.change()()
	s.channel.find(messageID).remove()
}

// Clear removes every message.
func (s *Seat) Clear() {
	defer s.server.change()()
	s.channel.messages = nil
}

// Post sends a message and returns its id.
func (s *Seat) Post(p Post) string {
	defer s.server.change()()
	s.server.latest = &message{Post: p, channel: s.channel, author: s.person}
	s.server.add(s.server.latest)
	return decimal(s.server.latest.id)
}

// Say sends text, after a mention of the bot unless the chat is direct.
func (s *Seat) Say(text string) {
	if s.channel.kind != Direct {
		text = "<@" + BotID + "> " + text
	}
	s.Chatter(text)
}

// Chatter sends text as it is.
func (s *Seat) Chatter(text string) { s.Post(Post{Content: text}) }

// Reply sends text that quotes a message.
func (s *Seat) Reply(to platform.Message, text string) { s.Post(Post{Content: text, ReplyTo: to.ID}) }

// SendFile sends a file without text.
func (s *Seat) SendFile(name string, data []byte) { s.Post(Post{Files: []File{{name, data}}}) }

// Press presses a button of m, counting from zero.
func (s *Seat) Press(m platform.Message, button int) { s.Click(m.ID, m.Buttons[button].Data) }

// Messages returns the bot's messages here, oldest first.
func (s *Seat) Messages() []platform.Message {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	var messages []platform.Message
	for _, m := range s.channel.messages {
		if m.author != bot {
			continue
		}
		shown := platform.Message{ID: decimal(m.id), Text: m.text, Code: m.code, Changed: m.changed}
		for _, row := range m.rows {
			for _, b := range row.Components {
				shown.Buttons = append(shown.Buttons, platform.Button{Label: b.Label, Data: b.CustomID})
			}
		}
		if len(m.Files) > 0 {
			shown.FileName, shown.FileData = m.Files[0].Name, m.Files[0].Data
		}
		messages = append(messages, shown)
	}
	return messages
}

// Raw returns a message as it was written.
func (s *Seat) Raw(messageID string) Post {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	return s.channel.find(messageID).Post
}
