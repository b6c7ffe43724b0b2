package xiaoyi

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Shown returns the text as a reader sees it, and its code blocks. The app's own
// dialect is not documented, so this is CommonMark with strikethrough and tables.
// A picture shows as "[picture]", and HTML not at all.
func (t Text) Shown() (plain string, code []string) {
	s := screen{source: []byte(t.Markdown)}
	document := goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table)).Parser().Parse(text.NewReader(s.source))
	return s.show(document), s.code
}

type screen struct {
	source []byte
	code   []string
}

func (s *screen) show(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Text:
		value := n.Value(s.source)
		if !n.IsRaw() {
			value = util.UnescapePunctuations(value)
		}
		if n.HardLineBreak() {
			return string(value) + "\n"
		} else if n.SoftLineBreak() {
			return string(value) + " "
		}
		return string(value)
	case *ast.AutoLink:
		return string(n.Label(s.source))
	case *ast.Image:
		return "[picture]"
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		block := strings.TrimSuffix(string(n.Lines().Value(s.source)), "\n")
		s.code = append(s.code, block)
		return block
	}
	var shown strings.Builder
	for child, i := node.FirstChild(), 0; child != nil; child, i = child.NextSibling(), i+1 {
		if child.Type() == ast.TypeBlock && i > 0 {
			if shown.WriteString("\n"); child.HasBlankPreviousLines() {
				shown.WriteString("\n")
			}
		}
		if list, ok := node.(*ast.List); ok && list.IsOrdered() {
			fmt.Fprintf(&shown, "%d%c ", list.Start+i, list.Marker)
		} else if ok {
			shown.WriteString("• ")
		}
		shown.WriteString(s.show(child))
	}
	return shown.String()
}
