package files

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A matcher is a regular expression with a quick way to rule text out. Package
// regexp is tens of times slower than a search for bytes, and most text lacks
// even the literal parts of a pattern.
type matcher struct {
	*regexp.Regexp
	needles [][]byte // every match has one of these; nil if nothing is known
	folds   bool     // the needles are to be looked for in text with A-Z lowered
	lowered []byte
}

func newMatcher(pattern string, ignoreCase bool) (*matcher, error) {
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	m := &matcher{Regexp: re}
	for _, needle := range m.required(tree) {
		m.needles = append(m.needles, bytes.Clone(m.haystack([]byte(needle))))
	}
	return m, nil
}

// required returns strings of which every match of re has one, or nil.
func (m *matcher) required(re *syntax.Regexp) (needles []string) {
	switch re.Op {
	case syntax.OpLiteral:
		folds := re.Flags&syntax.FoldCase != 0
		m.folds = m.folds || folds
		for run := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool { return !comparableAsBytes(r, folds) }) {
			if len(run) > shortest(needles) {
				needles = []string{run}
			}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range re.Sub {
			if these := m.required(sub); shortest(these) > shortest(needles) {
				needles = these
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			these := m.required(sub)
			if these == nil {
				return nil
			}
			needles = append(needles, these...)
		}
	}
	return needles
}

// comparableAsBytes reports whether all that r matches is the same bytes, once A-Z
// are lowered. A replacement mark matches any bad byte, and k the kelvin sign.
func comparableAsBytes(r rune, folds bool) bool {
	other := unicode.SimpleFold(r)
	return r != utf8.RuneError &&
		(!folds || other == r || max(r, other, unicode.SimpleFold(other)) < utf8.RuneSelf)
}

func shortest(needles []string) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b string) int { return len(a) - len(b) }))
}

// haystack returns text in the form that mayMatch takes, with the same offsets.
// It is valid until the next call.
func (m *matcher) haystack(text []byte) []byte {
	if !m.folds {
		return text
	}
	m.lowered = slices.Grow(m.lowered[:0], len(text))[:len(text)]
	lowered := m.lowered
	for i, c := range text {
		if c-'A' <= 'Z'-'A' {
			c += 'a' - 'A'
		}
		lowered[i] = c
	}
	return lowered
}

func (m *matcher) mayMatch(haystack []byte) bool {
	return m.needles == nil ||
		slices.ContainsFunc(m.needles, func(needle []byte) bool { return bytes.Contains(haystack, needle) })
}
