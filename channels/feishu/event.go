package feishu

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/clawgate/clawgate/bus"
)

const (
	// maxEvent is well over the largest message, 150 kB of text, when it is escaped twice and encrypted.
	maxEvent = 2 << 20

	messageEvent = "im.message.receive_v1"
	pressEvent   = "card.action.trigger"
	addressCheck = "url_verification"
)

// An event is what either transport delivers.
type event struct {
	Header struct {
		ID      string `json:"event_id"`
		Type    string `json:"event_type"`
		Created string `json:"create_time"`
		Token   string
	}
	Event struct {
		Sender struct {
			ID   openID `json:"sender_id"`
			Type string `json:"sender_type"`
		}
		Message struct {
			message
			ChatType string `json:"chat_type"`
			Type     string `json:"message_type"`
			Content  string
		}

		Operator openID
		Action   struct{ Value buttonValue }
		Context  struct {
			Chat string `json:"open_chat_id"`
		}
	}
	// These are of the webhook's address check.
	Type, Challenge, Token string
}

// decode reads as much of an event as has the known shape. One that has too
// little is acknowledged and ignored, since it would be no different next time.
func (c *Channel) decode(payload []byte) *event {
	var e event
	if err := json.Unmarshal(payload, &e); err != nil {
		c.log.Debug("an event was not wholly understood", "type", e.Header.Type, "error", err)
	}
	return &e
}

// An openID is written as a string by the REST API, and in an object by events.
type openID string

func (id *openID) UnmarshalJSON(data []byte) error {
	ids := struct {
		OpenID *string `json:"open_id"`
	}{(*string)(id)}
	if json.Unmarshal(data, &ids) == nil {
		return nil
	}
	return json.Unmarshal(data, (*string)(id))
}

// A message has the shape that the REST API gives it.
type message struct {
	ID      string `json:"message_id"`
	Chat    string `json:"chat_id"`
	Thread  string `json:"thread_id"`
	Parent  string `json:"parent_id"`
	Root    string `json:"root_id"`
	Created string `json:"create_time"`
	Deleted bool
	Type    string `json:"msg_type"`
	Body    struct{ Content string }
	Sender  struct {
		ID   string
		Type string `json:"sender_type"`
		Name string `json:"sender_name"`
	}
	Mentions []mention
	// Within is the merged forward that holds the message.
	Within string `json:"upper_message_id"`
}

type mention struct {
	Key  string // what stands for it in the text, such as @_user_1
	ID   openID
	Name string
}

// millis returns when the message was sent.
func (m *message) millis() int64 {
	ms, _ := strconv.ParseInt(m.Created, 10, 64) // zero stands for unknown
	return ms
}

func (m *message) fromPerson() bool {
	return m.Sender.Type == "user" && m.Sender.ID != "" && m.ID != "" && m.Chat != "" && m.Type != "system" && !m.Deleted
}

func (e *event) chat() string { return cmp.Or(e.Event.Message.Chat, e.Event.Context.Chat) }

// message returns the message of a [messageEvent].
func (e *event) message() (m *message, direct bool) {
	sent := &e.Event.Message
	m = &sent.message
	m.Type, m.Body.Content = sent.Type, sent.Content
	m.Sender.ID, m.Sender.Type = string(e.Event.Sender.ID), e.Event.Sender.Type
	return m, sent.ChatType == "p2p"
}

// A buttonValue comes back with a press, and can be forged. A press does not say
// what kind of chat it is in, so Direct does; claiming it only moves the press
// to the presser's own chat.
type buttonValue struct {
	Data   string `json:"data"`
	Direct bool   `json:"direct,omitempty"`
}

func placeOf(chat, person string, direct bool) bus.Place {
	if direct {
		chat = person
	}
	return bus.Place{Chat: chat, Direct: direct}
}
