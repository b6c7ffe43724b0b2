package markup

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// This file holds the inline syntax in which a chat departs from CommonMark.

// longestRun is the most marks in a row that are emphasis, as in **a****b**.
// More are a blank to fill in or a masked password.
const longestRun = 4

// emphasisParser reads bold, italic and strikethrough.
type emphasisParser struct{}

func (emphasisParser) Trigger() []byte { return []byte("*_~") }

func (p emphasisParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	d := parser.ScanDelimiter(line, before, 1, emphasis(line[0]))
	d.Segment = segment.WithStop(segment.Start + d.Length)
	block.Advance(d.Length)
	// One tilde means "about" or a range, as in 3~5.
	if d.Length > longestRun || d.Char == '~' && d.Length != 2 {
		return ast.NewTextSegment(d.Segment)
	}
	p.adjust(d, before, line[d.Length:])
	pc.PushDelimiter(d)
	return d
}

// adjust corrects what CommonMark lets d open and close, given its neighbours.
func (emphasisParser) adjust(d *parser.Delimiter, before rune, rest []byte) {
	after, size := utf8.DecodeRune(rest)
	if size == 0 {
		after = ' '
	}
	switch {
	case d.Char == '_':
		// Names and URLs: /_next_/, obj.__dict__, __init__.py, __len__().
		d.CanOpen = d.CanOpen && !strings.ContainsRune("/.=", before)
		extension := after == '.' && len(rest) > 1 && util.IsAlphaNumeric(rest[1])
		d.CanClose = d.CanClose && !extension && after != '('
	case isCJK(before) || isCJK(after):
		// No space follows punctuation in these scripts: **加粗：**文字.
		d.CanOpen, d.CanClose = !unicode.IsSpace(after), !unicode.IsSpace(before)
	case before == '/' && (after == '.' || after == '/'):
		d.CanOpen = false // src/**/*.go
	case d.Char == '*' && (isASCIIWord(before) || before == ')'):
		product := d.Length == 1 && (isASCIIWord(after) || after == '(') // 2*3*4
		power := d.Length > 1 && unicode.IsDigit(after)                  // x**2, 138****1234
		d.CanOpen = d.CanOpen && !product && !power
	}
}

func isASCIIWord(r rune) bool {
	return r < utf8.RuneSelf && util.IsAlphaNumeric(byte(r))
}

func isCJK(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) ||
		r >= 0x3001 && r <= 0x303F || r >= 0xFF01 && r <= 0xFF65) // punctuation and full-width forms
}

// emphasis pairs the runs of one mark.
type emphasis byte

func (e emphasis) IsDelimiter(c byte) bool { return c == byte(e) }

func (emphasis) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (e emphasis) OnMatch(marks int) ast.Node {
	if e == '~' {
		return extast.NewStrikethrough()
	}
	return ast.NewEmphasis(marks)
}

// checkBoxParser reads the box of a task, but not a link such as [x](https://x.com).
type checkBoxParser struct{ parser.InlineParser }

func (p checkBoxParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	const box = len("[x]")
	if line, _ := block.PeekLine(); len(line) > box && (line[box] == '(' || line[box] == '[') {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

// breakTagParser reads <br>, the only way to break a line in a table cell.
type breakTagParser struct{}

func (breakTagParser) Trigger() []byte { return []byte("<") }

func (breakTagParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	for _, tag := range []string{"<br>", "<br/>", "<br />"} {
		if len(line) >= len(tag) && bytes.EqualFold(line[:len(tag)], []byte(tag)) {
			block.Advance(len(tag))
			node := ast.NewText()
			node.SetHardLineBreak(!bytes.HasPrefix(line[len(tag):], []byte("\n")))
			return node
		}
	}
	return nil
}

// pathParser keeps the backslashes of a Windows path, such as C:\me\.ssh, from
// being read as escapes.
type pathParser struct{}

func (pathParser) Trigger() []byte { return []byte(`\`) }

func (pathParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	if !inPath(block.Source(), segment.Start) {
		return nil
	}
	// The marks that start a name, as in \__pycache__ and \*.txt, are text too.
	n := 1
	for n < len(line) && (line[n] == '_' || line[n] == '*' && bytes.HasPrefix(line[n+1:], []byte("."))) {
		n++
	}
	block.Advance(n)
	return ast.NewRawTextSegment(segment.WithStop(segment.Start + n))
}

// pathReach is how many bytes inPath looks each way.
const pathReach = 64

// inPath reports whether the word around source[at] has a backslash that stands
// alone before a letter or digit. Text that was escaped for Markdown has none.
func inPath(source []byte, at int) bool {
	start := at
	for start > max(0, at-pathReach) && !util.IsSpace(source[start-1]) {
		start--
	}
	// A run of backslashes that began out of reach cannot be paired up.
	for start > 0 && start < at && source[start-1] == '\\' {
		start++
	}
	if start > 0 && source[start-1] == '\\' {
		return false
	}
	for i := start; i < min(len(source)-1, at+pathReach) && !util.IsSpace(source[i]); i++ {
		if source[i] != '\\' {
			continue
		}
		if next := source[i+1]; util.IsAlphaNumeric(next) || next >= utf8.RuneSelf {
			return true
		} else if next == '\\' {
			i++
		}
	}
	return false
}
