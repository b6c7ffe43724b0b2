package feishu

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	maxTextRequest = 150_000
	maxRichRequest = 30_000
	maxEdits       = 20
)

type outgoing struct {
	To            string `json:"receive_id"`
	Kind          string `json:"msg_type"`
	Content, UUID string
	InThread      bool `json:"reply_in_thread"`
}

func (s *Server) send(r request) (any, *refusal) {
	var out outgoing
	if no := r.decode(&out); no != nil {
		return nil, no
	}
	if len(out.UUID) > 50 {
		return nil, blame(99992402, "uuid is too long")
	}
	if first := s.uuids[out.UUID]; first != nil && time.Since(time.UnixMilli(first.created)) < time.Hour {
		return first.item(r), nil
	}
	in, parent, no := s.destination(r, out.To)
	if no != nil {
		return nil, no
	}
	m := &message{chat: in, sender: AppID, kind: out.Kind}
	if no := s.fill(m, out.Content, len(r.body)); no != nil {
		return nil, no
	}
	if !s.allows(&in.sends, 5, time.Second) {
		return nil, blame(230020, "This operation triggers the frequency limit")
	}
	if !s.allows(&s.perSecond, 50, time.Second) || !s.allows(&s.perMinute, 1000, time.Minute) {
		return nil, &refusal{http.StatusTooManyRequests, 99991400, "request trigger frequency limit", true}
	}
	if parent != nil && out.InThread && parent.thread == "" {
		parent.thread = s.newID("omt")
	}
	s.add(m, parent)
	if m.card != nil {
		m.card.message = m
	}
	if out.UUID != "" {
		s.uuids[out.UUID] = m
	}
	return m.item(r), nil
}

func (s *Server) destination(r request, to string) (in *chat, parent *message, no *refusal) {
	switch kind := r.URL.Query().Get("receive_id_type"); {
	case r.PathValue("id") != "":
		if parent, no = s.find(r); no != nil {
			return nil, nil, no
		}
		return parent.chat, parent, nil
	case kind == "open_id" && strings.HasPrefix(to, "ou_"):
		return s.chat(directPrefix + to), nil, nil
	case kind != "chat_id" || !strings.HasPrefix(to, "oc_"):
		return nil, nil, blame(230001, "receive_id %q is no %s", to, kind)
	case s.chats[to] == nil:
		return nil, nil, refuse(230002, "The bot can not be outside the group")
	}
	return s.chats[to], nil, nil
}

// find returns the message in a request's path.
func (s *Server) find(r request) (*message, *refusal) {
	switch m := s.messages[r.PathValue("id")]; {
	case m == nil:
		return nil, blame(230001, "no such message: %s", r.PathValue("id"))
	case m.recalled:
		return nil, refuse(230011, "The message was withdrawn")
	default:
		return m, nil
	}
}

// fill gives a message of the bot's its content, if that is valid for its kind.
func (s *Server) fill(m *message, content string, requestSize int) *refusal {
	if requestSize > maxTextRequest || requestSize > maxRichRequest && m.kind != "text" {
		return blame(230025, "The length of the message content reaches its limit")
	}
	var body struct {
		Text, Type string
		FileKey    string `json:"file_key"`
		ImageKey   string `json:"image_key"`
		Data       struct {
			Card string `json:"card_id"`
		}
	}
	if json.Unmarshal([]byte(content), &body) != nil {
		return blame(230001, "content is not a JSON object")
	}
	var v view
	switch file := s.resources[body.FileKey+body.ImageKey]; {
	case m.kind == "text":
		v.showText(body.Text)
	case m.kind == "post":
		v.showPost(content)
	case m.kind == "interactive" && body.Type == "card":
		if m.card = s.cards[body.Data.Card]; m.card == nil || m.card.message != nil {
			return blame(230099, "Failed to create card content, ext=ErrCode: 200780; the card is unknown or was sent before")
		}
		content = m.card.json
		v.showCard(content)
	case m.kind == "interactive":
		v.showCard(content)
	case file == nil || file.message != "":
		return blame(230001, "msg_type %q is unknown, or its key is not the bot's", m.kind)
	case file.kind != m.kind:
		return blame(230055, "The type of file upload does not match the type of message being sent")
	default:
		v.FileName, v.FileData = file.name, file.data
	}
	return s.show(m, content, &v)
}

func (s *Server) show(m *message, content string, v *view) *refusal {
	if v.refusal != nil {
		return v.refusal
	}
	for _, ping := range v.pings {
		s.violate("a message mentions someone: %s", ping)
	}
	m.content, m.shown = content, v.Message
	m.shown.Text, m.shown.Changed = strings.TrimRight(v.text.String(), "\n"), time.Now()
	return nil
}

// edit is PATCH for a card, and PUT for text or a post.
func (s *Server) edit(r request) (any, *refusal) {
	var out outgoing
	if no := r.decode(&out); no != nil {
		return nil, no
	}
	m, no := s.find(r)
	switch patch := r.Method == http.MethodPatch; {
	case no != nil:
		return nil, no
	case m.sender != AppID:
		return nil, blame(230071, "The operator is not the sender of the message")
	case patch && m.kind != "interactive":
		return nil, refuse(230001, "This message is NOT a card")
	case patch && (!shared(m.content) || !shared(out.Content)):
		return nil, blame(230099, "Failed to create card content, ext=only a card with update_multi can be updated")
	case patch:
	case out.Kind != m.kind || m.kind != "text" && m.kind != "post":
		return nil, refuse(230001, "msg_type is not that of the message")
	case m.edits == maxEdits:
		return nil, blame(230072, "The message has reached the number of times it can be edited")
	default:
		m.edits++
	}
	return object{}, s.fill(m, out.Content, len(r.body))
}

func (s *Server) recall(r request) (any, *refusal) {
	m, no := s.find(r)
	if no == nil && m.sender != AppID {
		no = blame(230026, "No permission to recall this message")
	}
	if no == nil {
		m.recalled = true
	}
	return object{}, no
}

func (s *Server) react(r request) (any, *refusal) {
	var reaction struct {
		Type struct {
			Emoji string `json:"emoji_type"`
		} `json:"reaction_type"`
	}
	if r.decode(&reaction) != nil || reaction.Type.Emoji == "" {
		return nil, blame(231001, "reaction type is invalid")
	}
	m, no := s.find(r)
	if no != nil {
		return nil, no
	}
	m.reactions = append(m.reactions, s.newID("reaction"))
	return object{"reaction_id": m.reactions[len(m.reactions)-1]}, nil
}

func (s *Server) unreact(r request) (any, *refusal) {
	m, no := s.find(r)
	if no != nil {
		return nil, no
	}
	i := slices.Index(m.reactions, r.PathValue("reaction"))
	if i < 0 {
		return nil, blame(231011, "reaction_id is invalid")
	}
	m.reactions = slices.Delete(m.reactions, i, i+1)
	return object{}, nil
}

// Reactions counts the bot's reactions on a message.
func (s *Server) Reactions(id string) int {
	return look(s, func() int { return len(s.messages[id].reactions) })
}

// Recall withdraws anyone's message.
func (s *Server) Recall(id string) { s.change(func() { s.messages[id].recalled = true }) }
