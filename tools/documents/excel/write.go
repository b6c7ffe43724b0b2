package excel

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/clawgate/clawgate/tools/documents/office"
	"github.com/clawgate/clawgate/tools/documents/table"
)

const (
	defaultSheet = "Sheet1"
	// Columns are as wide as their content, within these many characters. Longer text wraps.
	narrowest, widest = 8, 60
)

// Written says what [Write] did.
type Written struct {
	Sheet   string
	Remarks []string
}

// Write writes a workbook with rows in the named sheet. If previous names a
// workbook, its other sheets are kept.
func Write(w io.Writer, previous, sheet string, rows *table.Table) (written Written, err error) {
	written.Sheet = cmp.Or(sheet, defaultSheet)
	f := excelize.NewFile(options())
	if err := f.SetSheetName(defaultSheet, written.Sheet); err != nil {
		return written, fmt.Errorf("cannot have a sheet named %q: %w", sheet, err)
	}
	if previous != "" {
		if f, err = load(previous); err != nil {
			return written, err
		}
	}
	defer f.Close()
	if previous != "" {
		if written, err = makeRoom(f, previous, sheet); err != nil {
			return written, err
		}
	}
	if err = stream(f, written.Sheet, rows); err == nil {
		err = f.Write(w)
	}
	if err != nil {
		return written, fmt.Errorf("could not be written: %w", err)
	}
	return written, nil
}

// makeRoom gives f, which was loaded from the file name, an empty sheet.
func makeRoom(f *excelize.File, name, sheet string) (Written, error) {
	book, err := openWorkbook(name)
	if err != nil {
		return Written{}, err
	}
	defer book.Close()
	if sheet == "" && (len(book.sheets) > 1 || book.named(defaultSheet) < 0) {
		return Written{}, fmt.Errorf("exists with the sheets %s; set sheet to the name of one to replace, or of a new one", book)
	}
	old := book.named(cmp.Or(sheet, defaultSheet))
	if old < 0 {
		_, err := f.NewSheet(sheet)
		return Written{sheet, []string{"The sheet is new, and the others are kept."}}, err
	}
	if sheet = book.sheets[old].name; !book.sheets[old].hasCells {
		return Written{}, fmt.Errorf("has a chart or macro as its sheet %q; choose another name", sheet)
	}
	stale, err := book.mayDependOn(old)
	if err != nil {
		return Written{}, err
	}
	err = empty(f, book.sheets[old])
	written := Written{sheet, []string{"It replaces the sheet of that name."}}
	if len(book.sheets) > 1 {
		written.Remarks = append(written.Remarks, "The other sheets are kept.")
	}
	if stale {
		err = errors.Join(err, f.UpdateLinkedValue()) // drops the saved results, so that they are calculated anew
	}
	return written, err
}

// empty strips a sheet of its cells, and of the merges, rules and print area that
// would not fit new ones. Deleting it and moving a new one to its place would load
// every sheet whole, and excelize's MoveSheet panics on some sound workbooks.
func empty(f *excelize.File, s sheet) (err error) {
	part := strings.TrimPrefix(s.part, "/")
	f.Pkg.Store(part, []byte(`<worksheet xmlns="`+excelize.NameSpaceSpreadSheet.Value+`"><sheetData/></worksheet>`))
	f.Pkg.Delete(office.RelationsOf(part))
	for _, name := range f.GetDefinedName() {
		if name.Scope == s.name && strings.HasPrefix(name.Name, "_xlnm.") {
			err = errors.Join(err, f.DeleteDefinedName(&name))
		}
	}
	// Excel takes a chain of calculation that names a vanished formula for damage, and
	// rebuilds a missing one. Clearing any formula has excelize remove an empty chain.
	f.CalcChain.C = nil
	return errors.Join(err, f.SetCellFormula(s.name, "A1", ""))
}

// mayDependOn reports whether the saved results on other sheets may come from one,
// by way of its name, a table's or a range's.
func (b *workbook) mayDependOn(index int) (found bool, err error) {
	name := strings.ToUpper(strings.ReplaceAll(b.sheets[index].name, "'", "''"))
	mayUse := func(formula string) bool {
		span, _, across := strings.Cut(formula, "!") // as in January:June!A1
		return b.hasNames || strings.Contains(formula, name) || strings.Contains(formula, "[") ||
			strings.Contains(formula, "INDIRECT") || across && strings.Contains(span, ":")
	}
	for i, s := range b.sheets {
		if i != index && s.hasCells && !found && err == nil {
			_, err = b.scan(s, func(c savedCell) {
				found = found || c.hasFormula && mayUse(strings.ToUpper(c.formula))
			})
		}
	}
	return found, err
}

func stream(f *excelize.File, sheet string, rows *table.Table) error {
	w, err := f.NewStreamWriter(sheet)
	if err != nil {
		return err
	}
	for i, width := range rows.Widths {
		if err := w.SetColWidth(i+1, i+1, float64(min(max(width, narrowest), widest)+2)); err != nil {
			return err
		}
	}
	below := position{1, rows.Header + 2}
	if err := w.SetPanes(&excelize.Panes{Freeze: true, YSplit: rows.Header + 1, TopLeftCell: below.String(), ActivePane: "bottomLeft"}); err != nil {
		return err
	}
	styles := palette{f, map[look]int{}}
	var values []any
	err = rows.Each(func(i int, cells []table.Cell) error {
		values = values[:0]
		for _, cell := range cells {
			style, err := styles.of(lookOf(cell, i-rows.Header))
			if err != nil {
				return err
			}
			values = append(values, excelize.Cell{StyleID: style, Value: cell.Value})
		}
		return w.SetRow(position{1, i + 1}.String(), values)
	})
	if err != nil {
		return err
	}
	return w.Flush()
}

// A look is all that a cell's style depends on.
type look struct {
	format              string
	bold, shaded, wraps bool
}

// lookOf styles a cell that is so many rows below the header.
func lookOf(cell table.Cell, below int) look {
	l := look{format: cell.Format, bold: below <= 0, shaded: below == 0}
	if text, ok := cell.Value.(string); ok && text != "" {
		l.wraps = below >= 0 && (strings.Contains(text, "\n") || table.Width(text) > widest)
		// Text is never a formula or a number, but would turn into one if its cell were edited.
		if strings.ContainsRune("=+-@0123456789", rune(text[0])) && len(text) <= 255 { // old Excels show longer ones as ###
			l.format = "@"
		}
	}
	return l
}

// A palette makes each style once.
type palette struct {
	file *excelize.File
	made map[look]int
}

func (p palette) of(l look) (id int, err error) {
	id, ok := p.made[l]
	if ok || l == (look{}) {
		return id, nil
	}
	var style excelize.Style
	if l.format == "@" {
		style.NumFmt = 49 // the built-in format for text
	} else if l.format != "" {
		style.CustomNumFmt = &l.format
	}
	if l.wraps {
		style.Alignment = &excelize.Alignment{WrapText: true}
	}
	if l.bold {
		style.Font = &excelize.Font{Bold: true, Family: "Calibri", Size: 11}
	}
	if l.shaded {
		style.Alignment = &excelize.Alignment{WrapText: l.wraps, Horizontal: "center"}
		style.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{"DDE5F0"}}
	}
	id, err = p.file.NewStyle(&style)
	p.made[l] = id
	return id, err
}
