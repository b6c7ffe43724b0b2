package discord

import (
	"regexp"
	"strings"
)

// The rules by which a client reads Markdown, tried in order at each position.
// They are stricter than a client's in one way: a marker that is not escaped
// counts as markup even without its partner.
var (
	blockPattern = regexp.MustCompile("(?s)^```(?:[\\w+.#-]*\n)?(.+?)\n?```")
	linePattern  = regexp.MustCompile(`^ *(?:#{1,3} |-# |[-*] |\d+\. |>>> )`)
	inlineRules  = []struct {
		pattern *regexp.Regexp
		shows   string
	}{
		{regexp.MustCompile(`^\\([^0-9A-Za-z\s])`), "$1"},
		{regexp.MustCompile("(?s)^(?:`` (.+?) ``|`([^`]+)`)"), "$1$2"},
		{regexp.MustCompile(`^<(https?://[^\s>]+)>`), "$1"},
		{regexp.MustCompile(`^https?://[^\s<]*[^\s<.,:;"')\]*~]`), "$0"},
		{regexp.MustCompile(`^(?:<(?:@[!&]?|#|t:|a?:\w+:)\d+[^>]*>|@everyone|@here)`), "[mention]"},
		{regexp.MustCompile(`^:[a-z0-9_+-]+:`), "[emoji]"},
		{regexp.MustCompile(`^(?:\]\(https?://[^\s)]+\)|[\[*_]|~~|\|\|)`), ""},
	}
)

// Render returns what a reader sees of a message, and its code blocks.
func Render(content string) (text string, code []string) {
	var b strings.Builder
	visible := strings.NewReplacer("\u200b", "")
	for at := 0; at < len(content); {
		if at == 0 || content[at-1] == '\n' {
			if strings.HasPrefix(content[at:], "> ") {
				at += 2
			}
			at += len(linePattern.FindString(content[at:]))
		}
		shown, length, isBlock := next(content[at:])
		if isBlock {
			code = append(code, visible.Replace(shown))
		}
		b.WriteString(shown)
		at += length
	}
	return visible.Replace(b.String()), code
}

// next reads one piece from the start of s.
func next(s string) (shown string, length int, isBlock bool) {
	if s == "" {
		return "", 0, false
	}
	if strings.IndexByte("\\`<h@:[]*_~|", s[0]) >= 0 {
		if match := blockPattern.FindStringSubmatch(s); match != nil {
			return match[1], len(match[0]), true
		}
		for _, rule := range inlineRules {
			if match := rule.pattern.FindStringSubmatchIndex(s); match != nil {
				return string(rule.pattern.ExpandString(nil, rule.shows, s, match)), match[1], false
			}
		}
	}
	return s[:1], 1, false
}
