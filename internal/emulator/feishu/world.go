package feishu

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/platform"
)

// world is all that has been said.
type world struct {
	chats     map[string]*chat
	messages  map[string]*message
	uuids     map[string]*message
	resources map[string]*resource
	cards     map[string]*card
	clock     int64 // the latest message's time, in milliseconds
	perSecond meter
	perMinute meter
}

func newWorld() world {
	return world{
		chats: map[string]*chat{}, messages: map[string]*message{}, uuids: map[string]*message{},
		resources: map[string]*resource{}, cards: map[string]*card{},
	}
}

type chat struct {
	id       string
	messages []*message
	topics   map[int]*message // their first messages
	sends    meter
}

const directPrefix = "oc_with_"

func (c *chat) direct() bool { return strings.HasPrefix(c.id, directPrefix) }

func (w *world) chat(id string) *chat {
	if w.chats[id] == nil {
		w.chats[id] = &chat{id: id, topics: map[int]*message{}}
	}
	return w.chats[id]
}

type message struct {
	id, kind, content    string
	chat                 *chat
	sender               string // an open_id, or AppID
	parent, root, thread string
	mentions             []string // open_ids, of @_user_1 and on
	created              int64
	recalled             bool
	reactions            []string
	holds                []*message // of a merged forward

	// These are of the bot's messages.
	shown platform.Message
	card  *card
	edits int
}

// add gives m an id and a time, and puts it in its chat below parent, which may be nil.
func (s *Server) add(m *message, parent *message) {
	s.clock = max(s.clock+1, time.Now().UnixMilli())
	if m.id = s.newID("om"); m.created == 0 {
		m.created = s.clock
	}
	if parent != nil {
		m.parent, m.root, m.thread = parent.id, parent.top(), parent.thread
		if m.thread != "" { // all of a topic replies to its first message
			m.parent = m.root
		}
	}
	s.messages[m.id] = m
	m.chat.messages = append(m.chat.messages, m)
}

func (m *message) top() string {
	if m.root != "" {
		return m.root
	}
	return m.id
}

func nameOf(id string) string {
	if id == BotID || id == AppID {
		return BotName
	}
	return "Person " + strings.TrimPrefix(id, "ou_person")
}

// fields returns what events and the REST API say alike of a message, given how each writes a mention's id.
func (m *message) fields(mentionID func(string) any) object {
	o := object{"message_id": m.id, "chat_id": m.chat.id, "create_time": strconv.FormatInt(m.created, 10)}
	for key, value := range map[string]string{"parent_id": m.parent, "root_id": m.root, "thread_id": m.thread} {
		if value != "" {
			o[key] = value
		}
	}
	var mentions []object
	for i, id := range m.mentions {
		mentions = append(mentions, object{"key": "@_user_" + strconv.Itoa(i+1), "id": mentionID(id), "name": nameOf(id)})
	}
	if mentions != nil {
		o["mentions"] = mentions
	}
	return o
}

// item returns a message as the REST API gives it.
func (m *message) item(r request) object {
	o := m.fields(func(id string) any { return id })
	sender := object{"id": m.sender, "id_type": "open_id", "sender_type": "user"}
	if m.sender == AppID {
		sender["id_type"], sender["sender_type"] = "app_id", "app"
	}
	if r.URL.Query().Get("with_sender_name") == "true" {
		sender["sender_name"] = nameOf(m.sender)
	}
	content := m.content
	switch {
	case m.recalled:
		content = "This message was recalled"
	case m.kind == "interactive" && r.URL.Query().Get("card_msg_content_type") != "user_card_content":
		content = `{"title":null,"elements":[[{"tag":"text","text":"Please upgrade the client to see this"}]]}`
	}
	o["msg_type"], o["body"], o["sender"], o["deleted"] = m.kind, object{"content": content}, sender, m.recalled
	return o
}

func (s *Server) get(r request) (any, *refusal) {
	m := s.messages[r.PathValue("id")]
	if m == nil {
		return nil, blame(230001, "no such message")
	}
	items := []object{m.item(r)}
	for queue := []*message{m}; len(queue) > 0; queue = queue[1:] {
		for _, held := range queue[0].holds {
			item := held.item(r)
			item["upper_message_id"] = queue[0].id
			items, queue = append(items, item), append(queue, held)
		}
	}
	return object{"items": items}, nil
}

func (s *Server) list(r request) (any, *refusal) {
	query := r.URL.Query()
	number := func(key string) int64 { n, _ := strconv.ParseInt(query.Get(key), 10, 64); return n }
	id, size, from := query.Get("container_id"), int(number("page_size")), number("start_time")
	if size == 0 {
		size = 20
	}
	var found []*message
	switch kind := query.Get("container_id_type"); {
	case size > 50 || from > time.Now().Unix()+3600:
		return nil, blame(230001, "page_size or start_time is out of range")
	case kind == "chat" && s.chats[id] == nil:
		return nil, refuse(230002, "The bot can not be outside the group")
	case kind == "chat":
		found = slices.DeleteFunc(slices.Clone(s.chats[id].messages), func(m *message) bool {
			return m.created < from*1000 || m.thread != "" && m.root != ""
		})
	case kind == "thread":
		for _, c := range s.chats {
			found = append(found, slices.DeleteFunc(slices.Clone(c.messages), func(m *message) bool { return m.thread != id })...)
		}
	default:
		return nil, blame(230001, "container_id_type is invalid")
	}
	if query.Get("sort_type") == "ByCreateTimeDesc" {
		slices.Reverse(found)
	}
	if token := query.Get("page_token"); token != "" {
		found = found[slices.IndexFunc(found, func(m *message) bool { return m.id == token })+1:]
	}
	items, last := []object{}, ""
	for _, m := range found[:min(size, len(found))] {
		items, last = append(items, m.item(r)), m.id
	}
	return object{"items": items, "has_more": len(found) > size, "page_token": last}, nil
}
