// Package text cuts and quotes text without changing what it says. Lengths
// count Unicode code points, and no cut falls inside one.
package text

import (
	"strings"
	"unicode/utf8"
)

// Head returns the first n characters of s.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for i := range s {
		if n <= 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// Tail returns the last n characters of s.
func Tail(s string, n int) string {
	start := len(s)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	return s[start:]
}

// Excerpt returns s on one line, ending in an ellipsis if it was longer than n characters.
func Excerpt(s string, n int) string {
	s = strings.Join(strings.Fields(s), " ")
	if head := Head(s, n); len(head) < len(s) {
		return head + "…"
	}
	return s
}
