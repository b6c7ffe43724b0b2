package agent

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawgate/clawgate/tools/web"
)

// A hostile document could have the model send data out inside a web address. So
// once a conversation has read anything private, an address is fetched unasked
// only if a person or the web has cited it: then the model did not compose it.

const (
	maxCitations = 5000 // of one text
	maxAddress   = 2048 // bytes
)

// citationsIn returns the web addresses in a text, as [citation] writes them.
// Where one ends is not always plain, so it gives each likely reading.
func citationsIn(s string) (found []string) {
	ends := func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("<>\"`", r) || r >= utf8.RuneSelf && unicode.IsPunct(r)
	}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(s, "](", " "), ends) {
		if !strings.Contains(word, ".") || len(word) > maxAddress || len(found) >= maxCitations {
			continue
		}
		word = strings.TrimLeftFunc(word[max(strings.Index(word, "http"), 0):], func(r rune) bool { return r >= utf8.RuneSelf || unicode.IsPunct(r) })
		plain := strings.IndexFunc(word+"…", func(r rune) bool { return r >= utf8.RuneSelf })
		bare := strings.TrimRight(word, ".,;:!?'*]|")
		for _, reading := range slices.Compact([]string{word, word[:plain], bare, strings.TrimSuffix(bare, ")"), closed(word)}) {
			if address := citation(reading); address != "" {
				found = append(found, address)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// closed returns s up to the bracket that closes one which was opened before it.
func closed(s string) string {
	depth := 0
	for i, r := range s {
		switch r {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return s[:i]
			}
		}
	}
	return s
}

// citation returns the form that the spellings of one address share, or nothing if it is none.
// Escapes stay as they would be sent, since the choice of "a" or "%61" could carry data too.
func citation(address string) string {
	normal, _ := web.Normalize(address)
	u, err := url.Parse(normal)
	if err != nil || !strings.Contains(u.Host, ".") {
		return ""
	}
	return strings.ToValidUTF8(strings.TrimPrefix(u.Host, "www."), "?") + strings.TrimSuffix(u.EscapedPath(), "/") + "?" + u.RawQuery
}
