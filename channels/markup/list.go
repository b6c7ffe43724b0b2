package markup

import (
	"bytes"
	"strconv"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
)

func (r *renderer) list(list *ast.List) {
	gap, bullet := paragraphGap, "• "
	if list.IsTight {
		gap = lineGap
	}
	indent, nested := r.indent, r.nested
	if nested {
		bullet = "◦ "
	}
	number := list.Start - 1
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if item != list.FirstChild() {
			r.separate(gap)
		}
		box := checkBox(item)
		if list.IsOrdered() {
			number++
			r.write(r.itemNumber(item, list.Start, number) + string(list.Marker) + " ")
		} else if box == "" {
			r.ornament(bullet)
		}
		r.write(box)
		r.indent, r.nested = indent+"    ", true
		r.blocks(item, gap)
		r.indent, r.nested = indent, nested
	}
}

// itemNumber returns the number as written, since it may be a year or a rank,
// except in a list that repeats its first number to have them counted.
func (r *renderer) itemNumber(item ast.Node, first, counted int) string {
	line := bytes.TrimLeft(r.Source[min(max(item.Pos(), 0), len(r.Source)):], " \t")
	written := string(line[:len(line)-len(bytes.TrimLeft(line, digits))])
	if n, err := strconv.Atoi(written); err != nil || n == first && counted != first {
		return strconv.Itoa(counted)
	}
	return written
}

// checkBox returns the box of an item in a task list, or nothing.
func checkBox(item ast.Node) string {
	if !item.HasChildren() {
		return ""
	}
	switch box, ok := item.FirstChild().FirstChild().(*extast.TaskCheckBox); {
	case !ok:
		return ""
	case box.IsChecked:
		return "☑ "
	default:
		return "☐ "
	}
}
