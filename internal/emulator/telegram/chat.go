package telegram

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Message is a message of the bot's as its chat shows it now.
type Message struct {
	ID, Chat int64
	// Thread is the topic, or zero.
	Thread int64
	// Text is the text, or the caption of File.
	Text     string
	Entities []Entity
	// Buttons are in rows.
	Buttons [][]Button
	ReplyTo int64
	File    *File
	// Changed is when it was sent or last edited.
	Changed time.Time
}

// A Button is one key of an inline keyboard.
type Button struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

// A Draft is one preview that the bot has shown.
type Draft struct {
	ID, Thread int64
	Text       string
	Entities   []Entity
	At         time.Time
}

// A Typing is one showing of the typing indicator.
type Typing struct {
	Thread int64
	At     time.Time
}

// Messages lists the bot's messages in a chat, across its topics, oldest first.
// Deleted ones are gone.
func (s *Server) Messages(chatID int64) []Message {
	return list(s, chatID, func(c *chat) []Message { return c.shown })
}

// Drafts lists every draft that a chat has been shown.
func (s *Server) Drafts(chatID int64) []Draft {
	return list(s, chatID, func(c *chat) []Draft { return c.drafts })
}

// Typings lists every time that a chat has been shown the bot typing.
func (s *Server) Typings(chatID int64) []Typing {
	return list(s, chatID, func(c *chat) []Typing { return c.typings })
}

func list[T any](s *Server, chatID int64, pick func(*chat) []T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.chats[chatID]; c != nil {
		return slices.Clone(pick(c))
	}
	return nil
}

// Clear empties a chat's history.
func (s *Server) Clear(chatID int64) {
	s.mu.Lock()
	defer s.unlockChanged()
	c := s.chat(chatID)
	c.shown, c.drafts, c.typings = nil, nil, nil
}

// Migrate upgrades a group to a supergroup, whose id must start with -100, and
// tells the bot in both. Sends to the old id fail from then on.
func (s *Server) Migrate(from, to int64) {
	s.mu.Lock()
	defer s.unlockChanged()
	owner := User{ID: 1, Name: "Owner"}
	s.chat(from).movedTo = to
	s.emit("message", s.post(s.chat(from), owner.wire(), 0, 0, object{"migrate_to_chat_id": to}))
	s.emit("message", s.post(s.chat(to), owner.wire(), 0, 0, object{"migrate_from_chat_id": from}))
}

// Block has a person block the bot, or a group remove it. Calls about the chat
// fail with 403 until someone next writes there.
func (s *Server) Block(chatID int64) { s.setBlocked(chatID, true) }

// Unblock has a person unblock the bot, or a group add it again, without a message.
func (s *Server) Unblock(chatID int64) { s.setBlocked(chatID, false) }

func (s *Server) setBlocked(chatID int64, blocked bool) {
	s.mu.Lock()
	defer s.unlockChanged()
	c := s.chat(chatID)
	c.blocked = blocked
	member := map[bool]object{false: {"user": botUser(), "status": "member"}, true: {"user": botUser(), "status": "kicked", "until_date": 0}}
	s.emit("my_chat_member", object{
		"chat":            c.wire(),
		"from":            User{ID: max(chatID, 1), Name: c.name}.wire(),
		"date":            s.options.Now().Unix(),
		"old_chat_member": member[!blocked],
		"new_chat_member": member[blocked],
	})
}

type chat struct {
	id      int64
	name    string
	forum   bool
	blocked bool
	movedTo int64

	lastID  int64
	posted  map[int64]object // everyone's messages, as they go on the wire
	topics  map[int64]object // the message that created each
	shown   []Message
	drafts  []Draft
	typings []Typing
	pace    window
}

// chat returns the chat with this id, which it creates if need be.
func (s *Server) chat(id int64) *chat {
	if s.chats[id] == nil {
		s.chats[id] = &chat{id: id, name: "Team", posted: map[int64]object{}, topics: map[int64]object{}}
	}
	return s.chats[id]
}

func (c *chat) direct() bool     { return c.id > 0 }
func (c *chat) supergroup() bool { return strings.HasPrefix(strconv.FormatInt(c.id, 10), "-100") }

func (c *chat) wire() object {
	switch {
	case c.direct():
		return object{"id": c.id, "type": "private", "first_name": c.name}
	case c.forum:
		return object{"id": c.id, "type": "supergroup", "title": c.name, "is_forum": true}
	case c.supergroup():
		return object{"id": c.id, "type": "supergroup", "title": c.name}
	}
	return object{"id": c.id, "type": "group", "title": c.name}
}

// find returns the index in shown of one of the bot's messages, or -1.
func (c *chat) find(id int64) int {
	return slices.IndexFunc(c.shown, func(m Message) bool { return m.ID == id })
}

// post adds a message to a chat and returns it as it goes on the wire.
func (s *Server) post(c *chat, from object, topic, replyTo int64, content object) object {
	c.lastID++
	message := object{"message_id": c.lastID, "from": from, "chat": c.wire(), "date": s.options.Now().Unix()}
	parent := c.posted[replyTo]
	switch {
	case topic != 0:
		message["message_thread_id"], message["is_topic_message"] = topic, true
		if parent == nil && !c.direct() {
			parent = c.topics[topic]
		}
	case parent != nil && c.supergroup() && !c.forum:
		// A chain of replies has a thread id too: that of its first message.
		if message["message_thread_id"] = parent["message_thread_id"]; parent["message_thread_id"] == nil {
			message["message_thread_id"] = replyTo
		}
	}
	if parent != nil {
		parent = maps.Clone(parent)
		delete(parent, "reply_to_message")
		message["reply_to_message"] = parent
	}
	maps.Copy(message, content)
	c.posted[c.lastID] = message
	return message
}

// reach returns the chat that a call names, if the bot may write there.
func (s *Server) reach(req request) (*chat, *refusal) {
	forbidden := func(why string) *refusal {
		return &refusal{code: http.StatusForbidden, description: "Forbidden: " + why}
	}
	id := req.number("chat_id")
	c := s.chats[id]
	switch {
	case c == nil && s.users[id]:
		return nil, forbidden("bot can't initiate conversation with a user")
	case c == nil:
		return nil, badRequest("chat not found")
	case c.movedTo != 0:
		moved := badRequest("group chat was upgraded to a supergroup chat")
		moved.parameters = object{"migrate_to_chat_id": c.movedTo}
		return nil, moved
	case c.blocked && c.direct():
		return nil, forbidden("bot was blocked by the user")
	case c.blocked:
		return nil, forbidden("bot was kicked from the group chat")
	}
	return c, nil
}

// reachTopic is reach for the calls that take message_thread_id.
func (s *Server) reachTopic(req request) (*chat, int64, *refusal) {
	c, refused := s.reach(req)
	topic := req.number("message_thread_id")
	if refused == nil && topic != 0 && c.topics[topic] == nil {
		refused = badRequest("message thread not found")
	}
	return c, topic, refused
}
