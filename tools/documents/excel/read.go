package excel

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/clawgate/clawgate/tools/documents/fault"
	"github.com/clawgate/clawgate/tools/documents/office"
)

const hiddenMark = " (hidden)"

// Read returns the list of a workbook's sheets, and the rows of one from firstRow
// on, as far as they fit in so many characters. wanted is a name, an index or empty.
func Read(name, wanted string, firstRow, room int) (string, error) {
	book, err := openWorkbook(name)
	if err != nil {
		return "", err
	}
	defer book.Close()
	s, err := book.find(wanted)
	if err != nil {
		return "", err
	}
	top := fmt.Sprintf("Sheets: %s.\nSheet %q", book, s.name)
	if !s.hasCells {
		return top + " is a chart or macro, and has no cells to read.", nil
	}
	g := &grid{
		first: firstRow, last: math.MaxInt, rows: map[int][]string{},
		escaper: strings.NewReplacer("\r\n", `\n`, "\n", `\n`, "\r", `\n`, "\t", `\t`),
	}
	unsaved, err := g.fill(book, s, room)
	if err != nil {
		return "", err
	}
	g.addFormulas(book, name, s.name, unsaved)
	if err := g.addNotes(book, s); err != nil {
		return "", err
	}
	g.addMerges()
	return top + g.render(room), nil
}

// A grid is the text of some rows of a sheet.
type grid struct {
	layout
	first, last int // the rows that it covers
	rows        map[int][]string
	end         position // the whole sheet's last column and row
	legend      []string // explains the marks that are used
	escaper     *strings.Replacer
}

// fill takes the displayed values until they exceed room. It returns the cells
// among them whose formulas were saved without a result.
func (g *grid) fill(book *workbook, s sheet, room int) (unsaved []savedCell, err error) {
	d, err := book.display()
	if err != nil {
		return nil, err
	}
	var damage error
	g.layout, err = book.scan(s, func(c savedCell) {
		if c.at.row < 1 || c.at.row > excelize.TotalRows || c.at.column > excelize.MaxColumns {
			damage = fault.Damaged("a cell lies outside the sheet")
		}
		if g.extend(c.at); !g.covers(c.at) || damage != nil {
			return
		}
		room -= max(0, c.at.column-len(g.rows[c.at.row])) // tabs
		// An empty result of the kind "str" was saved: it is the empty string.
		if c.hasFormula && (c.value == "" && c.kind != "str" || c.value == "0" && book.uncalculated) {
			unsaved, room = append(unsaved, c), room-len(c.formula)
		} else {
			cell := g.cell(c.at)
			*cell, damage = d.show(c)
			room -= utf8.RuneCountInString(*cell)
		}
		if room < 0 {
			g.last = c.at.row
		}
	})
	return unsaved, cmp.Or(err, damage)
}

func (g *grid) extend(to position) {
	g.end = position{max(g.end.column, to.column), max(g.end.row, to.row)}
}

func (g *grid) covers(p position) bool { return g.first <= p.row && p.row <= g.last }

// cell returns the place of a cell's text, made if need be.
func (g *grid) cell(p position) *string {
	if short := p.column - len(g.rows[p.row]); short > 0 {
		const usual = 16 // columns, up to which a row is made as wide as the others at once
		g.rows[p.row] = slices.Grow(g.rows[p.row], max(short, min(g.end.column, usual)-len(g.rows[p.row])))[:p.column]
	}
	return &g.rows[p.row][p.column-1]
}

func (g *grid) explain(mark string) {
	if !slices.Contains(g.legend, mark) {
		g.legend = append(g.legend, mark)
	}
}

func (g *grid) addNotes(book *workbook, s sheet) error {
	parts, err := book.Relations(s.part)
	if err != nil {
		return err
	}
	return book.eachText(parts.Target("comments"), "comment", func(note *office.Node, text string) {
		if at, ok := parsePosition(note.Attr("ref")); ok {
			if g.extend(at); g.covers(at) {
				cell := g.cell(at)
				*cell = strings.TrimSpace(fmt.Sprintf("%s [note: %s]", *cell, strings.TrimSpace(text)))
			}
		}
	})
}

// addMerges marks the cells that others extend over, in place of any text hidden there.
func (g *grid) addMerges() {
	for _, m := range g.merged {
		for row := max(m.from.row, g.first); row <= min(m.to.row, g.last, g.end.row); row++ {
			for column := m.from.column; column <= min(m.to.column, g.end.column); column++ {
				if at := (position{column, row}); at != m.from {
					*g.cell(at) = office.MergedUp
					if column > m.from.column {
						*g.cell(at) = office.MergedLeft
					}
					g.explain(office.MergeLegend)
				}
			}
		}
	}
}

// render continues a sentence that starts with the sheet's name.
func (g *grid) render(room int) string {
	if g.end.row == 0 {
		return " is empty."
	}
	top := fmt.Sprintf(" ends with row %d and column %s.", g.end.row, columnName(g.end.column))
	var body strings.Builder
	for column := 1; column <= g.end.column; column++ {
		body.WriteString("\t" + columnName(column))
		if slices.ContainsFunc(g.hiddenColumns, func(a area) bool { return a.from.column <= column && column <= a.to.column }) {
			body.WriteString(hiddenMark)
		}
	}
	room -= body.Len()
	shown := 0
	for _, row := range slices.Sorted(maps.Keys(g.rows)) {
		line := g.line(row)
		if line == "" {
			continue
		}
		if room -= utf8.RuneCountInString(line); room < 0 && shown > 0 {
			g.last = row - 1
			break
		}
		body.WriteString(line)
		shown++
	}
	switch {
	case g.last < g.end.row:
		top += fmt.Sprintf(" Rows %d to %d fit in one result; continue with first_row=%d.", g.first, g.last, g.last+1)
	case shown == 0:
		return top + fmt.Sprintf(" It shows nothing from row %d on.", g.first)
	}
	return strings.Join(append([]string{top, "Empty rows are left out."}, g.legend...), " ") + "\nrow" + body.String()
}

// line returns a row's number and cells, after a line break, or "" for an empty row.
func (g *grid) line(row int) string {
	cells := g.rows[row]
	for i, cell := range cells {
		cells[i] = g.escaper.Replace(cell)
	}
	line := strings.TrimRight(strings.Join(cells, "\t"), "\t")
	if line == "" {
		return ""
	}
	label := strconv.Itoa(row)
	if g.hiddenRows[row] {
		label += hiddenMark
	}
	return "\n" + label + "\t" + line
}
