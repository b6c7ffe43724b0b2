package feishu

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/bus"
)

const (
	unnamed = "someone"
	// maxForwardDepth bounds how far forwards within forwards are spelled out.
	maxForwardDepth = 5
)

func (in *intake) readPress(e *event) (bus.Inbound, bool) {
	person, value := string(e.Event.Operator), e.Event.Action.Value
	press := bus.Inbound{Place: placeOf(e.chat(), person, value.Direct), Sender: in.sender(person), Press: value.Data}
	if e.Header.ID != "" {
		press.Key = "press:" + e.Header.ID
	}
	return press, press.Press != "" && person != "" && press.Place.Chat != ""
}

// read translates a person's message. Only a reply or a merged forward needs a call.
// It is unsure of a message that is overheard only because a look-up failed, and may work later.
func (in *intake) read(ctx context.Context, m *message, direct, needsMention bool) (_ bus.Inbound, unsure bool) {
	in.noteNames(m)
	said := readContent(m, in.bot)
	out := bus.Message{ID: bus.MessageID(m.ID), Text: said.text, Attachments: said.files}
	if ms := m.millis(); ms != 0 {
		out.SentAt = time.UnixMilli(ms)
	}
	if !direct {
		in.authors.Add(m.ID, m.Sender.ID)
		out.Overheard = needsMention && !slices.ContainsFunc(m.Mentions, func(at mention) bool { return string(at.ID) == in.bot })
	}
	if in.needsQuote(m, out.Overheard) {
		items, mayPass := in.lookUp(ctx, m.Parent)
		quote, files := in.quote(items, m.Parent)
		out.Quote, out.Attachments = quote, append(out.Attachments, files...)
		out.Overheard = out.Overheard && quote.Author != ""
		unsure = out.Overheard && mayPass
	}
	if m.Type == mergedForward && !out.Overheard {
		out.ForwardedFrom = "another chat"
		if items, _ := in.lookUp(ctx, m.ID); len(items) > 1 {
			out.Text = in.transcript(items, m.ID, 0)
		}
	}
	if !out.Overheard && !in.names.Contains(m.Sender.ID) {
		select {
		case in.unnamed <- m:
		default:
		}
	}
	place := placeOf(m.Chat, m.Sender.ID, direct)
	place.Thread = m.Thread
	// The event's own id changes when it is offered again.
	return bus.Inbound{Key: m.ID, Place: place, Sender: in.sender(m.Sender.ID), Message: out, Notes: in.notesOn(m, direct)}, unsure
}

func (in *intake) needsQuote(m *message, overheard bool) bool {
	switch {
	case m.Parent == "":
		return false
	case m.Thread != "" && m.Parent == cmp.Or(m.Root, m.Parent):
		// All of a topic replies to its first message, which the agent needs to see once.
		if overheard {
			return false
		}
		anchors, _ := in.anchorsIn(m.Thread) // if the notebook fails, it is seen twice
		return len(anchors) == 0
	}
	return !overheard || !in.authors.Contains(m.Parent) // a reply to the bot addresses it
}

func (in *intake) quote(items []*message, id string) (*bus.Quote, []bus.Attachment) {
	quote := &bus.Quote{ID: bus.MessageID(id), Author: unnamed, Text: "[a message that could not be read]"}
	i := slices.IndexFunc(items, func(m *message) bool { return m.ID == id && !m.Deleted })
	if i < 0 {
		return quote, nil
	}
	quoted, said := items[i], readContent(items[i], "")
	quote.Author, quote.Text = in.author(quoted), said.summary()
	if quoted.Sender.ID == in.config.AppID {
		quote.Author = ""
	}
	if len(items) > 1 {
		quote.Text = in.transcript(items, id, 0)
	}
	for i := range said.files {
		said.files[i].Voice = false // its words are not this sender's
	}
	return quote, said.files
}

// transcript spells out a merged forward. The platform does not give out the files in one.
func (in *intake) transcript(items []*message, within string, depth int) string {
	var lines []string
	for _, m := range items {
		if m.Within != within {
			continue
		}
		said := readContent(m, "").summary()
		if m.Type == mergedForward && depth < maxForwardDepth {
			said = "\n" + in.transcript(items, m.ID, depth+1)
		}
		lines = append(lines, in.author(m)+": "+strings.ReplaceAll(said, "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}

// withDetails asks for senders' names, and for cards as they were written.
func withDetails() url.Values {
	return url.Values{"with_sender_name": {"true"}, "card_msg_content_type": {"user_card_content"}}
}

// lookUp returns a message and, of a merged forward, all that it holds; or else
// nothing, and whether the failure may pass.
func (in *intake) lookUp(ctx context.Context, id string) (_ []*message, mayPass bool) {
	var found page
	err := in.api.call(ctx, request{doing: "read a message", method: http.MethodGet, path: messagePath(id), query: withDetails()}, &found)
	if err != nil {
		in.log.Debug("going on without a look-up", "error", err)
		refusal, answered := errors.AsType[*apiError](err)
		return nil, !answered || refusal.passing()
	}
	items := found.messages()
	for _, m := range items {
		in.noteNames(m)
	}
	return items, false
}

// learnName finds out who sent m, in time for their next message: events carry no
// names. Reading the message back needs no access to the tenant's contacts.
func (in *intake) learnName(ctx context.Context, m *message) {
	if asked, _ := in.names.ContainsOrAdd(m.Sender.ID, ""); !asked {
		in.lookUp(ctx, m.ID)
	}
}

func (in *intake) noteNames(m *message) {
	if m.Sender.Name != "" {
		in.names.Add(m.Sender.ID, m.Sender.Name)
	}
	for _, at := range m.Mentions {
		if at.Name != "" {
			in.names.Add(string(at.ID), at.Name)
		}
	}
}

func (in *intake) sender(id string) bus.Sender {
	name, _ := in.names.Get(id)
	return bus.Sender{ID: id, Name: cmp.Or(name, id)}
}

func (in *intake) author(m *message) string { return cmp.Or(in.sender(m.Sender.ID).Name, unnamed) }
