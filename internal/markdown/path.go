package markdown

import (
	"bytes"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// PathParser keeps the backslashes of a Windows path, such as C:\me\.ssh, from
// being read as escapes. It yields raw text.
type PathParser struct{}

// Trigger implements [parser.InlineParser].
func (PathParser) Trigger() []byte { return []byte(`\`) }

// Parse implements [parser.InlineParser].
func (PathParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	if !InPath(block.Source(), segment.Start) {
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

// pathReach is how many bytes InPath looks each way.
const pathReach = 64

// InPath reports whether the word around source[at] has a backslash that stands
// alone before a letter or digit. Text that was escaped for Markdown has none.
func InPath(source []byte, at int) bool {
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
