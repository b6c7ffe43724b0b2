package telegram

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A User is a person on Telegram.
type User struct {
	ID   int64
	Name string
}

func (u User) wire() object { return object{"id": u.ID, "is_bot": false, "first_name": u.Name} }

// A Seat is one person in one chat or topic, from which a story acts.
type Seat struct {
	server *Server
	user   User
	chat   *chat
	topic  int64
}

// Direct seats a person in their private chat with the bot. From then on the
// bot may write there, as if they had once pressed Start.
func (s *Server) Direct(user User) Seat { return s.Topic(user.ID, 0, user) }

// Group seats a person in a group, whose id is negative. An id that starts with
// -100 is a supergroup, where replies carry a message_thread_id even without
// topics. In a forum this is the General topic.
func (s *Server) Group(chatID int64, user User) Seat { return s.Topic(chatID, 0, user) }

// Topic seats a person in a topic of a forum or of their private chat.
func (s *Server) Topic(chatID, topic int64, user User) Seat {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.chat(chatID)
	s.users[user.ID] = true
	if c.direct() {
		c.name = user.Name
	}
	if topic != 0 && c.topics[topic] == nil {
		c.forum, c.lastID = !c.direct(), max(c.lastID, topic)
		c.topics[topic] = object{
			"message_id": topic, "message_thread_id": topic, "is_topic_message": true,
			"from": user.wire(), "chat": c.wire(), "date": s.options.Now().Unix(),
			"forum_topic_created": object{"name": fmt.Sprint("Topic ", topic), "icon_color": 7322096},
		}
	}
	return Seat{s, user, c, topic}
}

// Messages lists the bot's messages that show from this seat, oldest first.
func (p Seat) Messages() []Message {
	return slices.DeleteFunc(p.server.Messages(p.chat.id), func(m Message) bool { return m.Thread != p.topic })
}

// A Detail adds to a message that a person sends.
type Detail struct {
	replyTo int64
	fields  object
}

// ReplyTo makes the message a reply to one of the bot's or of a person's.
func ReplyTo(messageID int64) Detail { return Detail{replyTo: messageID} }

// With sets a field of the Bot API's Message, such as "sticker" or "quote", to a value for [encoding/json].
func With(field string, value any) Detail { return Detail{fields: object{field: value}} }

// InAlbum makes the message an item of an album, so that a story can send the items far apart.
func InAlbum(id string) Detail { return With("media_group_id", id) }

// Say sends text. Mentions, such as [Mention], and commands in it get their entities.
func (p Seat) Say(text string, details ...Detail) Update {
	return p.send(Message{Text: text}, details)
}

// SendDocument sends a file, with a caption that may be empty.
func (p Seat) SendDocument(name string, data []byte, caption string, details ...Detail) Update {
	return p.send(Message{Text: caption, File: &File{Name: name, Data: data}}, details)
}

// SendPhoto sends a photo in two sizes, of which the larger holds data.
func (p Seat) SendPhoto(data []byte, caption string, details ...Detail) Update {
	return p.send(Message{Text: caption, File: &File{Data: data, Photo: true}}, details)
}

// SendAlbum sends files as one album, with the caption on the first.
func (p Seat) SendAlbum(caption string, files ...File) []Update {
	p.server.mu.Lock()
	album := InAlbum(p.server.opaqueID(""))
	p.server.mu.Unlock()
	updates := make([]Update, len(files))
	for i, file := range files {
		updates[i] = p.send(Message{Text: caption, File: &file}, []Detail{album})
		caption = ""
	}
	return updates
}

// Forward sends text that someone else wrote.
func (p Seat) Forward(author User, text string) Update {
	return p.Say(text, With("forward_origin", object{"type": "user", "sender_user": author.wire(), "date": p.server.options.Now().Unix()}))
}

func (p Seat) send(m Message, details []Detail) Update {
	s := p.server
	s.mu.Lock()
	defer s.unlockChanged()
	m.Entities = findEntities(m.Text)
	content := s.content(m)
	for _, detail := range details {
		m.ReplyTo = max(m.ReplyTo, detail.replyTo)
		maps.Copy(content, detail.fields)
	}
	p.chat.blocked = false
	return p.deliver("message", s.post(p.chat, p.user.wire(), p.topic, m.ReplyTo, content), m)
}

// Edit changes the text of a message that was sent in this chat.
func (p Seat) Edit(messageID int64, text string) Update {
	p.server.mu.Lock()
	defer p.server.unlockChanged()
	m := Message{ID: messageID, Text: text, Entities: findEntities(text)}
	return p.deliver("edited_message", p.server.revise(p.chat, m), m)
}

func (p Seat) deliver(kind string, posted object, m Message) Update {
	var update Update
	if !p.server.options.Privacy || p.chat.direct() || p.passesPrivacy(m) {
		update = p.server.emit(kind, posted)
	}
	update.MessageID, _ = posted["message_id"].(int64)
	return update
}

// passesPrivacy reports whether m replies to the bot or is a command meant for it.
// A bare command is meant for the bot that posted last.
func (p Seat) passesPrivacy(m Message) bool {
	if p.chat.find(m.ReplyTo) >= 0 {
		return true
	}
	if len(m.Entities) == 0 || m.Entities[0].Type != "bot_command" || m.Entities[0].Offset != 0 {
		return false
	}
	_, bot, named := strings.Cut(m.Entities[0].In(m.Text), "@")
	return strings.EqualFold(bot, BotUsername) || !named && len(p.chat.shown) > 0
}

// Press presses a button of m, counting from zero across the rows; -1 is the
// last. As on a screen that is out of date, m need not be current.
func (p Seat) Press(m Message, button int) Update {
	buttons := slices.Concat(m.Buttons...)
	if button < 0 {
		button += len(buttons)
	}
	return p.PressData(m.ID, buttons[button].Data)
}

// PressData reports a press with any data. If the message is gone, the update
// holds only a stub of it, without its topic.
func (p Seat) PressData(messageID int64, data string) Update {
	s := p.server
	s.mu.Lock()
	defer s.unlockChanged()
	message := p.chat.posted[messageID]
	if message == nil {
		message = object{"chat": p.chat.wire(), "message_id": messageID, "date": 0}
	}
	id := s.opaqueID("4400000000")
	s.presses[id] = s.options.Now()
	update := s.emit("callback_query", object{
		"id": id, "from": p.user.wire(), "message": message, "chat_instance": fmt.Sprint(p.chat.id), "data": data,
	})
	update.MessageID = messageID
	return update
}
