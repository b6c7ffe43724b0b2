package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// A screen prints a conversation. What is addressed to the person goes to
// standard output, and remarks on the work to standard error. Nothing that a
// model wrote reaches the terminal as a control sequence.
type screen struct {
	debug bool
	live  bool // standard output is a terminal, so replies are shown as they come
	dim   bool
	bar   bar

	streamed strings.Builder // of the reply under way
	open     *os.File        // where a line is unfinished, if anywhere
}

func newScreen(debug bool) *screen {
	terminal := isTerminal(os.Stderr)
	return &screen{debug: debug, live: isTerminal(os.Stdout), dim: terminal && os.Getenv("NO_COLOR") == "", bar: bar{on: terminal}}
}

func (s *screen) event(e bus.Event) {
	switch {
	case e.Kind == bus.ReplyStarted:
		s.streamed.Reset()
		s.endLine()
	case e.Kind == bus.TextDelta && s.live:
		s.streamed.WriteString(e.Text)
		s.write(os.Stdout, e.Text)
	case e.Kind == bus.ReasoningDelta && s.debug:
		s.write(os.Stderr, e.Text)
	case e.Kind == bus.ToolStarted && (s.live || s.debug):
		s.aside("· " + e.Tool + " " + text.Excerpt(e.Text, 100))
	case e.Kind == bus.ModelRetry && (s.live || s.debug):
		s.aside("· retrying, as " + e.Text)
	case e.Kind == bus.Progressed && s.bar.on:
		s.progress(*e.Progress)
	case e.Kind == bus.ChildStarted && s.debug: // a batch has hundreds, which the bar sums up
		s.aside("· " + e.Text + ": started")
	case e.Kind == bus.ChildEnded && s.debug:
		s.aside("· " + e.Text + ": " + string(e.State))
	case e.Kind == bus.ToolProgress && s.live:
		s.aside("· " + e.Tool + " is still running")
	case (e.Kind == bus.ToolResult || e.Kind == bus.ToolError) && s.debug:
		s.aside(e.Text)
	}
}

func (s *screen) message(m control.Message) {
	to, body := os.Stdout, markup.Render(m.Text).Plain
	switch m.Kind {
	case store.OutboundReply:
		rest, continues := strings.CutPrefix(strings.TrimSpace(m.Text), strings.TrimSpace(s.streamed.String()))
		if body = m.Text; continues {
			s.write(to, rest)
			s.endLine()
			s.streamed.Reset()
			return
		}
	case store.OutboundQuestion: // which opens with what the model said before it asked
		if rest, continues := strings.CutPrefix(m.Text, strings.TrimSpace(s.streamed.String())); continues {
			body = markup.Render(rest).Plain
		}
		s.streamed.Reset()
	case store.OutboundFile:
		body = strings.TrimSpace(body + "\nFile: " + m.File)
	case store.OutboundOutcome:
		return // the person has just given it
	case store.OutboundProgress:
		if to = os.Stderr; s.bar.on {
			return
		}
	case store.OutboundFailure, store.OutboundApproval:
		to = os.Stderr
	}
	s.endLine()
	fmt.Fprintln(to, text.Visible(body))
}

// progress redraws the bar, below whatever is new in a job's details.
func (s *screen) progress(p store.Progress) {
	for _, line := range newLines(s.bar.last, p) {
		s.bar.erase()
		s.aside(markup.Render(line).Plain)
	}
	if s.open != nil {
		s.endLine()
	}
	s.bar.draw(p)
}

// newLines returns those of a job's details and news that have changed, so that a long checklist is printed whole only once.
func newLines(before, now store.Progress) []string {
	shown := strings.Split(before.Detail+"\n"+before.News, "\n")
	return slices.DeleteFunc(strings.Split(now.Detail+"\n"+now.News, "\n"), func(line string) bool { return line == "" || slices.Contains(shown, line) })
}

// aside prints a remark on a line of its own.
func (s *screen) aside(remark string) {
	s.endLine()
	s.write(os.Stderr, remark)
	s.endLine()
}

func (s *screen) write(to *os.File, piece string) {
	if piece == "" {
		return
	}
	if s.open != to || s.bar.line != "" {
		s.endLine()
	}
	s.open = to
	if strings.HasSuffix(piece, "\n") {
		s.open = nil
	}
	if to == os.Stderr || s.live { // a pipe gets the answer as it was written
		piece = text.Visible(piece)
	}
	if to == os.Stderr && s.dim {
		piece = "\x1b[2m" + piece + "\x1b[0m"
	}
	fmt.Fprint(to, piece)
}

func (s *screen) endLine() {
	s.bar.leave()
	if s.open != nil {
		fmt.Fprintln(s.open)
		s.open = nil
	}
}
