package excel

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/clawgate/clawgate/tools/documents/fault"
	"github.com/clawgate/clawgate/tools/documents/office"
)

const (
	precision = 15 // digits that Excel shows
	// remembered is how many formatted numbers are kept. Dates repeat, and are slow to format.
	remembered = 20_000
)

// A display shows a workbook's cells as Excel would. excelize formats the numbers,
// in a scratch sheet that has a row for each of the workbook's formats.
type display struct {
	strings []string
	styles  []int          // the format of each style
	codes   map[int]string // of the formats that are not built in
	scratch *excelize.File
	cells   map[int]string // the scratch cell of each format that has been used
	known   map[formatted]string
}

type formatted struct {
	format int
	number string
}

func (b *workbook) display() (*display, error) {
	d := &display{
		scratch: excelize.NewFile(options()), cells: map[int]string{}, known: map[formatted]string{},
		codes: map[int]string{14: shortDate, 22: shortDate + " hh:mm"},
	}
	styles, err := b.Tree(b.parts.Target("styles"))
	if err != nil {
		return nil, err
	}
	for format := range styles.Child("numFmts").All("numFmt") {
		d.codes[format.Int("numFmtId", -1)] = format.Attr("formatCode")
	}
	for style := range styles.Child("cellXfs").All("xf") {
		d.styles = append(d.styles, style.Int("numFmtId", 0))
	}
	return d, errors.Join(
		d.scratch.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &b.from1904}),
		b.eachText(b.parts.Target("sharedStrings"), "si", func(_ *office.Node, text string) { d.strings = append(d.strings, text) }),
	)
}

func (d *display) show(c savedCell) (string, error) {
	switch c.kind {
	case "s":
		index, err := strconv.Atoi(strings.TrimSpace(c.value))
		if err != nil || index < 0 || index >= len(d.strings) {
			return "", fault.Damaged("the text of cell " + c.at.String() + " is missing")
		}
		return d.strings[index], nil
	case "b":
		if c.value == "0" || c.value == "false" {
			return "FALSE", nil
		}
		return "TRUE", nil
	case "", "n":
		return d.number(strings.TrimSpace(c.value), c.style), nil
	}
	return c.value, nil // text, an error such as #N/A, or an ISO date
}

// number falls back on the plain number if its format is of no use.
func (d *display) number(saved string, style int) string {
	plain := general(saved)
	if style < 0 || style >= len(d.styles) || d.styles[style] == 0 || strings.EqualFold(d.codes[d.styles[style]], "General") {
		return plain
	}
	key := formatted{d.styles[style], plain}
	if shown, ok := d.known[key]; ok {
		return shown
	}
	// Excel rounds 1.005 up, as the decimal that it is. excelize rounds the binary
	// fraction, which is a little less, so it gets a little more, unless that shows.
	shown := ""
	if spare := precision - len(plain); spare > 3 && strings.HasSuffix(plain, "5") && strings.Trim(plain, "-0123456789") == "." {
		shown = d.apply(key.format, plain+strings.Repeat("0", spare)+"1")
	}
	if shown == "" || strings.Contains(shown, "0001") {
		shown = cmp.Or(d.apply(key.format, plain), plain)
	}
	if len(d.known) < remembered {
		d.known[key] = shown
	}
	return shown
}

// apply returns a number in a format, or "".
func (d *display) apply(format int, number string) string {
	cell, err := d.cellFor(format)
	if err != nil || d.scratch.SetCellDefault(defaultSheet, cell, number) != nil {
		return ""
	}
	shown, _ := d.scratch.GetCellValue(defaultSheet, cell) // the cell was just set
	return strings.TrimSpace(shown)
}

// general rounds a fraction to Excel's precision, so 0.1+0.2 is 0.3.
func general(saved string) string {
	number, err := strconv.ParseFloat(saved, 64)
	if err != nil || !strings.ContainsAny(saved, ".eE") {
		return saved
	}
	if number == math.Trunc(number) && math.Abs(number) < 1e21 {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return strconv.FormatFloat(number, 'G', precision, 64)
}

func (d *display) cellFor(format int) (string, error) {
	if cell, ok := d.cells[format]; ok {
		return cell, nil
	}
	style := excelize.Style{NumFmt: format}
	if code := d.codes[format]; code != "" {
		style = excelize.Style{CustomNumFmt: new(withLanguage(code))}
	}
	id, err := d.scratch.NewStyle(&style)
	cell := position{1, len(d.cells) + 1}.String()
	d.cells[format] = cell
	return cell, errors.Join(err, d.scratch.SetCellStyle(defaultSheet, cell, cell, id))
}

// withLanguage gives a date's format a language. Without one, excelize searches
// all that it knows for each part of each date, which takes longer than all else.
func withLanguage(code string) string {
	switch {
	case !strings.ContainsAny(code[:1], "ymdhYMDH"):
		return code
	case strings.Contains(code, "aaa"), strings.Contains(code, "上午"): // the Chinese weekday, and AM
		return "[$-804]" + code
	}
	return "[$-409]" + code
}
