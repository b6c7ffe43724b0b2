package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
)

// maxStored is how many characters of a long output its reference holds.
const maxStored = 1_000_000

// kept bytes at each end hold more characters than are shown, so the piece of a
// character at the edge of what is kept is never shown.
const kept = (maxStored/2 + 1) * utf8.UTFMax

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
	if len(e.tail) > 2*kept {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-kept:]...)
	}
	return len(p), nil
}

// show returns at most so many characters, and a note of what lies between them.
func (e *ends) show(most int) string {
	shown := most / 2
	s := tools.Printable(string(e.head) + string(e.tail))
	if utf8.RuneCountInString(s) <= 2*shown {
		return cmp.Or(s, "(no output)")
	}
	return fmt.Sprintf("%s\n[The middle of %d bytes of output is left out. For all of it, redirect the output to a file, then use read_file or grep.]\n%s",
		text.Head(s, shown), e.total, text.Tail(s, shown))
}

const refusalNote = "[The command was confined: it can write only the workspace and $TMPDIR, and read only those, skills and installed programs. " +
	"If it must reach further, run it with on_host=true, which needs an admin.]"

// showsRefusal reports whether output has the words, in English or Chinese, in
// which programs tell of what confinement refused them.
func showsRefusal(output string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc([]string{
		"permission denied", "read-only file system", "operation not permitted", "no new privileges",
		"权限不够", "只读文件系统", "不允许的操作",
	}, func(words string) bool { return strings.Contains(output, words) })
}
