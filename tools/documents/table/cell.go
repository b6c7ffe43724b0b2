package table

import (
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/tools/documents/office"
)

const (
	// precision is the digits of a number that Excel keeps.
	precision = 15
	// longestNumber is the most digits in a row that are taken for a quantity.
	// More are a phone, card or order number.
	longestNumber = 10
)

func textCell(s string) Cell {
	if s == "" {
		return Cell{}
	}
	s = office.Storable(s)
	return Cell{Value: s, text: s}
}

func textCells(row []string) []Cell {
	cells := make([]Cell, len(row))
	for i, s := range row {
		cells[i] = textCell(s)
	}
	return cells
}

// dateOrText makes a date of a string that can mean nothing else, and displays it
// as it was written. Excel has no time zones, and no sound dates before March 1900.
func dateOrText(s string) Cell {
	var layout, format string
	switch len(s) {
	case len(time.DateOnly):
		layout, format = time.DateOnly, "yyyy-mm-dd"
	case len(time.DateTime):
		layout, format = time.DateTime, "yyyy-mm-dd hh:mm:ss"
	}
	if layout != "" && s[4] == '-' && s >= "1900-03" {
		if date, err := time.Parse(layout, s); err == nil {
			return Cell{Value: date, Format: format, text: s}
		}
	}
	return textCell(s)
}

// A notation is a way to write numbers.
type notation struct{ point, group string }

var (
	decimalPoint = notation{".", ","}
	decimalComma = notation{",", "."}
)

// number reads a number whose whole part Excel can hold, and displays it much as it was written.
func (n notation) number(s string) (Cell, bool) {
	s = strings.TrimSpace(s)
	if mantissa, exponent, ok := strings.Cut(strings.ToLower(s), "e"); ok {
		return n.scientific(mantissa, exponent, s)
	}
	signed, percent := strings.CutSuffix(strings.Replace(s, "−", "-", 1), "%")
	unsigned := strings.TrimPrefix(signed, "-")
	whole, fraction, pointed := strings.Cut(unsigned, n.point)
	whole = strings.ReplaceAll(strings.ReplaceAll(whole, "\u00a0", n.group), "\u202f", n.group) // as in French
	digits, format := whole, "0"
	if groups := strings.Split(whole, n.group); len(groups) > 1 {
		for i, group := range groups {
			if len(group) > 3 || group == "" || i > 0 && len(group) < 3 {
				return Cell{}, false
			}
		}
		digits, format = strings.Join(groups, ""), "#,##0"
	}
	if !allDigits(digits) || pointed && !allDigits(fraction) || len(digits) > 1 && digits[0] == '0' || len(strings.TrimLeft(digits, "0")) > precision {
		return Cell{}, false
	}
	plain := signed[:len(signed)-len(unsigned)] + digits + "." + fraction
	if pointed {
		format += "." + strings.Repeat("0", min(len(fraction), 30))
	}
	if percent {
		plain, format = plain+"e-2", format+"%"
	}
	if !strings.HasSuffix(fraction, "0") && format[0] == '0' && !percent && len(unsigned) <= longestNumber {
		format = "" // the general format shows it the same
	}
	value, err := strconv.ParseFloat(plain, 64)
	return Cell{Value: value, Format: format, text: s}, err == nil
}

// scientific wants a sign on the exponent, as programs write it. 12E3 is more likely a code.
func (n notation) scientific(mantissa, exponent, s string) (Cell, bool) {
	if !strings.HasPrefix(exponent, "-") && !strings.HasPrefix(exponent, "+") || strings.Contains(mantissa, n.group) {
		return Cell{}, false
	}
	value, err := strconv.ParseFloat(strings.Replace(mantissa, n.point, ".", 1)+"e"+exponent, 64)
	return Cell{Value: value, text: s}, err == nil
}

// isID reports whether s is digits that would not survive as a number.
func isID(s string) bool {
	s = strings.TrimSpace(s)
	return allDigits(s) && (len(s) > 1 && s[0] == '0' || len(s) > longestNumber)
}

func allDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
