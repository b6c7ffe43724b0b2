package completion

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/text"
)

// These bound the looks at the disk for one answer.
const maxMentions, maxReadings, maxPath = 20, 40, 300

// extensionsOf returns the endings of a type of file, which is an ending or a common name, or nil.
func extensionsOf(kind string) []string {
	kind = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(kind)), ".")
	switch kind {
	case "excel", "spreadsheet":
		return []string{".xlsx", ".xls"}
	case "word":
		return []string{".docx", ".doc"}
	case "powerpoint", "presentation", "slides":
		return []string{".pptx", ".ppt"}
	case "markdown":
		return []string{".md", ".markdown"}
	case "text":
		return []string{".txt"}
	case "image", "picture":
		return []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg"}
	}
	if kind == "" || strings.ContainsFunc(kind, func(r rune) bool { return r != '.' && !inWord(r) }) {
		return nil
	}
	return []string{"." + kind}
}

// inWord reports whether r joins its neighbours. Chinese is written without spaces, so its characters do not.
func inWord(r rune) bool { return r < '⺀' && (unicode.IsLetter(r) || unicode.IsDigit(r)) }

// namedFiles returns what an answer may mean by each path that has one of the endings.
// A name can hold spaces, so every place where it could begin gives a reading.
func namedFiles(answer string, extensions []string) (paths []string) {
	answer, found := text.Unescape(answer), 0
	for dot := range len(answer) {
		i := slices.IndexFunc(extensions, func(extension string) bool {
			end := min(dot+len(extension), len(answer))
			next, _ := utf8.DecodeRuneInString(answer[end:])
			return answer[dot] == '.' && strings.EqualFold(answer[dot:end], extension) && !inWord(next)
		})
		if i < 0 {
			continue
		}
		name := text.Tail(answer[:dot+len(extensions[i])], maxPath)
		paths = append(paths, readings(name[strings.LastIndexByte(name, '\n')+1:])...)
		if found++; found == maxMentions {
			break
		}
	}
	return paths
}

// readings returns the ends of a line that could be a whole path, shortest first.
func readings(line string) (all []string) {
	for start := len(line); start > 0 && len(all) < maxReadings; {
		before, size := utf8.DecodeLastRuneInString(line[:start])
		if !inWord(before) && !strings.ContainsRune(`/\._-`, before) {
			all = append(all, line[start:])
		}
		start -= size
	}
	return append(all, line)
}

// mentions reports whether an answer holds a name, and not merely as a part of a longer word or number.
func mentions(answer, name string) bool {
	answer, name = strings.ToLower(text.Unescape(answer)), strings.ToLower(name)
	for from := 0; name != ""; {
		i := strings.Index(answer[from:], name)
		if i < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(answer[:from+i])
		after, _ := utf8.DecodeRuneInString(answer[from+i+len(name):])
		if !inWord(before) && !inWord(after) {
			return true
		}
		from += i + 1
	}
	return false
}
