package channels

import (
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
	}
	for _, text := range markup.Split(body, limits) {
		parts = append(parts, Part{Text: text})
	}
	if len(parts) == 0 {
		return nil
	}
	parts[len(parts)-1].Buttons = o.Buttons
	if !o.Chat.Direct { // in a direct chat it is plain what is being answered
		parts[0].ReplyTo = o.ReplyTo
	}
	return parts
}

// amended returns the last part of a prompt with its outcome in place of its buttons.
func amended(outcome *bus.Outbound, caps Capabilities) Part {
	parts := partsOf(outcome.Prompt, caps)
	last := parts[len(parts)-1].Text
	return Part{Text: markup.Text{Plain: last.Plain + "\n\n" + markup.Render(outcome.Text).Plain, Spans: last.Spans}}
}
