package shell

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
)

const (
	shown = tools.MaxBody / 2 // characters at each end of long output
	// kept bytes hold more than shown characters, so the piece of a character
	// at the edge of what is kept is never shown.
	kept = (shown + 1) * utf8.UTFMax
)

// ends keeps the start and the end of what is written to it, in bounded memory.
type ends struct {
	head, tail []byte
	total      int64
}

func (e *ends) Write(p []byte) (int, error) {
	e.total += int64(len(p))
	n := min(len(p), kept-len(e.head))
	e.head = append(e.head, p[:n]...)
	e.tail = append(e.tail, p[n:]...)
	if len(e.tail) > 4*kept {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-kept:]...)
	}
	return len(p), nil
}

func (e *ends) String() string {
	s := tools.Printable(string(e.head) + string(e.tail))
	if utf8.RuneCountInString(s) <= 2*shown {
		return cmp.Or(s, "(no output)")
	}
	return fmt.Sprintf("%s\n[The middle of %d bytes of output is left out. For all of it, redirect the output to a file, then use read_file or grep.]\n%s",
		text.Head(s, shown), e.total, text.Tail(s, shown))
}
