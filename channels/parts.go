package channels

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/markup"
)

// partsOf renders an outbound as the messages that carry it. It always gives the
// same parts for one outbound, since progress is recorded by their number.
func partsOf(o *bus.Outbound, caps Capabilities) []Part {
	var parts []Part
	body, limits := markup.Render(o.Text), caps.Text
	if o.File != nil {
		parts = []Part{{File: o.File}}
		if caption := markup.Split(body, caps.Caption); len(caption) == 1 {
			parts[0].Text, body = caption[0], markup.Text{}
		}
	}
	if o.PauseID != 0 && limits.Length > 0 {
		limits.Length -= bus.OutcomeRoom
		if takes := limits.Takes; takes != nil {
			limits.Takes = func(t markup.Text) bool {
				t.Plain += strings.Repeat("x", bus.OutcomeRoom)
				return takes(t)
			}
		}
	}
	for _, text := range markup.Split(body, limits) {
		parts = append(parts, Part{Text: text})
	}
	if len(parts) == 0 {
		return nil
	}
	for i := range parts {
		parts[i].Key, parts[i].Queued = keyOf(o.ID, o.CreatedAt, i), o.CreatedAt.Time()
	}
	parts[len(parts)-1].Buttons, parts[len(parts)-1].Failed = o.Buttons, o.Kind == bus.OutboundFailure
	if !o.Chat.Direct { // in a direct chat it is plain what is being answered
		parts[0].ReplyTo = o.ReplyTo
	}
	return parts
}

// keyOf makes a [Part.Key]. An outbound's time is part of it, since a new database reuses ids.
func keyOf(identity ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, identity...))
	return hex.EncodeToString(sum[:12])
}

// loosePart returns a part that is in no outbox, and so is tried only once.
func loosePart(text markup.Text) Part {
	return Part{Text: text, Key: keyOf(rand.Text()), Queued: time.Now()}
}

// notePart returns a loose part that says all there is to say.
func notePart(notice string) Part {
	part := loosePart(markup.Text{Plain: notice})
	part.Resting = true
	return part
}

// amended returns what a message becomes: new progress, or the last part of a prompt with its outcome in place of its buttons.
func amended(o *bus.Outbound, caps Capabilities) Part {
	if o.Kind == bus.OutboundProgress {
		return partsOf(o, caps)[0]
	}
	parts := partsOf(o.Amended, caps)
	last := parts[len(parts)-1].Text
	return Part{Key: keyOf(o.ID, o.CreatedAt), Queued: o.CreatedAt.Time(), Text: markup.Text{Plain: last.Plain + "\n\n" + markup.Render(o.Text).Plain, Spans: last.Spans}}
}
