package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/strictjson"
)

// parse reads a policy. Its errors name the line or the rule. It is strict, since
// a key that is unknown or repeated could widen a rule unseen.
func parse(data []byte) (*Custom, error) {
	var written struct {
		Default string            `json:"defaultDecision"`
		Rules   []json.RawMessage `json:"rules"`
	}
	if err := strictjson.Decode(data, &written); err != nil {
		return nil, err
	}
	fallback, err := parseAction("defaultDecision", written.Default)
	if err != nil {
		return nil, err
	}
	c := new(Custom)
	for i, data := range written.Rules {
		r, err := parseRule(data)
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		r.text = fmt.Sprintf("rule %d: %s", i+1, r.text)
		c.rules = append(c.rules, r)
	}
	c.rules = append(c.rules, rule{tools: []string{"*"}, action: fallback, text: "defaultDecision: " + written.Default})
	return c, nil
}

func parseRule(data []byte) (r rule, err error) {
	var written struct {
		Tools  []string `json:"tools"`
		Paths  []string `json:"paths"`
		Action string   `json:"action"`
	}
	if err := strictjson.Decode(data, &written); err != nil {
		return r, cmp.Or(errors.Unwrap(err), err) // its lines count from the rule's start
	}
	r.tools = written.Tools
	if r.action, err = parseAction("action", written.Action); err != nil {
		return r, err
	}
	switch {
	case len(r.tools) == 0:
		return r, errors.New(`tools must name a tool, or be ["*"] for all`)
	case written.Paths != nil && len(written.Paths) == 0:
		return r, errors.New("paths is empty: name a path, or leave it out to mean all")
	}
	const toolLetters = "abcdefghijklmnopqrstuvwxyz0123456789_-.*"
	for i, entry := range r.tools {
		if r.tools[i] = strings.TrimSpace(entry); r.tools[i] == "" || strings.Trim(strings.ToLower(r.tools[i]), toolLetters) != "" {
			return r, fmt.Errorf("%q is not one tool's name, or a name with *", entry)
		}
	}
	for _, s := range written.Paths {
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
