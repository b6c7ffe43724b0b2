package memory

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawgate/clawgate/store"
)

// Sizes are in bytes, which come to about as many tokens in English as in Chinese.
const (
	passageSize = 900
	// overlap is how much of a passage the next may repeat, so that what a cut parts is whole in one of them.
	overlap = 200
)

// breaks are where a passage may end, the best first.
var breaks = [][]string{{"\n\n"}, {". ", "? ", "! ", ".\n", "。", "？", "！"}, {"\n"}, {"; ", ", ", "；", "，"}, {" ", "\t"}}

// split cuts a part of a document into passages. If the part has no place, they are given their first lines.
func split(part store.Passage) (passages []store.Passage) {
	rest := strings.ReplaceAll(strings.ReplaceAll(part.Body, "\r\n", "\n"), "\r", "\n")
	for line := 1; ; {
		trimmed := strings.TrimSpace(rest)
		if trimmed == "" {
			return passages
		}
		line += strings.Count(rest[:len(rest)-len(strings.TrimLeftFunc(rest, unicode.IsSpace))], "\n")
		end, next := cut(trimmed)
		passages = append(passages, store.Passage{Place: cmp.Or(part.Place, fmt.Sprint("line ", line)), Body: strings.TrimSpace(trimmed[:end])})
		line, rest = line+strings.Count(trimmed[:next], "\n"), trimmed[next:]
	}
}

// cut returns where the first passage of s ends, and where the next begins.
func cut(s string) (end, next int) {
	const least = passageSize / 3
	window := s[:min(len(s), passageSize)]
	if len(window) > least {
		if heading := strings.Index(window[least:], "\n\n#"); heading >= 0 {
			return least + heading, least + heading
		}
	}
	if len(s) <= passageSize {
		return len(s), len(s)
	}
	for rank, marks := range breaks {
		if end = afterLast(window, marks); end <= least {
			continue
		}
		// A paragraph stands alone. Otherwise the last sentence, line or word is repeated.
		if again := afterLast(window[:end-1], marks); rank > 0 && again >= end-overlap {
			return end, again
		}
		return end, end
	}
	for end = passageSize; !utf8.RuneStart(s[end]); {
		end--
	}
	return end, end
}

// afterLast returns where the last of any of the marks ends in s, or zero.
func afterLast(s string, marks []string) (end int) {
	for _, mark := range marks {
		if i := strings.LastIndex(s, mark); i >= 0 {
			end = max(end, i+len(mark))
		}
	}
	return end
}
