package llm

import "strings"

var thinkTags = [...]struct{ open, close string }{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"},
}

// longestFence bounds how much of a run of backticks is held back.
const longestFence = 16

// A thinkFilter separates a reply's answer from the thinking that some models
// put between tags in it, however the text is cut into chunks.
//
// An answer may also talk about such tags. So they count only outside code,
// an opening one only at the start of a line, and a closing one without an
// opening one (which was in the prompt's template) only if not set off as a word.
type thinkFilter struct {
	show          func(Delta)
	text, thought strings.Builder
	held          string // may be the start of a tag or a fence
	open, close   string // the tags of the block that is open, if any
	blockStart    int    // where in thought that block starts
	code          string // the backticks or tildes that opened the current code
	sawTag        bool
}

// think takes reasoning that the server has set apart itself.
func (f *thinkFilter) think(s string) {
	if s != "" {
		f.thought.WriteString(s)
		f.show(Delta{Reasoning: s})
	}
}

func (f *thinkFilter) say(s string) {
	if f.text.Len() == 0 {
		s = strings.TrimLeft(s, "\r\n")
	}
	if s != "" {
		f.text.WriteString(s)
		f.show(Delta{Text: s})
	}
}

// write takes the next piece of content.
func (f *thinkFilter) write(s string) { f.scan(f.held+s, true) }

// finish returns the answer and the reasoning.
func (f *thinkFilter) finish() (text, thought string) {
	f.scan(f.held, false)
	thought = f.thought.String()
	if f.open != "" && strings.TrimSpace(f.text.String()) != "" { // never closed, so it was part of the answer
		f.say(f.open + thought[f.blockStart:])
		thought = thought[:f.blockStart]
	}
	if text = f.text.String(); strings.TrimSpace(text) == "" {
		text = ""
	}
	return text, thought
}

func (f *thinkFilter) scan(s string, more bool) {
	f.held = ""
	for s != "" {
		if f.open != "" {
			s = f.scanThought(s, more)
		} else {
			s = f.scanAnswer(s, more)
		}
	}
}

// scanThought consumes s up to the end of the open block, and returns the rest.
func (f *thinkFilter) scanThought(s string, more bool) string {
	inside, rest, closed := strings.Cut(s, f.close)
	if closed {
		f.open = ""
	} else if i := strings.LastIndexByte(s, '<'); more && i >= 0 && strings.HasPrefix(f.close, s[i:]) {
		inside, f.held = s[:i], s[i:]
	}
	f.think(inside)
	return rest
}

// scanAnswer consumes s up to the next tag that counts, and returns the rest.
func (f *thinkFilter) scanAnswer(s string, more bool) string {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\n':
			if len(f.code) < 3 {
				f.code = ""
			}
		case '`', '~':
			window := s[i:min(len(s), i+longestFence)]
			run := window[:len(window)-len(strings.TrimLeft(window, s[i:i+1]))]
			if more && i+len(run) == len(s) && len(run) < longestFence {
				return f.hold(s, i)
			}
			f.toggleCode(run)
			i += len(run) - 1
		case '<':
			if f.code != "" {
				continue
			}
			for _, tag := range thinkTags {
				switch rest := s[i:]; {
				case strings.HasPrefix(rest, tag.open):
					f.say(s[:i])
					return f.opening(tag.open, tag.close, rest)
				case strings.HasPrefix(rest, tag.close):
					f.say(s[:i])
					return f.closing(tag.close, rest)
				case more && (strings.HasPrefix(tag.open, rest) || strings.HasPrefix(tag.close, rest)):
					return f.hold(s, i)
				}
			}
		}
	}
	return f.hold(s, len(s))
}

func (f *thinkFilter) hold(s string, from int) string {
	f.say(s[:from])
	f.held = s[from:]
	return ""
}

func (f *thinkFilter) toggleCode(run string) {
	switch {
	case f.code == "" && (run[0] == '`' || len(run) >= 3):
		f.code = run
	case run == f.code, len(f.code) >= 3 && strings.HasPrefix(run, f.code):
		f.code = ""
	}
}

// opening handles the tag with which s starts, and returns what follows it.
func (f *thinkFilter) opening(open, closing, s string) string {
	f.sawTag = true
	if said := f.text.String(); said == "" || said == " " || strings.HasSuffix(said, "\n") {
		f.open, f.close, f.blockStart = open, closing, f.thought.Len()
	} else {
		f.say(open)
	}
	return s[len(open):]
}

// closing is like opening, for a closing tag outside any block.
func (f *thinkFilter) closing(tag, s string) string {
	said := f.text.String()
	mentioned := said != "" && strings.ContainsAny(said[len(said)-1:], ` "'(*`)
	switch {
	case said == "": // left over from a server's own parsing
	case f.sawTag || f.thought.Len() > 0 || mentioned:
		f.say(tag)
	default:
		f.text.Reset()
		f.show(Delta{Reset: true})
		f.think(said)
	}
	f.sawTag = true
	return s[len(tag):]
}
