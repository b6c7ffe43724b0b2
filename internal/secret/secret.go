// Package secret keeps the gateway's keys and tokens out of logs, errors,
// prompts and chats.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[secret]"

// shortest is the length below which a value would match ordinary words.
const shortest = 6

// placeholders are what the manuals of local model servers say to give as a key.
var placeholders = []string{"ollama", "lm-studio", "not-needed", "no-key"}

// A Masker replaces known secrets in text. The zero Masker knows none.
type Masker struct {
	secrets []string // longest first, so that one that contains another goes whole
}

// NewMasker returns a Masker for the given values.
func NewMasker(values ...string) Masker {
	secrets := slices.DeleteFunc(slices.Clone(values), func(v string) bool {
		return len(v) < shortest || slices.Contains(placeholders, v)
	})
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return Masker{secrets}
}

// Hide returns s with every secret replaced by [Mask]. Call it before cutting
// s, since half a secret is no longer recognised.
func (m Masker) Hide(s string) string {
	for _, secret := range m.secrets {
		s = strings.ReplaceAll(s, secret, Mask)
	}
	return s
}
