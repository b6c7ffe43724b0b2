// Package report writes Markdown as a .docx file, with Word's own styles, lists and
// tables. It opens no file and no address that the text names.
package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
)

// A document is one being written.
type document struct {
	source    []byte
	body      strings.Builder
	links     strings.Builder // their relations
	linkCount int
	lists     []list
	hasImages bool
}

// Write writes the file, and returns what its writer should know about it.
func Write(w io.Writer, markdown string) (remarks []string, err error) {
	d := &document{source: []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(markdown))}
	d.blocks(parse(d.source), &setting{})
	if d.hasImages {
		remarks = append(remarks, "Images are not embedded; each shows as its text and address.")
	}
	return remarks, d.pack(w)
}

// A setting is what the blocks around a paragraph make of it.
type setting struct {
	style  string
	indent int // in steps
	depth  int // of lists
	item   int // the id of the list whose number the next paragraph takes, or 0
}

func (d *document) blocks(parent ast.Node, s *setting) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Paragraph, *ast.TextBlock:
			d.paragraph(s, s.style, func() { d.inlines(n, format{}) })
		case *ast.Heading:
			d.paragraph(s, fmt.Sprint("Heading", n.Level), func() { d.inlines(n, format{}) })
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			code := bytes.TrimSuffix(n.Lines().Value(d.source), []byte("\n"))
			d.paragraph(s, "CodeBlock", func() { d.run(literal(code), format{}) })
		case *ast.ThematicBreak:
			d.paragraph(s, "Rule", func() {})
		case *ast.Blockquote:
			d.showNumber(s)
			d.blocks(n, &setting{style: "Quote", indent: s.indent + 1, depth: s.depth})
		case *ast.List:
			d.showNumber(s)
			d.list(n, *s)
		case *extast.Table:
			d.showNumber(s)
			d.table(n)
		}
	}
}

func (d *document) list(n *ast.List, outer setting) {
	d.lists = append(d.lists, list{n.IsOrdered(), min(outer.depth, listLevels-1), n.Start})
	id := len(d.lists)
	for item := n.FirstChild(); item != nil; item = item.NextSibling() {
		s := &setting{style: "ListParagraph", indent: outer.indent + 1, depth: outer.depth + 1, item: id}
		d.blocks(item, s)
		d.showNumber(s)
	}
}

// showNumber gives a paragraph to an item that has not started with one.
func (d *document) showNumber(s *setting) {
	if s.item != 0 {
		d.paragraph(s, s.style, func() {})
	}
}

func (d *document) paragraph(s *setting, style string, fill func()) {
	d.body.WriteString(`<w:p><w:pPr>`)
	if style != "" {
		fmt.Fprintf(&d.body, `<w:pStyle w:val="%s"/>`, style)
	}
	indent := min(s.indent, listLevels) * indentStep
	if s.item != 0 {
		fmt.Fprintf(&d.body, `<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr><w:ind w:left="%d" w:hanging="%d"/>`,
			d.lists[s.item-1].level, s.item, indent, indentStep)
		s.item = 0
	} else if indent > 0 {
		fmt.Fprintf(&d.body, `<w:ind w:left="%d"/>`, indent)
	}
	d.body.WriteString(`</w:pPr>`)
	fill()
	d.body.WriteString(`</w:p>`)
}
