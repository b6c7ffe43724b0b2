// Package secret keeps the gateway's keys and tokens out of logs, errors,
// prompts and chats.
package secret

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[secret]"

// shortest is the length below which a value would match ordinary words.
const shortest = 6

// placeholders are what the manuals of local model servers say to give as a key.
var placeholders = []string{"ollama", "lm-studio", "not-needed", "no-key"}

// A Masker replaces known secrets in text. The zero Masker knows none.
type Masker struct{ secrets []string }

// NewMasker returns a Masker for the given values, as they are and as a URL or a log would spell them.
func NewMasker(values ...string) Masker {
	var secrets []string
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= shortest && !slices.Contains(placeholders, value) {
			quoted := strconv.Quote(value)
			secrets = append(secrets, value, url.QueryEscape(value), url.User(value).String(), quoted[1:len(quoted)-1])
		}
	}
	slices.Sort(secrets)
	return Masker{slices.Compact(secrets)}
}

// Hide returns s with every secret replaced by [Mask]; secrets that overlap
// share one. Call it before cutting s, since half a secret is not recognised.
func (m Masker) Hide(s string) string {
	type span struct{ start, end int }
	var found []span
	for _, secret := range m.secrets {
		for from := 0; ; from++ {
			at := strings.Index(s[from:], secret)
			if at < 0 {
				break
			}
			from += at
			found = append(found, span{from, from + len(secret)})
		}
	}
	if found == nil {
		return s
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var hidden strings.Builder
	done := 0
	for _, f := range found {
		if f.start >= done {
			hidden.WriteString(s[done:f.start] + Mask)
		}
		done = max(done, f.end)
	}
	return hidden.String() + s[done:]
}

// HideSoFar is Hide for text that is still arriving. It holds back an end that
// may be the start of a secret, which the caller puts before what comes next.
func (m Masker) HideSoFar(s string) (hidden, held string) {
	hidden = m.Hide(s)
	keep := 0
	for _, secret := range m.secrets {
		for n := min(len(secret)-1, len(hidden)); n > keep; n-- {
			if strings.HasSuffix(hidden, secret[:n]) {
				keep = n
			}
		}
	}
	return hidden[:len(hidden)-keep], hidden[len(hidden)-keep:]
}

// With returns a Masker for the secrets of both.
func (m Masker) With(other Masker) Masker {
	secrets := slices.Concat(m.secrets, other.secrets)
	slices.Sort(secrets)
	return Masker{slices.Compact(secrets)}
}
