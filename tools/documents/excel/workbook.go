// Package excel reads a sheet of an .xlsx file as text, and writes one from a table.
// Its errors continue a sentence that starts with the file's name.
package excel

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/clawgate/clawgate/tools/documents/fault"
	"github.com/clawgate/clawgate/tools/documents/office"
)

// shortDate stands for the format that Excel takes from the reader's system. It has one meaning.
const shortDate = "yyyy-mm-dd"

func options() excelize.Options {
	return excelize.Options{
		UnzipSizeLimit:    office.MaxUnpacked,
		UnzipXMLSizeLimit: 8 << 20, // a larger part waits on disk
		TmpDir:            ".",
		ShortDatePattern:  shortDate,
		// Without a culture, East Asian date formats would show as serial numbers.
		CultureInfo: excelize.CultureNameZhCN,
	}
}

func load(name string) (*excelize.File, error) {
	f, err := excelize.OpenFile(name, options())
	if err != nil {
		return nil, fault.Damaged(err)
	}
	f.Path = "" // or its extension would decide the type of what is written
	return f, nil
}

// A workbook is an open file's table of contents.
type workbook struct {
	*office.Package
	sheets   []sheet
	parts    office.Relations
	from1904 bool // its dates count from then
	hasNames bool // for ranges
	// uncalculated says that its producer asks for all formulas to be calculated
	// on loading. XlsxWriter does so, and saves 0 as every result.
	uncalculated bool
}

type sheet struct {
	name, part string
	hidden     bool
	hasCells   bool // not so a chart
}

func openWorkbook(name string) (*workbook, error) {
	archive, err := office.Open(name)
	if err != nil {
		return nil, err
	}
	b := &workbook{Package: archive}
	if err := b.readContents(); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *workbook) readContents() error {
	main, err := b.Main()
	if err != nil {
		return err
	}
	root, err := b.Tree(main)
	if err != nil {
		return err
	}
	if b.parts, err = b.Relations(main); err != nil {
		return err
	}
	b.from1904 = root.Child("workbookPr").Is("date1904")
	b.hasNames = root.Child("definedNames", "definedName") != nil
	b.uncalculated = root.Child("calcPr").Is("fullCalcOnLoad")
	parts := b.parts.ByID()
	for s := range root.Child("sheets").All("sheet") {
		part, state := parts[s.Attr("id")], s.Attr("state")
		b.sheets = append(b.sheets, sheet{s.Attr("name"), part.Target, state != "" && state != "visible", part.Kind == "worksheet"})
	}
	if len(b.sheets) == 0 {
		return fault.Damaged("it has no sheets")
	}
	return nil
}

// named returns the index of a sheet, or -1. Like Excel, it ignores case.
func (b *workbook) named(name string) int {
	if i := slices.IndexFunc(b.sheets, func(s sheet) bool { return s.name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(b.sheets, func(s sheet) bool {
		return strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(name))
	})
}

// find returns the sheet with a name or index, by default the first that shows cells.
func (b *workbook) find(wanted string) (sheet, error) {
	i := b.named(wanted)
	if wanted == "" {
		i = max(0, slices.IndexFunc(b.sheets, func(s sheet) bool { return s.hasCells && !s.hidden }))
	} else if index, err := strconv.Atoi(wanted); i < 0 && err == nil {
		i = index
	}
	if i < 0 || i >= len(b.sheets) {
		return sheet{}, fmt.Errorf("has no sheet %q; its sheets are %s", wanted, b)
	}
	return b.sheets[i], nil
}

// String lists the sheets.
func (b *workbook) String() string {
	names := make([]string, len(b.sheets))
	for i, s := range b.sheets {
		names[i] = fmt.Sprintf("%d %q", i, s.name)
		if s.hidden {
			names[i] += hiddenMark
		}
	}
	return strings.Join(names, ", ")
}
