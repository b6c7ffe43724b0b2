// Package word reads a .docx file as Markdown. Its errors continue a sentence that
// starts with the file's name.
package word

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/tools/documents/fault"
	"github.com/clawgate/clawgate/tools/documents/office"
)

type node = office.Node

// A reader turns the parts of one document into text.
type reader struct {
	archive *office.Package
	styles  styles
	lists   *lists
	links   map[string]office.Relation // of the part being read
	merges  bool                       // a table has merged cells
}

// Read returns the text of a document: its page headers and footers, its body, and
// then its notes and comments.
func Read(name string) (string, error) {
	archive, err := office.Open(name)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	main, err := archive.Main()
	if err != nil {
		return "", err
	}
	parts, err := archive.Relations(main)
	if err != nil {
		return "", err
	}
	styleTree, styleErr := archive.Tree(parts.Target("styles"))
	numbering, numberingErr := archive.Tree(parts.Target("numbering"))
	if err := cmp.Or(styleErr, numberingErr); err != nil {
		return "", err
	}
	r := &reader{archive: archive, styles: index(styleTree, "style", "styleId")}
	r.lists = newLists(numbering, r.styles)

	root, err := r.enter(main)
	if err != nil {
		return "", err
	} else if root.Child("body") == nil {
		return "", fault.Damaged("it has no body")
	}
	body := r.blocks(root.Child("body"))
	var margins, notes []string
	for _, part := range parts {
		if !slices.Contains([]string{"header", "footer", "footnotes", "endnotes", "comments"}, part.Kind) {
			continue
		}
		if root, err = r.enter(part.Target); err != nil {
			return "", err
		}
		if part.Kind != "header" && part.Kind != "footer" {
			notes = append(notes, r.notes(root)...)
		} else if text := r.line(root); text != "" {
			margins = append(margins, fmt.Sprintf("[page %s: %s]", part.Kind, text))
		}
	}
	slices.Sort(margins)
	slices.Reverse(margins) // headers first
	if margins = slices.Compact(margins); r.merges {
		margins = append(margins, "["+office.MergeLegend+"]")
	}
	return strings.Join(slices.Concat(margins, body, notes), "\n\n"), nil
}

// enter returns the root of a part, and makes it the one being read.
func (r *reader) enter(part string) (*node, error) {
	links, err := r.archive.Relations(part)
	if err != nil {
		return nil, err
	}
	r.links = links.ByID()
	return r.archive.Tree(part)
}

// index returns the children of a name by an attribute.
func index(parent *node, name, attribute string) map[string]*node {
	found := map[string]*node{}
	for child := range parent.All(name) {
		found[child.Attr(attribute)] = child
	}
	return found
}

func (r *reader) notes(root *node) (notes []string) {
	for note := range root.All("") {
		text := r.line(note)
		if text == "" { // such as the rule above the footnotes
			continue
		}
		if author := note.Attr("author"); author != "" {
			text = author + ": " + text
		}
		notes = append(notes, noteMark(note.Name, note.Attr("id"))+": "+text)
	}
	return notes
}

func noteMark(kind, id string) string { return "[^" + kind + id + "]" }

// blocks returns the paragraphs and tables in parent, whatever wraps them.
func (r *reader) blocks(parent *node) (blocks []string) {
	for child := range parent.All("") {
		var text string
		switch child.Name {
		case "p":
			text = r.paragraph(child)
		case "tbl":
			text = r.table(child)
		case "altChunk":
			text = "[embedded document, which is not read]"
		case "AlternateContent":
			blocks = append(blocks, r.blocks(child.Child("Choice"))...)
		default:
			blocks = append(blocks, r.blocks(child)...)
		}
		if strings.TrimSpace(text) != "" {
			blocks = append(blocks, text)
		}
	}
	return blocks
}

// line returns the blocks in parent on one line.
func (r *reader) line(parent *node) string {
	return strings.ReplaceAll(strings.TrimSpace(strings.Join(r.blocks(parent), "\n")), "\n", "<br>")
}

func (r *reader) paragraph(p *node) string {
	properties := r.styles.inherited(p.Child("pPr"))
	label, depth := "", 0
	if p.Child("pPr", "rPr", "del") == nil { // a deleted paragraph takes no number
		label, depth = r.lists.next(properties)
	}
	text := strings.TrimSpace(r.inline(p))
	if text == "" {
		return ""
	}
	if label != "" {
		text = label + " " + text
	}
	if level := properties.headingLevel(); level > 0 {
		return strings.Repeat("#", min(level, 6)) + " " + text
	}
	return strings.Repeat("  ", depth) + text
}
