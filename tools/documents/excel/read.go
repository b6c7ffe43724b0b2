package excel

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"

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
		first: firstRow, last: excelize.TotalRows, rows: map[int][]string{}, hiddenRows: map[int]bool{},
		escaper: strings.NewReplacer("\r\n", `\n`, "\n", `\n`, "\r", `\n`, "\t", `\t`),
	}
	var found *survey
	var notes []excelize.Comment
	var surveying errgroup.Group
	surveying.Go(func() (err error) {
		found, err = book.survey(s)
		return err
	})
	notes, err = g.fill(name, s.name, room)
	if surveyErr := surveying.Wait(); surveyErr != nil {
		return "", surveyErr
	} else if err != nil {
		return "", err
	}
	g.end = found.last
	g.addFormulas(book, name, s.name, found.unsaved)
	g.addNotes(notes)
	g.addMerges(found.merged)
	return top + g.render(found.hiddenColumns, room), nil
}

// A grid is the text of some rows of a sheet.
type grid struct {
	first, last int // the rows that it covers
	rows        map[int][]string
	hiddenRows  map[int]bool
	end         position // the whole sheet's last column and row
	legend      []string // explains the marks that are used
	escaper     *strings.Replacer
}

// fill takes the displayed values until they exceed room, and returns the sheet's notes.
func (g *grid) fill(name, sheet string, room int) ([]excelize.Comment, error) {
	f, err := load(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	rows, err := f.Rows(sheet)
	if err != nil {
		return nil, fault.Damaged(err)
	}
	defer rows.Close()
	for row := 1; row <= g.last && rows.Next(); row++ {
		if row < g.first {
			continue
		}
		if rows.GetRowOpts().Hidden {
			g.hiddenRows[row] = true
		}
		cells, err := rows.Columns()
		if err != nil {
			return nil, fault.Damaged(err)
		}
		for _, cell := range cells {
			room -= utf8.RuneCountInString(cell) + 1
		}
		if len(cells) > 0 {
			g.rows[row] = slices.Clone(cells) // without its spare capacity
		}
		if room < 0 {
			g.last = row
		}
	}
	notes, err := f.GetComments(sheet)
	if err == nil {
		err = rows.Error()
	}
	if err != nil {
		return nil, fault.Damaged(err)
	}
	return notes, nil
}

func (g *grid) covers(p position) bool { return g.first <= p.row && p.row <= g.last }

// cell returns the place of a cell's text, made if need be.
func (g *grid) cell(p position) *string {
	if short := p.column - len(g.rows[p.row]); short > 0 {
		g.rows[p.row] = append(g.rows[p.row], make([]string, short)...)
	}
	return &g.rows[p.row][p.column-1]
}

func (g *grid) explain(mark string) {
	if !slices.Contains(g.legend, mark) {
		g.legend = append(g.legend, mark)
	}
}

func (g *grid) addNotes(notes []excelize.Comment) {
	for _, note := range notes {
		at, ok := parsePosition(note.Cell)
		if !ok {
			continue
		}
		g.end = position{max(g.end.column, at.column), max(g.end.row, at.row)}
		for _, run := range note.Paragraph {
			note.Text += run.Text
		}
		if g.covers(at) {
			cell := g.cell(at)
			*cell = strings.TrimSpace(fmt.Sprintf("%s [note: %s]", *cell, strings.TrimSpace(note.Text)))
		}
	}
}

// addMerges marks the cells that others extend over, in place of any text hidden there.
func (g *grid) addMerges(merged []area) {
	for _, m := range merged {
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
func (g *grid) render(hiddenColumns []area, room int) string {
	if g.end.row == 0 {
		return " is empty."
	}
	top := fmt.Sprintf(" ends with row %d and column %s.", g.end.row, columnName(g.end.column))
	var body strings.Builder
	for column := 1; column <= g.end.column; column++ {
		body.WriteString("\t" + columnName(column))
		if slices.ContainsFunc(hiddenColumns, func(a area) bool { return a.from.column <= column && column <= a.to.column }) {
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
