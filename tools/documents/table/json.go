package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
)

// isJSON tells JSON from a CSV file that starts with a name in brackets.
func isJSON(start string) bool {
	start = strings.TrimSpace(start)
	if rest, ok := strings.CutPrefix(start, "["); ok {
		rest = strings.TrimSpace(rest)
		return rest == "" || strings.ContainsRune(`[]{"-0123456789`, rune(rest[0])) ||
			strings.HasPrefix(rest, "null") || strings.HasPrefix(rest, "true") || strings.HasPrefix(rest, "false")
	}
	return strings.HasPrefix(start, "{")
}

// hasPreamble reports whether start is fenced as in Markdown, or is JSON after some comments.
func hasPreamble(start string) bool {
	for line := range strings.Lines(start) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") {
			return strings.HasPrefix(line, "```") || isJSON(line)
		}
	}
	return false
}

// A record is a JSON row. One from an array has no keys.
type record struct {
	keys  []string
	cells []Cell
}

// A records calls yield with each record, until that fails.
type records func(yield func(record) error) error

func (t *Table) openJSON(name string, columns []string) error {
	all, err := t.findRecords(name)
	if err != nil {
		return err
	}
	var keys []string
	places, arrays := map[string]int{}, false
	if err := all(func(r record) error {
		for _, key := range r.keys {
			if _, ok := places[key]; !ok {
				places[key], keys = len(keys), append(keys, key)
			}
		}
		if arrays = arrays || r.keys == nil && r.cells != nil; arrays && keys != nil {
			return errors.New("mixes objects with other rows; use one kind")
		}
		return nil
	}); err != nil {
		return err
	}
	rows := source(func(yield func([]Cell) error) error {
		return all(func(r record) error {
			if r.keys == nil {
				return yield(r.cells)
			}
			cells := make([]Cell, len(keys))
			for i, key := range r.keys {
				cells[places[key]] = r.cells[i]
			}
			return yield(cells)
		})
	})
	switch {
	case keys == nil:
		return t.arrange(rows, columns)
	case len(columns) == 0:
		t.rows = rows.under(keys)
		return nil
	}
	picks, missing := pick(keys, columns)
	if len(missing) == len(columns) {
		return errNoColumn(missing[0], keys)
	} else if len(missing) > 0 {
		t.Remarks = append(t.Remarks, "Empty, as no row has those keys: "+quoted(missing)+".")
	}
	t.remarkOnRest(keys, picks)
	t.rows = rows.picking(picks, 0).under(columns)
	return nil
}

// findRecords finds a file's rows: its values, if it has several as JSONL does;
// the items of its one array; or those of the one list of rows in its one object.
func (t *Table) findRecords(name string) (records, error) {
	var first json.RawMessage
	several := false
	if err := decodeFile(name, func(d *json.Decoder) error {
		err := d.Decode(&first)
		several = d.More()
		return err
	}); err != nil {
		return nil, err
	}
	if several {
		return func(yield func(record) error) error {
			return decodeFile(name, func(d *json.Decoder) error { return eachRecord(d, yield) })
		}, nil
	}
	list := []byte(first)
	if first[0] == '{' {
		list = t.unwrap(first)
	}
	return func(yield func(record) error) error {
		d := json.NewDecoder(bytes.NewReader(list))
		_, _ = d.Token() // the bracket
		return eachRecord(d, yield)
	}, nil
}

// unwrap returns the rows in an object such as {"data": [...]}, or else the object as the only row.
func (t *Table) unwrap(object []byte) (list []byte) {
	keys, values := members(object)
	found := -1
	for i, value := range values {
		if inner := bytes.TrimSpace(value[1:]); value[0] == '[' && (inner[0] == '{' || inner[0] == '[') {
			if found >= 0 {
				found = -1
				break
			}
			found = i
		}
	}
	if found < 0 {
		return fmt.Appendf(nil, "[%s]", object)
	}
	if len(keys) > 1 {
		t.Remarks = append(t.Remarks, fmt.Sprintf("The rows are those under %q; the source's other keys are left out.", keys[found]))
	}
	return values[found]
}

// decodeFile runs use on a file, and words its syntax errors.
func decodeFile(name string, use func(*json.Decoder) error) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	d := json.NewDecoder(f)
	err = use(d)
	if err == nil && !d.More() {
		if _, err = d.Token(); errors.Is(err, io.EOF) { // and not a stray bracket, at which More also stops
			return nil
		}
	}
	offset := d.InputOffset() // of the value that failed
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = max(offset, syntax.Offset)
	} else if !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	before, _ := io.ReadAll(io.NewSectionReader(f, 0, offset)) // at worst, the line is wrong
	return fmt.Errorf("is not valid JSON from line %d on: %w", bytes.Count(before, []byte("\n"))+1, err)
}

func eachRecord(d *json.Decoder, yield func(record) error) error {
	var raw json.RawMessage
	for d.More() {
		if err := d.Decode(&raw); err != nil {
			return err
		}
		var r record
		values := []json.RawMessage{raw}
		if raw[0] == '{' || raw[0] == '[' {
			r.keys, values = members(raw)
		}
		for _, value := range values {
			r.cells = append(r.cells, parseValue(value))
		}
		if err := yield(r); err != nil {
			return err
		}
	}
	return nil
}

// members returns the values of a valid array or object, and the keys of an object
// in their order, which a map would lose. A Decoder's tokens are far slower.
func members(valid []byte) (keys []string, values []json.RawMessage) {
	start, depth := 1, 0
	for i := 1; i < len(valid); i++ {
		switch c := valid[i]; {
		case c == '"':
			for i++; valid[i] != '"'; i++ {
				if valid[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && c == ':':
			keys, start = append(keys, unquote(bytes.TrimSpace(valid[start:i]))), i+1
		case depth == 0 && (c == ',' || i == len(valid)-1):
			if value := bytes.TrimSpace(valid[start:i]); len(value) > 0 {
				values, start = append(values, value), i+1
			}
		}
	}
	return keys, values
}

func unquote(valid []byte) (s string) {
	if !bytes.Contains(valid, []byte(`\`)) {
		return string(valid[1 : len(valid)-1])
	}
	_ = json.Unmarshal(valid, &s)
	return s
}

// parseValue takes a valid value. A nested one becomes its JSON text.
func parseValue(value json.RawMessage) Cell {
	s := string(value)
	switch s[0] {
	case 'n':
		return Cell{}
	case 't', 'f':
		return Cell{Value: s == "true", text: s}
	case '"':
		return dateOrText(unquote(value))
	case '{', '[':
		var compact bytes.Buffer
		_ = json.Compact(&compact, value)
		return textCell(compact.String())
	}
	number, err := strconv.ParseFloat(s, 64)
	digits := strings.TrimPrefix(s, "-")
	switch {
	case err != nil, allDigits(digits) && len(digits) > precision:
		return textCell(s)
	case math.Abs(number) >= 1e11 && allDigits(digits):
		return Cell{Value: number, Format: "0", text: s} // not 1.23457E+11
	}
	return Cell{Value: number, text: s}
}
