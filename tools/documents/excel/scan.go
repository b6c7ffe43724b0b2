package excel

import (
	"encoding/xml"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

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
	name, _ := excelize.ColumnNumberToName(column) // columns come from checked positions
	return name
}

// An area is a rectangle of cells.
type area struct{ from, to position }

// A savedCell is one with a value or a formula, as the file has it.
type savedCell struct {
	at          position
	kind, value string
	style       int
	formula     string // empty if it is shared with an earlier cell
	hasFormula  bool
}

// A layout is what a sheet has beside its cells.
type layout struct {
	merged        []area
	hiddenColumns []area
	hiddenRows    map[int]bool
}

// scan calls visit with each cell of a sheet, in one pass.
//
// excelize's own stream of rows would not do: it ends at damage as if the sheet
// did, and gives a formula without a result as an empty cell. It tells of merges
// only by loading the sheet whole.
func (b *workbook) scan(s sheet, visit func(savedCell)) (layout, error) {
	w := scanner{layout: layout{hiddenRows: map[int]bool{}}}
	err := b.Scan(s.part, func(token xml.Token) {
		w.text.see(token)
		switch token := token.(type) {
		case xml.StartElement:
			w.start(&office.Node{Name: token.Name.Local, Attrs: token.Attr})
		case xml.EndElement:
			if w.end(token.Name.Local); token.Name.Local == "c" && (w.cell.value != "" || w.cell.hasFormula) {
				visit(w.cell)
			}
		}
	})
	return w.layout, err
}

type scanner struct {
	layout
	text richText
	cell savedCell
}

func (w *scanner) start(element *office.Node) {
	switch at := w.cell.at; element.Name {
	case "row": // rows and cells may leave out their positions
		w.cell.at = position{0, element.Int("r", at.row+1)}
		if element.Is("hidden") {
			w.hiddenRows[w.cell.at.row] = true
		}
	case "c":
		if named, ok := parsePosition(element.Attr("r")); ok {
			at = named
		} else {
			at.column++
		}
		w.cell = savedCell{at: at, kind: element.Attr("t"), style: element.Int("s", 0)}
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

func (w *scanner) end(name string) {
	switch name {
	case "v", "is":
		w.cell.value += w.text.take()
	case "f":
		w.cell.formula, w.cell.hasFormula = w.text.take(), true
	}
}

// A richText gathers text from a stream of tokens, without the pronunciation that
// Japanese text carries.
type richText struct {
	text             []byte
	inside, phonetic bool
}

func (r *richText) see(token xml.Token) {
	switch token := token.(type) {
	case xml.StartElement:
		name := token.Name.Local
		r.inside, r.phonetic = name == "t" || name == "v" || name == "f", r.phonetic || name == "rPh"
	case xml.EndElement:
		r.inside, r.phonetic = false, r.phonetic && token.Name.Local != "rPh"
	case xml.CharData:
		if r.inside && !r.phonetic {
			r.text = append(r.text, token...)
		}
	}
}

// take returns what was gathered since it was last called, with escapes such as _x000D_ resolved.
func (r *richText) take() string {
	var resolved []byte
	rest := string(r.text)
	r.text = r.text[:0]
	for {
		before, after, _ := strings.Cut(rest, "_x")
		if len(after) < len("000D_") {
			return string(resolved) + rest
		}
		if code, err := strconv.ParseUint(after[:4], 16, 16); err == nil && after[4] == '_' {
			resolved, rest = append(resolved, before+string(rune(code))...), after[5:]
		} else {
			resolved, rest = append(resolved, before+"_x"...), after
		}
	}
}

// eachText calls visit with each element of a name in a part that may not exist, and with its text.
func (b *workbook) eachText(part, name string, visit func(element *office.Node, text string)) error {
	if !b.Has(part) {
		return nil
	}
	var text richText
	var element office.Node
	return b.Scan(part, func(token xml.Token) {
		text.see(token)
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			element.Attrs = start.Attr
		} else if end, ok := token.(xml.EndElement); ok && end.Name.Local == name {
			visit(&element, text.take())
		}
	})
}
