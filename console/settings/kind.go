package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/internal/locale"
)

// A kind is a way to type a setting's value.
type kind string

const (
	line    kind = "line"
	number  kind = "number"
	flag    kind = "flag"
	list    kind = "list"    // an item on each line
	pairs   kind = "pairs"   // NAME=value on each line
	amounts kind = "amounts" // NAME=number on each line
	raw     kind = "raw"     // JSON
)

func kindOf(s *jsonschema.Schema) kind {
	is := func(name string) bool { return s != nil && (s.Type == name || slices.Contains(s.Types, name)) }
	switch {
	case is("string"):
		return line
	case is("integer"), is("number"):
		return number
	case is("boolean"):
		return flag
	case is("array") && kindOf(s.Items) == line:
		return list
	case is("object") && kindOf(s.AdditionalProperties) == line:
		return pairs
	case is("object") && kindOf(s.AdditionalProperties) == number:
		return amounts
	}
	return raw
}

// show returns a value as it is typed. A list or a map that lines cannot hold is shown as JSON.
func (k kind) show(value any, x field) string {
	if k == flag {
		if on, set := value.(bool); on || !set && x.traits&onByDefault != 0 {
			return "on"
		}
		return ""
	}
	var lines []string
	switch value := value.(type) {
	case nil:
		return ""
	case []any:
		for _, item := range value {
			lines = append(lines, fmt.Sprint(item))
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			lines = append(lines, fmt.Sprint(name, "=", value[name]))
		}
	default:
		return fmt.Sprint(value)
	}
	odd := func(s string) bool { return s == "" || s != strings.TrimSpace(s) || strings.ContainsAny(s, "\r\n") }
	if text := strings.Join(lines, "\n"); k != raw && len(lines) > 0 && !slices.ContainsFunc(lines, odd) && !isJSON(text) {
		return text
	}
	written, _ := json.MarshalIndent(value, "", "  ") // it was read from JSON
	return string(written)
}

func isJSON(s string) bool { return json.Valid([]byte(s)) && (s[0] == '[' || s[0] == '{') }

// read undoes show. It returns nil for the default.
func (k kind) read(l locale.Language, typed string, x field) (any, error) {
	switch {
	case k == flag && (typed != "") != (x.traits&onByDefault != 0):
		return typed != "", nil
	case k == flag, typed == "":
		return nil, nil
	case k == line:
		return typed, nil
	case k == number:
		if _, err := json.Marshal(json.Number(typed)); err != nil {
			return nil, errors.New(l.Say("This must be a number."))
		}
		return json.Number(typed), nil
	case isJSON(typed):
		return json.RawMessage(typed), nil
	case k == raw:
		return nil, errors.New(l.Say("This is not valid JSON."))
	}
	var items []string
	for item := range strings.FieldsFuncSeq(typed, func(r rune) bool {
		return r == '\n' || k == list && x.traits&verbatim == 0 && strings.ContainsRune(",，、", r)
	}) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	if k == list {
		return items, nil
	}
	return k.readPairs(l, items)
}

func (k kind) readPairs(l locale.Language, lines []string) (_ any, err error) {
	object := map[string]any{}
	for _, item := range lines {
		name, value, ok := strings.Cut(item, "=")
		if header, rest, colon := strings.Cut(item, ": "); colon && len(header) < len(name) { // as a header is written
			name, value, ok = header, rest, true
		}
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if _, twice := object[name]; !ok || name == "" || twice {
			return nil, errors.New(l.Say("Write NAME=value on each line, and each name once."))
		}
		if object[name] = value; k == amounts {
			if object[name], err = number.read(l, value, field{}); err != nil {
				return nil, err
			}
		}
	}
	return object, nil
}
