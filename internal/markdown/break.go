package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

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
