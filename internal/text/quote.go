package text

import (
	"fmt"
	"strings"
	"unicode"
)

// Literal returns Markdown that shows s as it is, on one line.
func Literal(s string) string {
	var b strings.Builder
	for _, r := range Visible(strings.Join(strings.Fields(s), " ")) {
		if strings.ContainsRune("\\`*_[]<>()#+-=|~&!.", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// CodeBlock returns a Markdown code block that shows s as it is.
func CodeBlock(s string) string {
	fence := Fence(s, 3)
	return fence + "\n" + Visible(s) + "\n" + fence
}

// Fence returns at least that many backticks, and more than any run of them in s, so that s cannot close it.
func Fence(s string, least int) string {
	run := 0
	for i := range len(s) {
		if run++; s[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// Visible spells out the characters with which text can hide or reorder what a
// reader sees: terminal escapes, carriage returns, direction controls and
// invisible format characters. Joiners stay, as emoji and some scripts need them.
func Visible(s string) string {
	if !strings.ContainsFunc(s, hides) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if hides(r) {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func hides(r rune) bool {
	if r == '\n' || r == '\t' || unicode.Is(unicode.Join_Control, r) {
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
