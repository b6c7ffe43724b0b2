package secret

import (
	"crypto/rand"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// NewCode returns a one-time code for a person to type, in so many groups of 20 bits. What is stored is its [PlainCode].
func NewCode(groups int) string {
	all := make([]string, groups)
	for i := range all {
		all[i] = rand.Text()[:4]
	}
	return strings.Join(all, "-")
}

// PlainCode returns a code's letters as they were made, however they were typed or pasted. Codes have no 0, 1 or 8.
func PlainCode(typed string) string {
	return strings.Map(func(r rune) rune {
		if i := strings.IndexRune("018", r); i >= 0 {
			return rune("OIB"[i])
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, width.Fold.String(typed))
}
