package discord

import (
	"slices"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/channels/markup"
)

// maxContent is Discord's limit, markup included. We count UTF-16 units, which is never less than its count.
const maxContent = 2000

func fits(t markup.Text) bool { return markup.Units(write(t)) <= maxContent }

// write returns t in Discord's Markdown.
func write(t markup.Text) string {
	// A link that shows its own address is left to escape, which marks where it ends.
	t.Spans = slices.DeleteFunc(slices.Clone(t.Spans), func(s markup.Span) bool {
		return s.Style == markup.Link && t.Plain[s.Start:s.End] == s.Detail
	})
	return t.Markdown(markup.Dialect{Escape: escape, Code: breakFences})
}

// breakFences puts zero-width spaces into three backticks, since Discord has no longer fence to hold them.
func breakFences(code string) string {
	for strings.Contains(code, "```") {
		code = strings.ReplaceAll(code, "```", "`\u200b`\u200b`")
	}
	return code
}

// escape quotes what Discord would take for markup, a mention or an emoji's name.
// An address cannot hold backslashes, so it is put in angle brackets instead.
func escape(plain string, startsLine bool) string {
	var b strings.Builder
	leader := -1
	if startsLine {
		leader = leaderAt(plain)
	}
	for i := 0; i < len(plain); i++ {
		if address := addressAt(plain[i:]); address != "" {
			b.WriteString("<" + address + ">")
			i += len(address) - 1
			continue
		}
		if i == leader || startsMarkup(plain[i:]) {
			b.WriteByte('\\')
		}
		b.WriteByte(plain[i])
	}
	return b.String()
}

// leaderAt returns the index of the sign that could make a line a heading, a quote or an item of a list, or -1.
func leaderAt(line string) int {
	rest := strings.TrimLeft(line, " ")
	if unnumbered := strings.TrimLeft(rest, "0123456789"); unnumbered != rest && (unnumbered == "." || strings.HasPrefix(unnumbered, ". ")) {
		return len(line) - len(unnumbered)
	}
	if strings.IndexAny(rest, "#>-") == 0 {
		return len(line) - len(rest)
	}
	return -1
}

func startsMarkup(s string) bool {
	switch s[0] {
	case '\\', '`', '*', '_', '~', '|', '[', ']', '<':
		return true
	case '@':
		return strings.HasPrefix(s, "@everyone") || strings.HasPrefix(s, "@here")
	case ':':
		if strings.HasPrefix(s, "://") { // not of a web address, and so not to be linked
			return true
		}
		rest := strings.TrimLeft(s[1:], "abcdefghijklmnopqrstuvwxyz0123456789_+-")
		return len(rest) < len(s)-1 && strings.HasPrefix(rest, ":")
	}
	return false
}

// addressAt returns the web address with which s begins, without the punctuation of its sentence.
func addressAt(s string) string {
	if !strings.HasPrefix(s, "https://") && !strings.HasPrefix(s, "http://") {
		return ""
	}
	if end := strings.IndexFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("<>`\\*|\"", r) || r > unicode.MaxASCII && unicode.IsPunct(r)
	}); end >= 0 {
		s = s[:end]
	}
	trailing := ".,:;!?']"
	if !strings.Contains(s, "(") {
		trailing += ")"
	}
	if s = strings.TrimRight(s, trailing); strings.HasSuffix(s, "://") {
		return ""
	}
	return s
}
