package llm

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/internal/text"
)

const (
	maxCalls      = 256
	maxIDLength   = 40
	maxNameLength = 64
)

// A callList puts tool calls together from their deltas.
type callList []*partialCall

type partialCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     json.RawMessage
	// namedAgain is set while the latest delta repeated the name and brought no arguments.
	namedAgain bool
}

// add takes a delta and returns how many bytes it brought.
func (l *callList) add(p callPiece) int {
	call, continues := l.find(p)
	if !continues {
		name := p.Function.Name
		if name == "" && call != nil {
			name = call.name
		}
		call = &partialCall{index: p.Index, name: name}
		*l = append(*l, call)
	}
	call.namedAgain = continues && p.Function.Name != "" && p.Function.Arguments == ""
	size := len(p.ID) + len(p.Function.Name) + len(p.Function.Arguments)
	call.id, call.name = cmp.Or(call.id, p.ID), cmp.Or(call.name, p.Function.Name)
	call.arguments = append(call.arguments, p.Function.Arguments...)
	if p.ExtraContent != nil && len(*p.ExtraContent) > len(call.extra) {
		call.extra = bytes.ToValidUTF8(*p.ExtraContent, nil)
		size += len(call.extra)
	}
	return size
}

// find returns the latest call whose id and index agree with p's, and whether
// p continues it. Neither can be trusted alone: each may be missing, or shared.
func (l callList) find(p callPiece) (call *partialCall, continues bool) {
	for _, call := range slices.Backward(l) {
		otherIndex := p.Index != nil && call.index != nil && *p.Index != *call.index
		otherID := p.ID != "" && call.id != "" && p.ID != call.id
		if otherIndex || otherID {
			continue
		}
		renamed := p.Function.Name != "" && call.name != "" && (p.Function.Name != call.name || p.Index == nil && p.ID == "")
		// The same name again is either a second call or a server that repeats
		// itself in every delta. New arguments after finished ones settle it.
		reopened := call.namedAgain || p.Function.Name != "" && call.name != ""
		restarted := reopened && strings.HasPrefix(string(p.Function.Arguments), "{") && isObject(call.arguments)
		return call, !renamed && !restarted
	}
	return nil, false
}

// finish returns calls that any provider will accept after history.
func (l callList) finish(history []Message, truncated bool) []Call {
	var calls []Call
	for _, p := range l {
		arguments := bytes.TrimSpace(p.arguments)
		if p.name == "" && len(arguments) == 0 {
			continue
		}
		call := Call{ID: p.id, Name: safeName(p.name), Arguments: "{}", Opaque: p.extra}
		taken := func(c Call) bool { return c.ID == p.id }
		if p.id == "" || len(p.id) > maxIDLength || strings.ContainsFunc(p.id, unicode.IsControl) || slices.ContainsFunc(calls, taken) ||
			slices.ContainsFunc(history, func(m Message) bool { return slices.ContainsFunc(m.Calls, taken) }) {
			call.ID = "call_" + rand.Text()
		}
		if isObject(arguments) {
			call.Arguments = string(arguments)
		} else if len(arguments) > 0 && string(arguments) != "null" {
			call.Problem = "The call was not run: its arguments must be exactly one valid JSON object. Send it again, corrected. Received: " +
				text.Excerpt(printable(string(arguments)), excerptLength)
		}
		if call.Name != strings.TrimSpace(p.name) {
			call.Problem = `The call was not run: there is no tool named "` + text.Excerpt(printable(p.name), excerptLength) + `". Use a name from the tool list.`
		}
		if truncated {
			call.Problem = "The call was not run: your reply reached the output limit and was cut off. Send it again with shorter arguments, splitting the work into several steps."
		}
		calls = append(calls, call)
	}
	return calls
}

func isObject(data []byte) bool {
	data = bytes.TrimSpace(data)
	return len(data) > 1 && data[0] == '{' && data[len(data)-1] == '}' && json.Valid(data)
}

// safeName returns name, changed if need be into one that providers accept.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if isNameChar(r) {
			return r
		}
		return '_'
	}, strings.TrimSpace(name))
	if name == "" || !unicode.IsLetter(rune(name[0])) {
		name = "tool_" + name
	}
	return text.Head(name, maxNameLength)
}

func isNameChar(r rune) bool {
	return r == '_' || r == '-' || r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
