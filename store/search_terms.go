package store

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"

	"github.com/clawgate/clawgate/internal/text"
)

const (
	maxTerm       = 64 // characters
	maxQueryTerms = 96
	// particles are to Chinese what stop words are to English.
	particles = "的地得了着过是在有和与或及把被给对从到我你您他她它们这那哪个些谁什么怎样吗呢吧啊呀就都也还要会能可以该请帮"
)

// A token is a word or, in a script that has no spaces, one character with the next.
// Pairs find words of any length there, with no dictionary and few distinct terms.
type token struct{ term, next string }

func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// tokens splits a text, without regard to case, width or accents. A text is taken out of the
// index by splitting it again, so a change here or in [stems] needs a migration that reindexes.
func tokens(s string) iter.Seq[token] {
	s = norm.NFC.String(strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36f || r >= 0xad && unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(s)))
	endsWord := func(r rune) bool {
		return unspaced(r) || !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
	}
	return func(yield func(token) bool) {
		for rest := s; rest != ""; {
			var t token
			r, size := utf8.DecodeRuneInString(rest)
			switch {
			case unspaced(r) || unicode.Is(unicode.So, r):
				t.term = rest[:size]
				if next, n := utf8.DecodeRuneInString(rest[size:]); unspaced(next) {
					t.next = rest[size : size+n]
				}
			case !endsWord(r):
				if size = strings.IndexFunc(rest, endsWord); size < 0 {
					size = len(rest)
				}
				t.term = text.Head(rest[:size], maxTerm)
			}
			if rest = rest[size:]; t.term != "" && !yield(t) {
				return
			}
		}
	}
}

// stems remembers the stems of English words, which are slow to find.
type stems map[string]string

func (known stems) of(word string) string {
	if strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}
	if known[word] == "" {
		known[word] = english.Stem(word, false)
	}
	return known[word]
}

// queryTokens returns what to look for: words, characters and pairs of characters.
// Those that only make it a question are left out, unless nothing else is left.
func queryTokens(query string) []token {
	var telling, filler []token
	known := stems{}
	add := func(t token) {
		into := &telling
		if english.IsStopWord(t.term) || strings.Trim(t.term+t.next, particles) == "" {
			into = &filler
		}
		if t.term = known.of(t.term); len(*into) < maxQueryTerms && !slices.Contains(*into, t) {
			*into = append(*into, t)
		}
	}
	for t := range tokens(query) {
		add(token{term: t.term})
		add(t)
	}
	if telling == nil {
		return filler
	}
	return telling
}
