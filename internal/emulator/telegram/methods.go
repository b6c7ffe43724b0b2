package telegram

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// generalTopic is the id of a forum's first topic, which only typing accepts.
	generalTopic = 1
	deleteWithin = 48 * time.Hour
	answerWithin = 15 * time.Second
)

func (s *Server) sendMessage(req request) (object, *refusal) {
	var m Message
	if refused := m.readText(req); refused != nil {
		return nil, refused
	}
	return s.send(req, m)
}

// send shows a message whose content has been checked.
func (s *Server) send(req request, m Message) (object, *refusal) {
	c, refused := s.address(req, &m)
	if refused := cmp.Or(refused, m.readButtons(req)); refused != nil {
		return nil, refused
	}
	if refused := s.spend(c); refused != nil {
		return nil, refused
	}
	return s.show(c, m), nil
}

// address fills in where a new message goes and what it replies to.
func (s *Server) address(req request, m *Message) (*chat, *refusal) {
	c, topic, refused := s.reachTopic(req)
	reply := struct {
		ID       int64 `json:"message_id"`
		Optional bool  `json:"allow_sending_without_reply"`
	}{req.number("reply_to_message_id"), req.params["allow_sending_without_reply"] == "true"}
	if refused := cmp.Or(refused, req.decode("reply_parameters", &reply)); refused != nil {
		return nil, refused
	}
	m.Chat, m.Thread = c.id, topic
	if c.posted[reply.ID] != nil {
		m.ReplyTo = reply.ID
	} else if reply.ID != 0 && !reply.Optional {
		return nil, badRequest("message to be replied not found")
	}
	return c, nil
}

func (s *Server) show(c *chat, m Message) object {
	posted := s.post(c, botUser(), m.Thread, m.ReplyTo, s.content(m))
	m.ID, m.Changed = c.lastID, s.options.Now()
	c.shown = append(c.shown, m)
	return posted
}

// content returns the wire fields for a message's text, file and buttons.
func (s *Server) content(m Message) object {
	fields, textKey, entitiesKey := object{}, "text", "entities"
	if m.File != nil {
		fields, textKey, entitiesKey = s.keep(*m.File), "caption", "caption_entities"
	}
	if m.Text != "" {
		fields[textKey] = m.Text
	}
	if len(m.Entities) > 0 {
		fields[entitiesKey] = m.Entities
	}
	if len(m.Buttons) > 0 {
		fields["reply_markup"] = object{"inline_keyboard": m.Buttons}
	}
	return fields
}

// readButtons replaces the message's buttons with those of the call, which may have none.
func (m *Message) readButtons(req request) *refusal {
	m.Buttons = nil
	var markup map[string][][]Button
	if refused := req.decode("reply_markup", &markup); refused != nil {
		return refused
	}
	rows, present := markup["inline_keyboard"]
	if present && rows == nil {
		return badRequest(`field "inline_keyboard" must be of type Array`)
	}
	room := 100
	for _, row := range rows {
		for _, button := range row {
			if button.Label == "" || button.Data == "" || len(button.Data) > 64 {
				return badRequest("BUTTON_DATA_INVALID")
			}
		}
		// Buttons that do not fit vanish without an error.
		if row = row[:min(len(row), 8, room)]; len(row) > 0 {
			m.Buttons = append(m.Buttons, row)
			room -= len(row)
		}
	}
	return nil
}

func (s *Server) editMessage(req request, withText bool) (object, *refusal) {
	c, refused := s.reach(req)
	if refused != nil {
		return nil, refused
	}
	id := req.number("message_id")
	at := c.find(id)
	switch {
	case c.posted[id] == nil:
		return nil, badRequest("message to edit not found")
	case at < 0:
		return nil, badRequest("message can't be edited")
	case withText && c.shown[at].File != nil:
		return nil, badRequest("there is no text in the message to edit")
	}
	m := c.shown[at]
	if withText {
		refused = m.readText(req)
	}
	if refused := cmp.Or(refused, m.readButtons(req)); refused != nil {
		return nil, refused
	}
	if refused := s.spend(c); refused != nil {
		return nil, refused
	}
	if reflect.DeepEqual(m, c.shown[at]) {
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
	}
	m.Changed = s.options.Now()
	c.shown[at] = m
	return s.revise(c, m), nil
}

// revise gives a posted message the content of m, and returns it as it goes on the wire.
func (s *Server) revise(c *chat, m Message) object {
	posted := c.posted[m.ID]
	delete(posted, "entities")
	delete(posted, "reply_markup")
	maps.Copy(posted, s.content(m))
	posted["edit_date"] = s.options.Now().Unix()
	return posted
}

func (s *Server) deleteMessage(req request) *refusal {
	c, refused := s.reach(req)
	if refused != nil {
		return refused
	}
	id := req.number("message_id")
	if c.posted[id] == nil {
		return badRequest("message to delete not found")
	}
	date, _ := c.posted[id]["date"].(int64)
	if s.options.Now().Sub(time.Unix(date, 0)) > deleteWithin || c.find(id) < 0 && !c.direct() {
		return badRequest("message can't be deleted")
	}
	delete(c.posted, id)
	c.shown = slices.DeleteFunc(c.shown, func(m Message) bool { return m.ID == id })
	return nil
}

func (s *Server) sendChatAction(req request) *refusal {
	c, topic, refused := s.reachTopic(req)
	switch {
	case refused != nil && (c == nil || !c.forum || topic != generalTopic):
		return refused
	case req.params["action"] == "":
		return badRequest("wrong parameter action in request")
	case req.params["action"] == "typing" && (topic != 0 || !c.forum): // a forum shows it only in a named topic
		c.typings = append(c.typings, Typing{Thread: topic, At: s.options.Now()})
	}
	return nil
}

func (s *Server) sendMessageDraft(req request) *refusal {
	if s.options.NoDrafts {
		return methodNotFound
	}
	c, topic, refused := s.reachTopic(req)
	var m Message
	if req.params["text"] != "" {
		refused = cmp.Or(refused, m.readText(req))
	}
	switch {
	case refused != nil:
		return refused
	case !c.direct():
		return badRequest("TEXTDRAFT_PEER_INVALID")
	case req.number("draft_id") == 0:
		return badRequest("RANDOM_ID_INVALID")
	}
	c.drafts = append(c.drafts, Draft{req.number("draft_id"), topic, m.Text, m.Entities, s.options.Now()})
	return nil
}

func (s *Server) answerCallbackQuery(req request) *refusal {
	id := req.params["callback_query_id"]
	if pressed, open := s.presses[id]; !open || s.options.Now().Sub(pressed) > answerWithin {
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if utf8.RuneCountInString(req.params["text"]) > 200 {
		return badRequest("MESSAGE_TOO_LONG")
	}
	delete(s.presses, id)
	return nil
}

func checkCommands(req request) *refusal {
	var commands []struct{ Command, Description string }
	if refused := req.decode("commands", &commands); refused != nil {
		return refused
	}
	if len(commands) > 100 {
		return badRequest("BOT_COMMANDS_TOO_MUCH")
	}
	for _, c := range commands {
		if c.Command == "" || len(c.Command) > 32 || strings.Trim(c.Command, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return badRequest("BOT_COMMAND_INVALID")
		}
		if c.Description == "" || utf8.RuneCountInString(c.Description) > 256 {
			return badRequest("BOT_COMMAND_DESCRIPTION_INVALID")
		}
	}
	return nil
}
