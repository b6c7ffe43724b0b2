package excel

import (
	"encoding/xml"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/clawgate/clawgate/tools/documents/fault"
	"github.com/clawgate/clawgate/tools/documents/office"
)

// A position is a cell's, counted from 1.
type position struct{ column, row int }

func parsePosition(name string) (p position, ok bool) {
	var err error
	p.column, p.row, err = excelize.CellNameToCoordinates(name)
	return p, err == nil
}

func (p position) String() string { return columnName(p.column) + strconv.Itoa(p.row) }

func columnName(column int) string {
	name, _ := excelize.ColumnNumberToName(column) // columns come from valid positions
	return name
}

// An area is a rectangle of cells.
type area struct{ from, to position }

// A formula is one whose result was not saved.
type formula struct {
	at   position
	text string // empty if it is shared with an earlier cell
}

// A survey is what excelize tells of a sheet only by loading it whole, at over
// half a kilobyte a cell. Making it also finds damage, at which excelize's
// stream of rows would end as if the sheet did.
type survey struct {
	last          position // the last column and the last row with content
	merged        []area
	hiddenColumns []area
	unsaved       []formula
	hasFormulas   bool
	namesSheets   bool // in a formula
	stringsNeeded int  // how many shared strings must exist
}

func (b *workbook) survey(s sheet) (*survey, error) {
	w := surveyor{distrustZero: b.uncalculated}
	err := b.Scan(s.part, func(token xml.Token) {
		switch token := token.(type) {
		case xml.StartElement:
			w.start(&office.Node{Name: token.Name.Local, Attrs: token.Attr})
		case xml.CharData:
			w.text = append(w.text, token...)
		case xml.EndElement:
			w.end(token.Name.Local)
		}
	})
	if err != nil || w.stringsNeeded == 0 {
		return &w.survey, err
	}
	held := 0
	err = b.Scan(b.sharedStrings, func(token xml.Token) {
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "si" {
			held++
		}
	})
	if err == nil && held < w.stringsNeeded {
		err = fault.Damaged("the text of some cells is missing")
	}
	return &w.survey, err
}

// A surveyor makes a survey from a stream of tokens.
type surveyor struct {
	survey
	distrustZero bool
	at           position
	text         []byte // since the last start of an element
	cell         savedCell
}

type savedCell struct {
	kind, value, formula string
	hasFormula           bool
}

func (w *surveyor) start(element *office.Node) {
	w.text = w.text[:0]
	switch element.Name {
	case "row":
		w.at = position{0, element.Int("r", w.at.row+1)}
	case "c":
		w.at.column++
		if at, ok := parsePosition(element.Attr("r")); ok {
			w.at.column = at.column
		}
		w.cell = savedCell{kind: element.Attr("t")}
	case "col":
		if element.Is("hidden") {
			w.hiddenColumns = append(w.hiddenColumns, area{position{column: element.Int("min", 0)}, position{column: element.Int("max", 0)}})
		}
	case "mergeCell":
		first, second, _ := strings.Cut(element.Attr("ref"), ":")
		from, fromOK := parsePosition(first)
		if to, toOK := parsePosition(second); fromOK && toOK {
			w.merged = append(w.merged, area{from, to})
		}
	}
}

func (w *surveyor) end(name string) {
	switch name {
	case "v", "t":
		w.cell.value += string(w.text)
	case "f":
		w.cell.formula, w.cell.hasFormula = string(w.text), true
	case "c":
		w.note(w.cell)
	}
}

func (w *surveyor) note(c savedCell) {
	if c.value != "" || c.hasFormula {
		w.last = position{max(w.last.column, w.at.column), max(w.last.row, w.at.row)}
	}
	if c.kind == "s" && c.value != "" {
		index, _ := strconv.Atoi(strings.TrimSpace(c.value))
		w.stringsNeeded = max(w.stringsNeeded, index+1)
	}
	if !c.hasFormula {
		return
	}
	w.hasFormulas, w.namesSheets = true, w.namesSheets || strings.ContainsAny(c.formula, "![")
	// An empty result of the kind "str" was saved: it is the empty string.
	if c.value == "" && c.kind != "str" || c.value == "0" && w.distrustZero {
		w.unsaved = append(w.unsaved, formula{w.at, c.formula})
	}
}
