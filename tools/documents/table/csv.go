package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
)

// readStart returns as much of a file as decides its format.
func readStart(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, 64<<10))
	return string(start), err
}

// A dialect is how a CSV file is laid out.
type dialect struct {
	separator rune
	declared  bool // by Excel's first line, such as "sep=;"
	returns   bool // lines end in a carriage return alone
	lazy      bool // a quote may stand inside a field without quotes, as in 5" disk
}

// dialectOf takes the separator that splits the most lines into one number of fields.
func dialectOf(start string) dialect {
	best := dialect{separator: ',', returns: !strings.Contains(start, "\n") || strings.Count(start, "\r") > 2*strings.Count(start, "\n")}
	if rest, ok := strings.CutPrefix(start, "sep="); ok && len(rest) > 1 && (rest[1] == '\r' || rest[1] == '\n') {
		best.separator, best.declared = rune(rest[0]), true
		return best
	}
	most := 0
	for _, separator := range "\t;,|" { // in a tie, commas are more likely to be text or decimals
		d := dialect{separator: separator, returns: best.returns, lazy: true}
		lines, all := map[int]int{}, 0
		_ = d.read(strings.NewReader(start), func(fields []string) error { // a wrong separator may well fail
			lines[len(fields)]++
			all++
			return nil
		})
		for fields, n := range lines {
			// Text in a single column has a separator here and there.
			if fields > 1 && n > most && (n > 1 || all <= 2) {
				best.separator, most = separator, n
			}
		}
	}
	return best
}

// read calls yield with each record that is not empty.
func (d dialect) read(r io.Reader, yield func([]string) error) error {
	if d.returns {
		r = returnsAsLineFeeds{r}
	}
	buffered := bufio.NewReader(r)
	if d.declared {
		_, _ = buffered.ReadString('\n') // the next read meets any error again
	}
	records := csv.NewReader(buffered)
	records.Comma, records.FieldsPerRecord, records.LazyQuotes = d.separator, -1, d.lazy
	records.TrimLeadingSpace = d.separator != '\t'
	for {
		fields, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("is not valid CSV: %w", err)
		}
		if !slices.ContainsFunc(fields, func(s string) bool { return strings.TrimSpace(s) != "" }) {
			continue
		}
		if err := yield(fields); err != nil {
			return err
		}
	}
}

type returnsAsLineFeeds struct{ io.Reader }

func (r returnsAsLineFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// A column is the evidence of how one column of a CSV file is to be read.
type column struct {
	ids          bool // it has digits that are no quantity, so none of its digits are
	point, comma bool // it has a number that is valid in only that notation
	ambiguous    string
	// Below its first cell it has so many numbers, and so many strays, such as stray: text with a digit in it.
	begun           bool
	numbers, strays int
	stray           string
}

func (c *column) see(s string) {
	asPoint, point := decimalPoint.number(s)
	asComma, comma := decimalComma.number(s)
	switch {
	case !c.begun:
		c.begun = s != ""
	case point || comma:
		c.numbers++
	case strings.ContainsFunc(s, unicode.IsDigit):
		c.strays, c.stray = c.strays+1, cmp.Or(c.stray, s)
	}
	switch {
	case isID(s):
		c.ids = true
	case point != comma:
		c.point, c.comma = c.point || point, c.comma || comma
	case asPoint.Value != asComma.Value:
		c.ambiguous = s
	}
}

func (t *Table) openCSV(name, start string, columns []string) error {
	d := dialectOf(start)
	records := func(yield func([]string) error) error {
		f, err := os.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		return d.read(f, yield)
	}
	var evidence []column
	gather := func(fields []string) error {
		evidence = append(evidence, make([]column, max(0, len(fields)-len(evidence)))...)
		for i, field := range fields {
			evidence[i].see(field)
		}
		return nil
	}
	// Strictly at first, since lazy reading lets a quote that is never closed swallow the rest.
	err := records(gather)
	if errors.Is(err, csv.ErrBareQuote) {
		d.lazy = true
		err = records(gather)
	}
	if err != nil {
		return err
	}
	notations := t.notations(evidence, d)
	return t.arrange(func(yield func([]Cell) error) error {
		return records(func(fields []string) error {
			for fields[len(fields)-1] == "" {
				fields = fields[:len(fields)-1]
			}
			cells := make([]Cell, len(fields))
			for i, field := range fields {
				cells[i] = parseField(field, notations[i])
			}
			return yield(cells)
		})
	}, columns)
}

// notations returns that of each column's numbers, or nil where they stay text.
// A column that leaves it open, as with 1,234, follows the others, or the separator.
func (t *Table) notations(evidence []column, d dialect) []*notation {
	point := slices.ContainsFunc(evidence, func(c column) bool { return c.point })
	comma := slices.ContainsFunc(evidence, func(c column) bool { return c.comma })
	notations := make([]*notation, len(evidence))
	for i, c := range evidence {
		if !c.point && !c.comma {
			c.point, c.comma = point || !comma && d.separator != ';', comma
		}
		switch {
		case c.ids:
		case c.comma && !c.point:
			notations[i] = &decimalComma
		case c.point && !c.comma, c.ambiguous == "":
			notations[i] = &decimalPoint
		default:
			t.Remarks = append(t.Remarks, fmt.Sprintf(
				"The source's column %d stays text, as %q could have a decimal mark or a thousands separator; to have numbers, give them as JSON.", i+1, c.ambiguous))
		}
		if notations[i] != nil && c.strays > 0 && c.numbers >= c.strays {
			t.Remarks = append(t.Remarks, fmt.Sprintf(
				"Among the numbers of the source's column %d, cells such as %.40q stay text (%d in all), and a sum would leave them out.", i+1, c.stray, c.strays))
		}
	}
	return notations
}

func parseField(s string, n *notation) Cell {
	if n != nil {
		if cell, ok := n.number(s); ok {
			return cell
		}
	}
	return dateOrText(s)
}
