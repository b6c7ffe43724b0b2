package excel

import (
	"cmp"
	"time"
)

// Calculating loads whole sheets, and some formulas are slow. Past either limit,
// a formula is shown without its result.
const (
	maxCalculated   = 16 << 20 // unpacked bytes of a workbook
	calculationTime = 5 * time.Second
)

// addFormulas shows the formulas that were saved without a result, as libraries
// such as openpyxl save them.
func (g *grid) addFormulas(book *workbook, name, sheet string, unsaved []savedCell) {
	if len(unsaved) == 0 {
		return
	}
	g.explain("A formula that was saved without its result reads {=formula}, after its value if that could be calculated here.")
	for _, f := range unsaved {
		*g.cell(f.at) = f.showFormula("")
	}
	if book.Unpacked > maxCalculated {
		return
	}
	// A calculation cannot be interrupted, so one that is late is left to end with the process.
	results := make(chan string, len(unsaved))
	go calculate(name, sheet, unsaved, results)
	late := time.After(calculationTime)
	for _, f := range unsaved {
		select {
		case shown, ok := <-results:
			if !ok {
				return
			}
			*g.cell(f.at) = shown
		case <-late:
			return
		}
	}
}

// calculate sends the text of each formula's cell, in order, as far as it gets.
func calculate(name, sheet string, formulas []savedCell, results chan<- string) {
	defer close(results)
	defer func() { _ = recover() }() // a fault in one of excelize's functions must not cost the sheet
	book, err := load(name)
	if err != nil {
		return
	}
	defer book.Close()
	for _, f := range formulas {
		if f.formula == "" {
			f.formula, _ = book.GetCellFormula(sheet, f.at.String()) // else it stays unknown
		}
		value, err := book.CalcCellValue(sheet, f.at.String(), options())
		if err != nil { // be it the formula's or excelize's
			value = ""
		}
		results <- f.showFormula(value)
	}
}

func (f savedCell) showFormula(value string) string {
	if value != "" {
		value += " "
	}
	return value + "{=" + cmp.Or(f.formula, "as in an earlier cell") + "}"
}
