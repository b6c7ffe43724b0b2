package word

import (
	"slices"
	"strings"

	"github.com/clawgate/clawgate/tools/documents/office"
)

// maxColumns is the most that Word allows a table.
const maxColumns = 63

func (r *reader) table(table *node) string {
	var lines []string
	for i, row := range within(table, "tr") {
		cells := make([]string, min(max(row.Child("trPr", "gridBefore").Int("val", 0), 0), maxColumns))
		for _, cell := range within(row, "tc") {
			cells = append(cells, r.cell(cell)...)
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
		if i == 0 {
			lines = append(lines, strings.Repeat("|---", len(cells))+"|")
		}
	}
	return strings.Join(lines, "\n")
}

// cell returns a text for each column that a cell spans.
func (r *reader) cell(cell *node) []string {
	text := strings.ReplaceAll(r.line(cell), "|", `\|`)
	continues := func(name string) bool {
		merge := cell.Child("tcPr", name)
		return text == "" && merge != nil && merge.Attr("val") != "restart"
	}
	span := min(max(cell.Child("tcPr", "gridSpan").Int("val", 1), 1), maxColumns)
	switch {
	case continues("vMerge"):
		text = office.MergedUp
	case continues("hMerge"):
		text = office.MergedLeft
	case span == 1:
		return []string{text}
	}
	r.merges = true
	return append([]string{text}, slices.Repeat([]string{office.MergedLeft}, span-1)...)
}

// within returns the nearest descendants of a name, since content controls may wrap rows and cells.
func within(parent *node, name string) (found []*node) {
	for child := range parent.All("") {
		if child.Name == name {
			found = append(found, child)
		} else {
			found = append(found, within(child, name)...)
		}
	}
	return found
}
