package files

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/tools"
)

// A page collects whole lines for as long as they fit in one result, so that a
// tool can say exactly where it stopped.
type page struct {
	text         strings.Builder
	lines, chars int
}

// add appends a line, or reports that there is no room for it.
func (p *page) add(line string) bool {
	chars := p.chars + utf8.RuneCountInString(line) + 1
	if chars > tools.MaxBody {
		return false
	}
	p.text.WriteString(line)
	p.text.WriteByte('\n')
	p.lines, p.chars = p.lines+1, chars
	return true
}

// addHit is add for a search, which also stops at [maxHits].
func (p *page) addHit(line string) bool { return p.lines < maxHits && p.add(line) }

// note appends a remark, in the room that add leaves.
func (p *page) note(format string, args ...any) {
	fmt.Fprintf(&p.text, "["+format+"]\n", args...)
}

func (p *page) result() tools.Result {
	return tools.Result{Text: strings.TrimSuffix(p.text.String(), "\n")}
}
