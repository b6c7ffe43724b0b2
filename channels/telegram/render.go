package telegram

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/channels/wire"
)

var entityTypes = [...]string{
	markup.Bold:   "bold",
	markup.Italic: "italic",
	markup.Strike: "strikethrough",
	markup.Code:   "code",
	markup.Pre:    "pre",
	markup.Link:   "text_link",
	markup.Quote:  "blockquote",
}

// A textField is a pair of parameters that carry styled text.
type textField struct {
	textKey, entitiesKey string
	maxUnits             int
}

var (
	textBody    = textField{"text", "entities", 4096}
	textCaption = textField{"caption", "caption_entities", 1024}
)

// put adds text and its styles to a call. Entities, unlike a parse_mode, leave
// nothing in the text for Telegram to interpret.
func (f textField) put(p params, text markup.Text) {
	shown := text.Plain
	if !utf8.ValidString(shown) { // Telegram would refuse the whole message
		shown = string([]rune(shown))
	}
	entities := make([]entity, 0, len(text.Spans))
	start, offset := 0, 0
	for _, span := range text.Spans {
		start, offset = span.Start, offset+markup.Units(text.Plain[start:span.Start])
		covered := text.Plain[span.Start:span.End]
		e := entity{Type: entityTypes[span.Style], Offset: offset, Length: markup.Units(covered)}
		switch {
		case span.Style == markup.Pre:
			e.Language = span.Detail
		case span.Style == markup.Link && linkable(span.Detail):
			e.URL = span.Detail
		case span.Style == markup.Link:
			// The address goes below the text, where it moves no other entity.
			address := strings.TrimPrefix(span.Detail, "mailto:")
			if noted := shown + "\n" + covered + ": " + address; covered != address && markup.Units(noted) <= f.maxUnits {
				shown = noted
			}
			continue
		}
		entities = append(entities, e)
	}
	p[f.textKey] = shown
	if len(entities) > 0 {
		p[f.entitiesKey] = wire.JSON(entities)
	}
}

// linkable is false for the addresses over which Telegram may refuse a whole
// message: mailto, and hosts without a dot, such as localhost.
func linkable(address string) bool {
	u, err := url.Parse(address)
	return err == nil && strings.ContainsAny(u.Hostname(), ".:")
}

// keyboard lays buttons out so that a phone shows their labels whole: the keys
// of a row share its width equally, and Telegram cuts a label that does not fit.
func keyboard(buttons []bus.Button) string {
	const rowColumns, padding, mostPerRow = 32, 2, 5
	type key struct {
		Text string `json:"text"`
		Data string `json:"callback_data"`
	}
	keys, widest := make([]key, len(buttons)), 0
	for i, button := range buttons {
		keys[i], widest = key{button.Label, button.Data}, max(widest, columns(button.Label))
	}
	perRow := min(max(rowColumns/(widest+padding), 1), mostPerRow)
	rows := slices.AppendSeq([][]key{}, slices.Chunk(keys, perRow)) // no buttons must be [], not null
	return `{"inline_keyboard":` + wire.JSON(rows) + `}`
}

// columns estimates the width of a label, in which CJK and emoji count double.
func columns(label string) (n int) {
	for _, r := range label {
		if n++; unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.So) {
			n++
		}
	}
	return n
}
