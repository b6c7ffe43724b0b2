// Package table reads rows of typed cells from JSON, JSONL or CSV, as people save
// them. It goes through the file more than once instead of holding rows in memory.
// Its errors continue a sentence that starts with the file's name.
package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/rivo/uniseg"
)

// Excel's limits.
const (
	maxRows    = 1 << 20
	maxColumns = 1 << 14
	maxCell    = 32_767 // UTF-16 units
)

// titleRows is how many rows may stand above a header.
const titleRows = 10

// A Cell is a string, float64, bool, [time.Time] or nil, and how to display it.
type Cell struct {
	Value  any
	Format string // in Excel's notation, or empty
	text   string // as it was written
}

// A Table is a checked file.
type Table struct {
	Count   int   // of rows, with the header and any titles
	Header  int   // the index of its row, after the titles
	Widths  []int // of each column's widest line, in characters
	Remarks []string

	rows source
}

// A source calls yield with each row, until that fails. It can be run again.
type source func(yield func([]Cell) error) error

// Open checks a UTF-8 file. If it has a header or keys, columns picks from them,
// and otherwise is the header. It may be empty.
func Open(name string, columns []string) (*Table, error) {
	t := &Table{}
	start, err := readStart(name)
	if err != nil {
		return nil, err
	}
	switch {
	case isJSON(start):
		err = t.openJSON(name, columns)
	case hasPreamble(start):
		err = errors.New("starts with a code fence or a comment, which is no data; remove that")
	default:
		err = t.openCSV(name, start, columns)
	}
	if err != nil {
		return nil, err
	}
	return t, t.measure()
}

// Each calls yield with each row and its index.
func (t *Table) Each(yield func(int, []Cell) error) error {
	i := -1
	return t.rows(func(row []Cell) error {
		i++
		return yield(i, row)
	})
}

// measure sets the count and the widths, and refuses what Excel would cut.
func (t *Table) measure() error {
	err := t.Each(func(i int, row []Cell) error {
		if t.Count++; t.Count > maxRows || len(row) > maxColumns {
			return fmt.Errorf("is larger than a sheet, which has %d rows and %d columns", maxRows, maxColumns)
		}
		t.Widths = append(t.Widths, make([]int, max(0, len(row)-len(t.Widths)))...)
		for column, cell := range row {
			if len(cell.text) > maxCell && len(utf16.Encode([]rune(cell.text))) > maxCell {
				return fmt.Errorf("has more than a cell's %d characters in row %d, column %d; shorten or split that", maxCell, i+1, column+1)
			}
			if i >= t.Header && len(cell.text) > t.Widths[column] { // no text is wider than its bytes
				t.Widths[column] = max(t.Widths[column], Width(cell.text))
			}
		}
		return nil
	})
	if err == nil && len(t.Widths) == 0 {
		return errors.New("has no cells to write")
	}
	return err
}

// Width returns that of the widest line of s, in which a Chinese character counts as two.
func Width(s string) (width int) {
	for line := range strings.SplitSeq(s, "\n") {
		if strings.ContainsFunc(line, func(r rune) bool { return r > '~' }) {
			width = max(width, uniseg.StringWidth(line))
		} else {
			width = max(width, len(line))
		}
	}
	return width
}

var errEnough = errors.New("enough rows were seen")

// arrange finds the header of rows that have no keys, and applies columns.
func (t *Table) arrange(rows source, columns []string) error {
	var top [][]string
	err := rows(func(row []Cell) error {
		if top = append(top, texts(row)); len(top) > titleRows {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	t.rows, t.Header = rows, headerOf(top)
	if len(columns) == 0 {
		return nil
	}
	var header []string
	if len(top) > 0 {
		header = top[t.Header]
	}
	picks, missing := pick(header, columns)
	switch {
	case len(missing) == 0:
		t.remarkOnRest(header, picks)
		t.rows = rows.picking(picks, t.Header)
	case len(missing)*2 <= len(columns):
		return errNoColumn(missing[0], header)
	default:
		t.rows, t.Header = rows.under(columns), 0
	}
	return nil
}

// headerOf takes rows for titles while they reach at most halfway across the table.
func headerOf(top [][]string) int {
	reach, furthest := make([]int, len(top)), 0
	for i, row := range top {
		for column, text := range row {
			if text != "" {
				reach[i], furthest = column+1, max(furthest, column+1)
			}
		}
	}
	return max(0, slices.IndexFunc(reach, func(n int) bool { return 2*n > furthest }))
}

// pick returns where each of columns is in header.
func pick(header, columns []string) (picks []int, missing []string) {
	for _, column := range columns {
		free := func(same func(string) bool) int { // so that a name used twice picks both
			for i, name := range header {
				if same(name) && !slices.Contains(picks, i) {
					return i
				}
			}
			return -1
		}
		i := free(func(name string) bool { return name == column })
		if i < 0 {
			i = free(func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(column)) })
		}
		if picks = append(picks, i); i < 0 {
			missing = append(missing, column)
		}
	}
	return picks, missing
}

func errNoColumn(column string, header []string) error {
	return fmt.Errorf("has no column %q, only %s", column, quoted(header))
}

func (t *Table) remarkOnRest(header []string, picks []int) {
	var rest []string
	for i, name := range header {
		if !slices.Contains(picks, i) {
			rest = append(rest, name)
		}
	}
	if len(rest) > 0 {
		t.Remarks = append(t.Remarks, "Left out, as columns does not name them: "+quoted(rest)+".")
	}
}

func quoted(names []string) string {
	const most = 30
	if len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}

// picking returns the picked columns of each row, after so many titles.
func (s source) picking(picks []int, titles int) source {
	return func(yield func([]Cell) error) error {
		seen := 0
		return s(func(row []Cell) error {
			if seen++; seen <= titles {
				return yield(row)
			}
			picked := make([]Cell, len(picks))
			for to, from := range picks {
				if 0 <= from && from < len(row) {
					picked[to] = row[from]
				}
			}
			return yield(picked)
		})
	}
}

// under returns the rows after a header.
func (s source) under(header []string) source {
	return func(yield func([]Cell) error) error {
		if err := yield(textCells(header)); err != nil {
			return err
		}
		return s(yield)
	}
}

func texts(row []Cell) []string {
	all := make([]string, len(row))
	for i, cell := range row {
		all[i] = strings.TrimSpace(cell.text)
	}
	return all
}
