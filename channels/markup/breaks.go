package markup

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// breaks are the marks after which a cut reads well, the best kind first.
var breaks = [][]string{
	{"\n\n"},
	{"\n"},
	{". ", "! ", "? ", "。", "！", "？"},
	{" ", "\t", "，", "；", "、"},
}

// closers belong to the sentence before them.
const closers = "”’」』）》】"

// breakPoint returns the best place to cut s, above 0 and at most limit, which
// is a character boundary inside s. So that no part is tiny, it looks for a
// break in the second half only, and leaves an eighth of limit for the rest.
func breakPoint(s string, limit int) int {
	end := min(limit, len(s)-limit/8)
	for !utf8.RuneStart(s[end]) {
		end++
	}
	from := end / 2
	for _, marks := range breaks {
		cut := 0
		for _, mark := range marks {
			// White space that ends a part is dropped, so it may lie past the end.
			spaces := len(mark) - len(strings.TrimRight(mark, " \t\n"))
			if i := strings.LastIndex(s[from:min(end+spaces, len(s))], mark); i >= 0 {
				cut = max(cut, from+i+len(mark)-spaces)
			}
		}
		if cut == 0 {
			continue
		}
		if s[cut] <= ' ' {
			return cut
		}
		end -= len(strings.TrimLeft(s[cut:end], closers))
		break
	}
	return clusterBoundary(s, end)
}

// clusterBoundary returns the last place up to end that lies between two of what
// a reader takes for characters, or end if the first is longer than that.
func clusterBoundary(s string, end int) int {
	_, next := utf8.DecodeRuneInString(s[end:])
	boundary, state := 0, -1
	for rest := s[:end+next]; ; {
		var cluster string
		if cluster, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state); rest == "" {
			break
		}
		boundary += len(cluster)
	}
	if boundary == 0 {
		return end
	}
	return boundary
}
