package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// longestRun is the most marks in a row that are emphasis, as in **a****b**.
// More are a blank to fill in or a masked password.
const longestRun = 4

// EmphasisParser reads bold, italic and strikethrough.
type EmphasisParser struct{}

// Trigger implements [parser.InlineParser].
func (EmphasisParser) Trigger() []byte { return []byte("*_~") }

// Parse implements [parser.InlineParser].
func (p EmphasisParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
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
func (EmphasisParser) adjust(d *parser.Delimiter, before rune, rest []byte) {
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
	case d.Char == '*' && (IsASCIIWord(before) || before == ')'):
		product := d.Length == 1 && (IsASCIIWord(after) || after == '(') // 2*3*4
		power := d.Length > 1 && unicode.IsDigit(after)                  // x**2, 138****1234
		d.CanOpen = d.CanOpen && !product && !power
	}
}

// IsASCIIWord reports whether r is an ASCII letter or digit.
func IsASCIIWord(r rune) bool {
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
