package markup

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
)

const (
	// phoneColumns is about how much monospaced text a phone shows without wrapping.
	phoneColumns = 40
	columnGap    = "  "
)

func (r *renderer) table(table *extast.Table) {
	if rows, widths, ok := r.measure(table); ok {
		r.pre("", grid(rows, widths, table.Alignments))
	} else {
		r.records(table)
	}
}

// cell renders a table cell by itself.
func (r *renderer) cell(n ast.Node) Text {
	alone := renderer{Document: r.Document, spare: r.spare, inCell: true}
	alone.inlines(n)
	return alone.text()
}

// measure returns the text of each cell and the width of each column, if the
// table fits a phone and would lose no meaning as Pre.
func (r *renderer) measure(table *extast.Table) (rows [][]string, widths []int, ok bool) {
	widths = make([]int, len(table.Alignments))
	total := len(columnGap) * (len(widths) - 1)
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		cells := make([]string, 0, len(widths))
		for n := row.FirstChild(); n != nil; n = n.NextSibling() {
			cell, column := r.cell(n), len(cells)
			wider := max(uniseg.StringWidth(cell.Plain)-widths[column], 0)
			widths[column] += wider
			total += wider
			if total > phoneColumns || strings.ContainsAny(cell.Plain, "\n\t") ||
				slices.ContainsFunc(cell.Spans, func(s Span) bool { return s.Style == Link || s.Style == Strike }) {
				return nil, nil, false
			}
			cells = append(cells, cell.Plain)
		}
		rows = append(rows, cells)
	}
	return rows, widths, true
}

// grid aligns the rows, with a rule below the first.
func grid(rows [][]string, widths []int, alignments []extast.Alignment) string {
	rules := make([]string, len(widths))
	for i, width := range widths {
		rules[i] = strings.Repeat("-", width)
	}
	var lines strings.Builder
	padded := make([]string, len(widths))
	for _, row := range slices.Insert(rows, 1, rules) {
		for i, cell := range row {
			padded[i] = pad(cell, widths[i], alignments[i])
		}
		lines.WriteString(strings.TrimRight(strings.Join(padded, columnGap), " "))
		lines.WriteByte('\n')
	}
	return lines.String()
}

func pad(cell string, width int, alignment extast.Alignment) string {
	room, left := width-uniseg.StringWidth(cell), 0
	switch alignment {
	case extast.AlignRight:
		left = room
	case extast.AlignCenter:
		left = room / 2
	}
	return strings.Repeat(" ", left) + cell + strings.Repeat(" ", room-left)
}

// records writes each row as a paragraph of "header: value" lines.
func (r *renderer) records(table *extast.Table) {
	r.inCell = true
	defer func() { r.inCell = false }()
	header := table.FirstChild()
	if header.NextSibling() == nil {
		r.record(header, nil)
	}
	for row := header.NextSibling(); row != nil && *r.spare >= 0; row = row.NextSibling() {
		if row.PreviousSibling() != header {
			r.separate(paragraphGap)
		}
		r.record(row, header.FirstChild())
	}
}

// record writes a row's cells on a line each, after label and its siblings.
// Only the first label is bold, to mark the row without using up a message's spans.
func (r *renderer) record(row, label ast.Node) {
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		start := r.plain.Len()
		if label != nil {
			if cell == row.FirstChild() {
				r.styled(Bold, "", func() { r.inlines(label) })
			} else {
				r.inlines(label)
			}
			if label.Lines().Len() > 0 {
				written := label.Lines().At(0)
				r.repeat(written.Len())
			}
			label = label.NextSibling()
		}
		if r.plain.Len() > start {
			r.write(":")
			if cell.HasChildren() {
				r.write(" ")
			}
		}
		r.inlines(cell)
		r.separate(lineGap)
	}
}
