package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// parse reads a policy from UTF-8. Its errors name the line or the rule.
func parse(data []byte) (*Custom, error) {
	line := func(offset int) int { return 1 + bytes.Count(data[:max(offset, 0)], []byte("\n")) }
	if i := bytes.IndexRune(data, utf8.RuneError); i >= 0 {
		return nil, fmt.Errorf("line %d: this is not UTF-8: save the file in that encoding", line(i))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d: this is not valid JSON, which allows no comments, curly quotes or trailing commas: %w", line(int(syntax.Offset)-1), syntax)
	}
	var word string
	var written []json.RawMessage
	if err := decode(data, field{"defaultDecision", &word}, field{"rules", &written}); err != nil {
		return nil, err
	}
	fallback, err := parseAction("defaultDecision", word)
	if err != nil {
		return nil, err
	}
	c := new(Custom)
	for i, data := range written {
		r, err := parseRule(data)
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		r.text = fmt.Sprintf("rule %d: %s", i+1, r.text)
		c.rules = append(c.rules, r)
	}
	c.rules = append(c.rules, rule{tools: []string{"*"}, action: fallback, text: "defaultDecision: " + word})
	return c, nil
}

func parseRule(data []byte) (r rule, err error) {
	var word string
	var paths []string
	if err := decode(data, field{"tools", &r.tools}, field{"paths", &paths}, field{"action", &word}); err != nil {
		return r, err
	}
	if r.action, err = parseAction("action", word); err != nil {
		return r, err
	}
	switch {
	case len(r.tools) == 0:
		return r, errors.New(`tools must name a tool, or be ["*"] for all`)
	case paths != nil && len(paths) == 0:
		return r, errors.New("paths is empty: name a path, or leave it out to mean all")
	}
	const toolLetters = "abcdefghijklmnopqrstuvwxyz0123456789_-.*"
	for i, entry := range r.tools {
		if r.tools[i] = strings.TrimSpace(entry); r.tools[i] == "" || strings.Trim(strings.ToLower(r.tools[i]), toolLetters) != "" {
			return r, fmt.Errorf("%q is not one tool's name, or a name with *", entry)
		}
	}
	for _, s := range paths {
		p, err := parsePattern(s)
		if err != nil {
			return r, fmt.Errorf("the path %q %w", s, err)
		}
		r.paths = append(r.paths, p)
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, data)
	r.text = compact.String()
	return r, err
}

func parseAction(key, word string) (Action, error) {
	i := slices.Index([]string{Ask: "ask", Allow: "allow", Deny: "deny"}, strings.ToLower(strings.TrimSpace(word)))
	if i < 0 {
		return Deny, fmt.Errorf(`%s must be "allow", "ask" or "deny"`, key)
	}
	return Action(i), nil
}

type field struct {
	key  string
	into any
}

// decode reads a valid JSON object. Unlike the json package, it refuses a key
// that is unknown or repeated, either of which could widen a rule unseen.
func decode(data []byte, fields ...field) error {
	d := json.NewDecoder(bytes.NewReader(data))
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	if first, _ := d.Token(); first != json.Delim('{') {
		return fmt.Errorf("this must be an object in braces, with %s", strings.Join(keys, ", "))
	}
	for seen := make([]bool, len(fields)); d.More(); {
		token, _ := d.Token()
		key, _ := token.(string)
		i := slices.IndexFunc(keys, func(known string) bool { return strings.EqualFold(known, key) })
		switch {
		case i < 0:
			return fmt.Errorf("%q is not a key; the keys here are %s", key, strings.Join(keys, ", "))
		case seen[i]:
			return fmt.Errorf("%s is given twice: keep one", key)
		case d.Decode(fields[i].into) != nil:
			if _, isText := fields[i].into.(*string); isText {
				return fmt.Errorf("%s must be text in quotes", key)
			}
			return fmt.Errorf("%s must be a list in square brackets, with any text in quotes", key)
		}
		seen[i] = true
	}
	return nil
}
