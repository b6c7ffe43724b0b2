package telegram

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/clawgate/clawgate/bus"
)

// A reader turns updates into the events of one bot.
type reader struct {
	me             user
	requireMention bool
}

// read is false for an update that no person meant for anyone: an edit, a
// service message, or the work of a bot. raw is what u was decoded from.
func (r reader) read(u *update, raw json.RawMessage) (bus.Inbound, bool) {
	switch {
	case u.Message != nil:
		return r.readMessage(u.Message, raw)
	case u.Press != nil:
		return r.readPress(u.Press)
	}
	return bus.Inbound{}, false
}

func (r reader) readPress(p *press) (bus.Inbound, bool) {
	in := bus.Inbound{
		Key:    decimal(r.me.ID) + ":press:" + p.ID,
		Sender: bus.Sender{ID: decimal(p.From.ID), Name: p.From.name()},
		Press:  p.Data,
	}
	in.Place = bus.Place{Chat: in.Sender.ID, Direct: true}
	if p.Message != nil {
		in.Place = p.Message.place()
	}
	return in, p.Data != "" && p.From.ID != 0
}

func (r reader) readMessage(m *message, raw json.RawMessage) (bus.Inbound, bool) {
	// With a sender_chat, from is a placeholder that is marked as a bot.
	if m.Chat.ID == 0 || m.AutomaticForward || m.SenderChat == nil && (m.From.IsBot || m.From.ID == 0) {
		return bus.Inbound{}, false
	}
	out := bus.Message{
		ID:          bus.MessageID(decimal(m.ID)),
		SentAt:      time.Unix(m.Date, 0),
		Attachments: m.attachments(),
		Album:       m.Album,
	}
	listener := r.me
	if m.Forward != nil {
		// Whom the text addresses was its author's choice, not the sender's.
		out.ForwardedFrom, listener = m.Forward.name(), user{}
	}
	var to addressee
	out.Text, to = readWords(m, listener)
	if out.Text == "" && len(out.Attachments) == 0 {
		if out.Text = cmp.Or(m.describe(), describeOther(raw)); out.Text == "" {
			return bus.Inbound{}, false
		}
	}

	quoted := m.quoted()
	if quoted != nil {
		out.Quote = r.quote(m, quoted)
		for _, file := range quoted.attachments() {
			file.Voice = false // its words are not this sender's
			out.Attachments = append(out.Attachments, file)
		}
	}
	place := m.place()
	if to == toAnyone && (!r.requireMention || quoted != nil && quoted.From.ID == r.me.ID) {
		to = toBot
	}
	out.Overheard = !place.Direct && to != toBot
	return bus.Inbound{
		Key:     decimal(r.me.ID) + ":" + place.Chat + ":" + string(out.ID),
		Place:   place,
		Sender:  m.sender(),
		Message: out,
	}, true
}

func (m *message) place() bus.Place {
	place := bus.Place{Chat: decimal(m.Chat.ID), Direct: m.Chat.Type == "private"}
	// A plain chain of replies has a thread id too, but is no conversation of its own.
	if m.InTopic && m.Thread != 0 {
		place.Thread = decimal(m.Thread)
	}
	return place
}

func (m *message) sender() bus.Sender {
	if m.SenderChat != nil {
		return bus.Sender{ID: decimal(m.SenderChat.ID), Name: m.SenderChat.Title, Anonymous: true}
	}
	return bus.Sender{ID: decimal(m.From.ID), Name: m.From.name()}
}

// quoted returns the message that m replies to, or nil. In a topic, Telegram
// has every other message reply to the one that created the topic.
func (m *message) quoted() *message {
	if m.ReplyTo != nil && m.ReplyTo.TopicCreated == nil {
		return m.ReplyTo
	}
	return m.ExternalReply
}

func (r reader) quote(m, quoted *message) *bus.Quote {
	whole, _ := readWords(quoted, user{})
	quote := &bus.Quote{Text: cmp.Or(m.Quote.Text, whole, quoted.describe())}
	if quoted == m.ReplyTo { // an id from another chat would mean another message here
		quote.ID = bus.MessageID(decimal(quoted.ID))
	}
	if from := cmp.Or(quoted.Origin, quoted.Forward); from != nil {
		quote.Author = from.name()
	} else if quoted.From.ID != r.me.ID {
		quote.Author = cmp.Or(quoted.sender().Name, unnamed)
	}
	return quote
}
