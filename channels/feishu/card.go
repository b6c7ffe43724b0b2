package feishu

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/text"
)

const (
	cardKind    = "interactive"
	textElement = "text"
	// maxCardText is the text's share of a request's 30 kB. The rest is for buttons,
	// a prompt's outcome, and styles, which the platform counts at more than their length.
	maxCardText = 22_000
	maxLabel    = 100
)

// A form is a message as the platform takes it.
type form struct{ kind, content string }

// fitsCard counts text as it travels: in JSON, within a JSON string.
func fitsCard(t markup.Text) bool { return len(encode(encode(markdown(t)))) <= maxCardText }

func cardForm(part channels.Part, to bus.Place, streaming bool) form {
	config := object{"update_multi": true, "streaming_mode": streaming}
	if !streaming {
		config["summary"] = object{"content": inert(text.Excerpt(part.Text.Plain, 60))} // for notifications and the chat list
	}
	elements := []object{{"tag": "markdown", "element_id": textElement, "content": markdown(part.Text)}}
	if len(part.Buttons) > 0 {
		config["enable_forward"] = false
		elements = append(elements, buttonRow(part.Buttons, isPerson(to.Chat)))
	}
	return form{cardKind, encode(object{"schema": "2.0", "config": config, "body": object{"elements": elements}})}
}

func buttonRow(buttons []bus.Button, direct bool) object {
	columns := make([]object, len(buttons))
	for i, b := range buttons {
		columns[i] = object{"tag": "column", "width": "auto", "elements": []object{{
			"tag": "button", "type": "default", "text": object{"tag": "plain_text", "content": text.Head(b.Label, maxLabel)},
			"behaviors": []object{{"type": "callback", "value": buttonValue{b.Data, direct}}},
		}}}
	}
	return object{"tag": "column_set", "flex_mode": "flow", "columns": columns}
}

// markdown writes t for a card, which takes CommonMark with tags of its own, such as mentions.
func markdown(t markup.Text) string {
	t.Spans = writable(t)
	return t.Markdown(markup.Dialect{Escape: escape})
}

// escape writes what could be markup as numeric entities, the one escape that cards document.
func escape(plain string, startsLine bool) string {
	var b strings.Builder
	numbered := false // the line has only digits so far
	for i, r := range plain {
		next, _ := utf8.DecodeRuneInString(plain[i+1:]) // looked at only after ASCII
		switch {
		case startsLine && r == ' ':
			b.WriteString("&#160;") // or else indentation is dropped, or makes code
			continue
		case strings.ContainsRune("&<>*_~`[]\\|$\r", r),
			startsLine && strings.ContainsRune("#-+=\t", r),
			numbered && (r == '.' || r == ')'),
			r == '!' && i == len(plain)-1,                                  // before a link, it would make an image
			r == ':' && next <= unicode.MaxASCII && unicode.IsLetter(next): // an emoji, such as :OK:
			b.WriteString("&#" + strconv.Itoa(int(r)) + ";")
		default:
			b.WriteRune(r)
		}
		numbered, startsLine = (startsLine || numbered) && '0' <= r && r <= '9', false
	}
	return b.String()
}

// writable returns the spans that CommonMark can express. It takes no marker
// between punctuation and a letter, as Chinese often has it (**注意：**内容), so
// there the span draws back from its punctuation. Markers that would run together
// are left out: the text matters more than its emphasis.
func writable(t markup.Text) []markup.Span {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	notWord := func(r rune) bool { return !isWord(r) }
	binds := func(r rune, size int) bool { return size > 0 && !unicode.IsSpace(r) && !unicode.IsPunct(r) }
	spans := make([]markup.Span, 0, len(t.Spans))
	ends := map[int]bool{}
	for i, s := range t.Spans {
		if s.Style == markup.Bold || s.Style == markup.Italic || s.Style == markup.Strike {
			before, after := binds(utf8.DecodeLastRuneInString(t.Plain[:s.Start])), binds(utf8.DecodeRuneInString(t.Plain[s.End:]))
			if holdsOthers := i+1 < len(t.Spans) && t.Spans[i+1].Start < s.End; ends[s.Start] || holdsOthers && (before || after) {
				continue
			}
			if before {
				s.Start = s.End - len(strings.TrimLeftFunc(t.Plain[s.Start:s.End], notWord))
			}
			if after {
				s.End = s.Start + len(strings.TrimRightFunc(t.Plain[s.Start:s.End], notWord))
			}
			ends[s.End] = true
		}
		if s.Start < s.End {
			spans = append(spans, s)
		}
	}
	return spans
}
