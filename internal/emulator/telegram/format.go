package telegram

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxText     = 4096 // code points, like maxCaption
	maxCaption  = 1024
	maxRawText  = 32768 // bytes, markup included
	maxEntities = 100
	// maxEntityBytes bounds all entities together, each taking entityBytes beside its URL or language.
	maxEntityBytes = 9500
	entityBytes    = 16
)

// An Entity styles part of a text. Offset and Length count UTF-16 code units.
type Entity struct {
	Type     string `json:"type"`
	Offset   int    `json:"offset"`
	Length   int    `json:"length"`
	URL      string `json:"url,omitempty"`
	Language string `json:"language,omitempty"`
}

// In returns the part of text that the entity covers.
func (e Entity) In(text string) string {
	return string(utf16.Decode(units(text)[e.Offset : e.Offset+e.Length]))
}

func units(text string) []uint16 { return utf16.Encode([]rune(text)) }

func (m *Message) readText(req request) *refusal {
	switch refused := m.readStyled(req, "text", "entities"); {
	case refused != nil:
		return refused
	case strings.TrimSpace(m.Text) == "":
		return badRequest("message text is empty")
	case utf8.RuneCountInString(m.Text) > maxText:
		return badRequest("message is too long")
	}
	return nil
}

func (m *Message) readCaption(req request) *refusal {
	refused := m.readStyled(req, "caption", "caption_entities")
	if refused == nil && utf8.RuneCountInString(m.Text) > maxCaption {
		return badRequest("message caption is too long")
	}
	return refused
}

func (m *Message) readStyled(req request, textKey, entitiesKey string) *refusal {
	m.Text, m.Entities = req.params[textKey], nil
	if !utf8.ValidString(m.Text) {
		return badRequest("text must be encoded in UTF-8")
	}
	if len(m.Text) > maxRawText {
		return badRequest("text is too long")
	}
	switch mode := req.params["parse_mode"]; strings.ToLower(mode) {
	case "":
		if refused := req.decode(entitiesKey, &m.Entities); refused != nil {
			return refused
		}
	case "html":
		var err error
		if m.Text, m.Entities, err = parseHTML(m.Text); err != nil {
			return badRequest("can't parse entities: %v", err)
		}
	default:
		return badRequest("unsupported parse_mode: %s is not emulated", mode)
	}
	refused := checkEntities(m.Text, m.Entities)
	// Entities past the limit vanish without an error.
	m.Entities = append([]Entity(nil), m.Entities[:min(len(m.Entities), maxEntities)]...)
	return refused
}

var entityTypes = strings.Fields(`mention hashtag cashtag bot_command url email phone_number bold italic underline
	strikethrough spoiler blockquote expandable_blockquote code pre text_link text_mention custom_emoji date_time`)

func checkEntities(text string, entities []Entity) *refusal {
	if len(entities) == 0 {
		return nil
	}
	encoded := units(text)
	splitsPair := func(at int) bool { return at < len(encoded) && encoded[at]&0xFC00 == 0xDC00 }
	size := 0
	for _, e := range entities {
		switch {
		case !slices.Contains(entityTypes, e.Type):
			return badRequest("can't parse MessageEntity: unsupported type specified")
		case e.Offset < 0 || e.Length < 0 || e.Offset+e.Length > len(encoded):
			return badRequest("can't parse entities: entity beginning at UTF-16 offset %d ends after the end of the text", e.Offset)
		case splitsPair(e.Offset) || splitsPair(e.Offset+e.Length):
			return badRequest("can't parse entities: entity at UTF-16 offset %d splits a symbol", e.Offset)
		case e.Type == "text_link" && !linkable(e.URL):
			return badRequest("entity URL '%s' is invalid: Wrong HTTP URL", e.URL)
		}
		size += entityBytes + len(e.URL) + len(e.Language)
	}
	if size > maxEntityBytes {
		return badRequest("ENTITIES_TOO_LONG")
	}
	return nil
}

func linkable(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "tg" || strings.HasPrefix(u.Scheme, "http") && strings.ContainsAny(u.Hostname(), ".:"))
}

var htmlTags = map[string]string{
	"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "u": "underline", "ins": "underline",
	"s": "strikethrough", "strike": "strikethrough", "del": "strikethrough", "a": "text_link",
	"code": "code", "pre": "pre", "blockquote": "blockquote", "tg-spoiler": "spoiler", "span": "spoiler",
	"tg-emoji": "custom_emoji", "tg-time": "date_time",
}

// parseHTML reads Telegram's HTML, whose few tags must balance as they do in XML.
func parseHTML(source string) (string, []Entity, error) {
	var (
		text     strings.Builder
		length   int
		entities []Entity
		open     []int // indexes into entities; -1 for the code tag that names a pre's language
	)
	decoder := xml.NewDecoder(strings.NewReader(source))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String(), entities, nil
		} else if err != nil {
			return "", nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
			length += len(units(string(token)))
		case xml.StartElement:
			tag, class := strings.ToLower(token.Name.Local), attribute(token, "class")
			if htmlTags[tag] == "" || tag == "span" && class != "tg-spoiler" {
				return "", nil, fmt.Errorf("unsupported start tag %q", tag)
			}
			if last := len(entities) - 1; tag == "code" && slices.Contains(open, last) && last >= 0 && entities[last].Type == "pre" {
				entities[last].Language = strings.TrimPrefix(class, "language-")
				open = append(open, -1)
				continue
			}
			open = append(open, len(entities))
			entities = append(entities, Entity{Type: htmlTags[tag], Offset: length, URL: attribute(token, "href")})
		case xml.EndElement:
			if at := open[len(open)-1]; at >= 0 {
				entities[at].Length = length - entities[at].Offset
			}
			open = open[:len(open)-1]
		default:
			return "", nil, errors.New("unsupported markup")
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// findEntities marks the mentions and commands in what a person typed.
func findEntities(text string) []Entity {
	inName := func(r rune) bool { return r == '_' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	var entities []Entity
	offset, previous := 0, ' '
	for i, r := range text {
		if (r == '@' || r == '/') && previous != '/' && previous != '_' && !unicode.IsLetter(previous) && !unicode.IsDigit(previous) {
			rest := strings.TrimLeftFunc(text[i+1:], func(next rune) bool { return inName(next) || r == '/' && next == '@' })
			if length := len(text) - i - len(rest); length > 1 && r == '@' {
				entities = append(entities, Entity{Type: "mention", Offset: offset, Length: length})
			} else if length > 1 && !strings.HasPrefix(rest, "/") {
				entities = append(entities, Entity{Type: "bot_command", Offset: offset, Length: length})
			}
		}
		offset, previous = offset+utf16.RuneLen(r), r
	}
	return entities
}
