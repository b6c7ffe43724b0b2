package files

import (
	"cmp"
	"errors"
	"strings"
)

const byteOrderMark = "\ufeff"

// Editable returns the text of a file's content for a person to edit, and
// whether it has one: it is UTF-8, or UTF-16 with a byte order mark.
func Editable(content []byte) (string, bool) {
	s, ok := unicodeText(content)
	return strings.TrimPrefix(s, byteOrderMark), ok
}

func unicodeText(content []byte) (string, bool) {
	charset, _ := charsetOf(content, "") // only a name can be unknown
	s, err := charset.NewDecoder().String(string(content))
	return s, err == nil && !garbled(s, charset) && !strings.ContainsRune(s, 0)
}

// Edited returns a file's content with the text that an editor has made of [Editable]'s, whatever
// that did to line ends. The file keeps its encoding, and a line that is still there keeps its end.
func Edited(content []byte, text string) ([]byte, error) {
	old, ok := unicodeText(content)
	if !ok {
		return nil, errors.New("the file no longer holds text")
	}
	var out strings.Builder
	if rest, marked := strings.CutPrefix(old, byteOrderMark); marked {
		old = rest
		out.WriteString(byteOrderMark)
	}
	before, after := splitLines(old), splitLines(text)
	head, tail := 0, 0
	for head < min(len(before), len(after)) && before[head].text == after[head].text {
		head++
	}
	for head+tail < min(len(before), len(after)) && before[len(before)-1-tail].text == after[len(after)-1-tail].text {
		tail++
	}
	between := map[string][]string{}
	for _, l := range before[head : len(before)-tail] {
		between[l.text] = append(between[l.text], l.end)
	}
	usual := lineEnd(old)
	for i, l := range after {
		var kept string
		switch ends := between[l.text]; {
		case i < head:
			kept = before[i].end
		case i >= len(after)-tail:
			kept = before[i-len(after)+len(before)].end
		case len(ends) > 0:
			kept, between[l.text] = ends[0], ends[1:]
		}
		// A lone carriage return and the line feed of an empty line after it would be one end.
		if kept = cmp.Or(kept, usual); l.text == "" && kept == "\n" && strings.HasSuffix(out.String(), "\r") {
			kept = "\r\n"
		}
		if out.WriteString(l.text); l.end != "" {
			out.WriteString(kept)
		}
	}
	charset, _ := charsetOf(content, "")
	encoded, err := encode(out.String(), charset)
	return []byte(encoded), err
}

type endedLine struct{ text, end string }

// splitLines takes each of the three line ends as one, as a browser does.
func splitLines(s string) (lines []endedLine) {
	for s != "" {
		i := strings.IndexAny(s, "\r\n")
		if i < 0 {
			return append(lines, endedLine{s, ""})
		}
		next := i + 1
		if strings.HasPrefix(s[i:], "\r\n") {
			next++
		}
		lines, s = append(lines, endedLine{s[:i], s[i:next]}), s[next:]
	}
	return lines
}
