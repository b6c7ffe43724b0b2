package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/clawgate/clawgate/internal/text"
)

// What a terminal sends and obeys: https://invisible-island.net/xterm/ctlseqs/ctlseqs.html
const (
	escape                = "\x1b"
	pasteOn, pasteOff     = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd  = "\x1b[200~", "\x1b[201~"
	clearBelow, clearPage = "\x1b[J", "\x1b[H\x1b[2J"
)

// An editor reads one text after another from a terminal in raw mode. The one in
// x/term takes every character to be one column wide, which garbles Chinese, and
// drops what is typed past 4,096 of them.
type editor struct {
	in      *bufio.Reader
	out     io.Writer
	size    func() (width, height int)
	history []string
	// quitsAtOnce makes Ctrl-C end the input even where there is text.
	quitsAtOnce bool
	// suspend is called for Ctrl-Z.
	suspend func()
}

// A draft is a text being typed, split at the cursor.
type draft struct {
	prompt, before, after string
	hidden                bool
	cut                   string // the last words that were deleted at once
	cursorRow             int    // as last drawn
}

// read returns what is typed or pasted up to Enter. Ctrl-C discards the text;
// where there is none, it and Ctrl-D give [io.EOF]. Hidden text is neither shown nor remembered.
func (e *editor) read(prompt string, hidden bool) (string, error) {
	fmt.Fprint(e.out, pasteOn)
	defer fmt.Fprint(e.out, pasteOff)
	d := &draft{prompt: prompt, hidden: hidden}
	versions := append(slices.Clone(e.history), "")
	shown := len(versions) - 1
	recall := func(i int) {
		if !hidden && i >= 0 && i < len(versions) {
			versions[shown] = d.before + d.after
			shown, d.before, d.after = i, versions[i], ""
		}
	}
	for {
		if e.in.Buffered() == 0 {
			e.draw(d, false)
		}
		key, err := e.key()
		if err != nil || (key == "\x03" || key == "\x04") && d.before+d.after == "" || key == "\x03" && e.quitsAtOnce {
			e.draw(d, true)
			return "", io.EOF
		}
		switch key {
		case "\r", "\n":
			e.draw(d, true)
			typed := strings.TrimSpace(d.before + d.after)
			if typed != "" && !hidden {
				e.history = append(e.history, typed)
			}
			return typed, nil
		case "\x1b[A", "\x10": // Up, Ctrl-P
			recall(shown - 1)
		case "\x1b[B", "\x0e": // Down, Ctrl-N
			recall(shown + 1)
		case "\x0c": // Ctrl-L
			fmt.Fprint(e.out, clearPage)
		case "\x1a": // Ctrl-Z
			e.draw(d, true)
			fmt.Fprint(e.out, pasteOff)
			e.suspend()
			fmt.Fprint(e.out, pasteOn)
			d.cursorRow = 0
		default:
			d.edit(key)
		}
	}
}

// key reads a character, an escape sequence, or a whole paste without its closing mark.
func (e *editor) key() (string, error) {
	r, _, err := e.in.ReadRune()
	if err != nil || string(r) != escape {
		return string(r), err
	}
	switch r, _, err = e.in.ReadRune(); {
	case err != nil || strings.ContainsRune("bdf\r\x7f", r): // with Alt
		return escape + string(r), err
	case r != '[' && r != 'O': // Esc by itself does not swallow the next key
		return escape, e.in.UnreadRune()
	}
	key := []byte(escape + "[")
	for b := byte(0); b < '@' && err == nil; key = append(key, b) {
		b, err = e.in.ReadByte()
	}
	if string(key) != pasteStart {
		return string(key), err
	}
	for err == nil && !bytes.HasSuffix(key, []byte(pasteEnd)) {
		var piece []byte
		piece, err = e.in.ReadBytes('~')
		key = append(key, piece...)
	}
	return strings.TrimSuffix(string(key), pasteEnd), err
}

func (d *draft) edit(key string) {
	if pasted, ok := strings.CutPrefix(key, pasteStart); ok {
		d.before += strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(pasted)
		return
	}
	left := func(to int) { d.before, d.after = d.before[:to], d.before[to:]+d.after }
	right := func(by int) { d.before, d.after = d.before+d.after[:by], d.after[by:] }
	switch key {
	case "\x1b[D", "\x02": // Left, Ctrl-B
		left(lastCharacter(d.before))
	case "\x1b[C", "\x06": // Right, Ctrl-F
		right(firstCharacter(d.after))
	case "\x1b[1;5D", "\x1b[1;3D", "\x1bb": // Ctrl-Left, Alt-Left, Alt-B
		left(lastWord(d.before))
	case "\x1b[1;5C", "\x1b[1;3C", "\x1bf": // Ctrl-Right, Alt-Right, Alt-F
		right(firstWord(d.after))
	case "\x1b[H", "\x1b[1~", "\x01": // Home, Ctrl-A
		left(0)
	case "\x1b[F", "\x1b[4~", "\x05": // End, Ctrl-E
		right(len(d.after))
	case "\x7f", "\b": // Backspace
		d.before = d.before[:lastCharacter(d.before)]
	case "\x1b[3~", "\x04": // Delete, Ctrl-D
		d.after = d.after[firstCharacter(d.after):]
	case "\x17", "\x1b\x7f": // Ctrl-W, Alt-Backspace
		d.before, d.cut = d.before[:lastWord(d.before)], d.before[lastWord(d.before):]
	case "\x1bd": // Alt-D
		d.cut, d.after = d.after[:firstWord(d.after)], d.after[firstWord(d.after):]
	case "\x15": // Ctrl-U
		d.before, d.cut = "", d.before
	case "\x0b": // Ctrl-K
		d.cut, d.after = d.after, ""
	case "\x19": // Ctrl-Y
		d.before += d.cut
	case "\x03": // Ctrl-C
		d.before, d.after = "", ""
	case "\x1b\r": // Alt-Enter
		d.before += "\n"
	default:
		if key[0] >= ' ' || key == "\t" {
			d.before += key
		}
	}
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

// firstWord returns where the first word of s ends.
func firstWord(s string) int {
	return len(s) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(s, unicode.IsSpace), inWord))
}

// lastWord returns where the last word of s starts.
func lastWord(s string) int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(s, unicode.IsSpace), inWord))
}

// firstCharacter returns the size of what a reader takes for the first character of s.
func firstCharacter(s string) int {
	first, _, _, _ := uniseg.FirstGraphemeClusterInString(s, -1)
	return len(first)
}

// lastCharacter returns where the last one starts.
func lastCharacter(s string) (start int) {
	for next := 0; next < len(s); next += firstCharacter(s[next:]) {
		start = next
	}
	return start
}

// draw replaces what was last drawn of d. Until it is finished, only the rows
// that fit on the screen are drawn, since those that scroll off cannot be replaced.
func (e *editor) draw(d *draft, finished bool) {
	width, height := e.size()
	before, after := d.before, d.after
	if d.hidden {
		before, after = strings.Repeat("*", min(len(before+after), 8)), ""
	}
	rows := wrap(d.prompt+before, width)
	row, column := len(rows)-1, uniseg.StringWidth(rows[len(rows)-1])
	rows = append(rows[:row], wrap(rows[row]+after, width)...)

	// Clearing starts one column in, since from the corner tmux would copy the screen to its history.
	frame := cursor(d.cursorRow, 'A') + "\r " + clearBelow + "\r"
	if finished {
		fmt.Fprint(e.out, frame+strings.Join(rows, "\r\n")+"\r\n")
		return
	}
	top := max(0, row-height+1)
	rows, d.cursorRow = rows[top:min(len(rows), top+height)], row-top
	fmt.Fprint(e.out, frame+strings.Join(rows, "\r\n")+cursor(len(rows)-1-d.cursorRow, 'A')+"\r"+cursor(column, 'C'))
}

// wrap breaks s into rows that leave the last column free for the cursor.
func wrap(s string, width int) (rows []string) {
	for line := range strings.SplitSeq(text.Visible(strings.ReplaceAll(s, "\t", "    ")), "\n") {
		start, used := 0, 0
		for characters := uniseg.NewGraphemes(line); characters.Next(); used += characters.Width() {
			if at, _ := characters.Positions(); used+characters.Width() >= width {
				rows, start, used = append(rows, line[start:at]), at, 0
			}
		}
		rows = append(rows, line[start:])
	}
	return rows
}

func cursor(steps int, direction rune) string {
	if steps == 0 { // a terminal would take it for one
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", steps, direction)
}
