package store

import (
	"strings"
	"unicode/utf8"
)

// PostgreSQL's text holds neither NUL nor invalid UTF-8. Each such byte is stored as the private-use
// character firstEscape plus its value, and so are the bytes of those characters, so every string comes back as it was.
const firstEscape = 0x10FE00

func isEscape(r rune) bool { return r&^0xff == firstEscape }

func mayHoldEscapes(s string) bool { return strings.IndexByte(s, 0xf4) >= 0 }

func escape(s string) string {
	if strings.IndexByte(s, 0) < 0 && !mayHoldEscapes(s) && utf8.ValidString(s) {
		return s
	}
	escaped := make([]byte, 0, len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == 0 || r == utf8.RuneError && size == 1 || isEscape(r) {
			r, size = firstEscape+rune(s[0]), 1 // the rest of an escape is then invalid
		}
		escaped, s = utf8.AppendRune(escaped, r), s[size:]
	}
	return string(escaped)
}

func unescape(s string) string {
	plain := make([]byte, 0, len(s))
	for _, r := range s {
		if isEscape(r) {
			plain = append(plain, byte(r))
		} else {
			plain = utf8.AppendRune(plain, r)
		}
	}
	return string(plain)
}
