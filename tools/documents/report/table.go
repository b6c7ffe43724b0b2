package report

import (
	"bytes"
	"fmt"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"github.com/clawgate/clawgate/tools/documents/table"
)

func (d *document) table(t *extast.Table) {
	widths := d.columnWidths(t)
	d.body.WriteString(`<w:tbl><w:tblPr><w:tblStyle w:val="TableGrid"/><w:tblW w:w="5000" w:type="pct"/></w:tblPr><w:tblGrid>`)
	for _, width := range widths {
		fmt.Fprintf(&d.body, `<w:gridCol w:w="%d"/>`, width)
	}
	d.body.WriteString(`</w:tblGrid>`)
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		header, shading := row.Kind() == extast.KindTableHeader, ""
		d.body.WriteString(`<w:tr>`)
		if header {
			d.body.WriteString(`<w:trPr><w:tblHeader/></w:trPr>`) // repeated on each page
			shading = `<w:shd w:val="clear" w:color="auto" w:fill="DDE5F0"/>`
		}
		for i, cell := 0, row.FirstChild(); cell != nil; i, cell = i+1, cell.NextSibling() {
			alignment := t.Alignments[i]
			if alignment == extast.AlignNone {
				alignment = extast.AlignLeft
			}
			fmt.Fprintf(&d.body, `<w:tc><w:tcPr><w:tcW w:w="%d" w:type="dxa"/>%s</w:tcPr><w:p><w:pPr><w:pStyle w:val="TableText"/><w:jc w:val="%s"/></w:pPr>`,
				widths[i], shading, alignment)
			d.inlines(cell, format{bold: header})
			if cell.NextSibling() == nil {
				d.run(literal(d.surplus(cell)), format{})
			}
			d.body.WriteString(`</w:p></w:tc>`)
		}
		d.body.WriteString(`</w:tr>`)
	}
	d.body.WriteString(`</w:tbl><w:p><w:pPr><w:spacing w:after="0"/></w:pPr></w:p>`) // or two tables would join
}

// surplus returns the cells that follow a row's last one. Markdown would drop them.
func (d *document) surplus(last ast.Node) []byte {
	if last.Lines().Len() == 0 {
		return nil
	}
	rest, _, _ := bytes.Cut(d.source[last.Lines().At(0).Stop:], []byte("\n"))
	return bytes.TrimRight(rest, "| \t")
}

// columnWidths shares out the page by the length of what each column holds.
func (d *document) columnWidths(t *extast.Table) []int {
	const padding, longest = 4, 40 // characters
	widths := make([]int, len(t.Alignments))
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		for i, cell := 0, row.FirstChild(); cell != nil; i, cell = i+1, cell.NextSibling() {
			widths[i] = max(widths[i], padding+min(table.Width(string(cell.Lines().Value(d.source))), longest))
		}
	}
	total := 0
	for _, width := range widths {
		total += width
	}
	for i := range widths {
		widths[i] = widths[i] * textWidth / total
	}
	return widths
}
