package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const barWidth = 24

// A bar shows a job's progress on the last line of standard error, and is redrawn in place.
type bar struct {
	on   bool // standard error is a terminal
	last store.Progress
	line string // what it shows, while the cursor is still on its line
}

func (b *bar) draw(p store.Progress) {
	repeated := p == b.last
	if b.last = p; p.Total == 0 || repeated {
		return
	}
	filled := barWidth * (p.Done + p.Failed) / p.Total
	b.line = fmt.Sprintf("[%s%s] %d done, %d failed, %d remaining · %s", strings.Repeat("#", filled), strings.Repeat("-", barWidth-filled),
		p.Done, p.Failed, p.Remaining(), text.Visible(text.Excerpt(p.Label, 60)))
	// Wrapping is off meanwhile, as a second line could not be redrawn.
	fmt.Fprint(os.Stderr, "\r\x1b[K\x1b[?7l"+b.line+"\x1b[?7h")
}

// leave keeps the bar as it stands, and moves below it.
func (b *bar) leave() { b.end("\n") }

func (b *bar) erase() { b.end("\r\x1b[K") }

func (b *bar) end(with string) {
	if b.line != "" {
		fmt.Fprint(os.Stderr, with)
		b.line = ""
	}
}
