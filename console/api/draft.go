package api

import (
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/bus"
)

// holdBack is how many bytes a model's reply must reach before any of it is streamed. Most remarks
// that precede a tool call are shorter, so they stay out of the answer, as they do without streaming.
const holdBack = 120

// A draft turns a turn's text, which the model may take back, into content that only grows. Its methods return what to append.
//
// Text that has gone out and then turns out to precede a tool call stays, as a paragraph. A reply that is
// begun anew goes on where the client's copy ends, if it repeats that much; if not, the draft is contradicted.
type draft struct {
	// reply is the text of the model's current attempt, and sent what the client has of that reply.
	reply, sent strings.Builder
	// checked is how much of the two is known to agree.
	checked int
	// acted says that the reply has led to something else than the answer.
	acted bool
	// deaf says that events were missed, so only messages count.
	deaf         bool
	begun        bool // there is content
	contradicted bool
}

func (d *draft) observe(event bus.Event) string {
	if d.deaf {
		return ""
	}
	switch event.Kind {
	case bus.Skipped:
		d.deaf = true
	case bus.ToolStarted, bus.ToolError:
		d.acted = true
	case bus.ReplyStarted:
		if d.acted {
			d.sent.Reset()
		}
		d.reply.Reset()
		d.acted, d.checked = false, 0
	case bus.TextDelta:
		d.reply.WriteString(event.Text)
		// Space at either end may not be part of the stored reply.
		if reply := strings.TrimSpace(d.reply.String()); len(reply) >= max(holdBack, d.sent.Len()) {
			return d.extend(reply)
		}
	}
	return ""
}

// extend returns what the client lacks of a reply.
func (d *draft) extend(reply string) string {
	sent := d.sent.String()
	if d.contradicted || !strings.HasPrefix(reply[d.checked:], sent[d.checked:]) {
		d.contradicted = true
		return ""
	}
	rest := reply[len(sent):]
	d.sent.WriteString(rest)
	if d.checked = len(reply); sent == "" {
		return d.paragraph(rest)
	}
	return rest
}

// paragraph is for text that is no part of a reply.
func (d *draft) paragraph(text string) string {
	if text == "" {
		return ""
	}
	if d.begun {
		return paragraphBreak + text
	}
	d.begun = true
	return text
}

// answer is for the stored answer.
func (d *draft) answer(text string) string {
	rest, continues := d.rest(text)
	if d.contradicted = d.contradicted || !continues && !d.acted; d.contradicted {
		return ""
	}
	return rest
}

// question is for a prompt, which may begin with the words that preceded its call.
func (d *draft) question(text string) string {
	rest, _ := d.rest(text)
	return rest
}

func (d *draft) rest(text string) (_ string, continues bool) {
	sent := d.sent.String()
	d.sent.Reset()
	d.reply.Reset()
	d.checked = 0
	if rest, ok := strings.CutPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), sent); ok && sent != "" {
		return rest, true
	}
	return d.paragraph(text), sent == ""
}
