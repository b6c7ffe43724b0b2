package report

import (
	"bufio"
	"bytes"
	"fmt"
	"net/url"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/clawgate/clawgate/tools/documents/office"
)

// A format is that of a run of text.
type format struct{ bold, italic, struck, code, link bool }

// escaped is text that is safe in XML.
type escaped string

func literal(s []byte) escaped { return escaped(util.EscapeHTML(s)) }

// resolved reads Markdown's backslashes and entities. The HTML for text is also XML.
func resolved(s []byte) escaped {
	var b strings.Builder
	w := bufio.NewWriterSize(&b, len(s)+1)
	html.DefaultWriter.Write(w, s)
	_ = w.Flush() // a Builder cannot fail
	return escaped(b.String())
}

func (d *document) inlines(parent ast.Node, outer format) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		f := outer
		switch n := n.(type) {
		case *ast.Text:
			d.text(n, f)
		case *ast.Emphasis:
			f.italic, f.bold = f.italic || n.Level == 1, f.bold || n.Level == 2
		case *extast.Strikethrough:
			f.struck = true
		case *ast.CodeSpan:
			f.code = true
		case *extast.TaskCheckBox:
			d.run(map[bool]escaped{false: "☐ ", true: "☒ "}[n.IsChecked], f)
		case *ast.RawHTML:
			d.tag(n.Segments.Value(d.source), f)
		case *ast.AutoLink:
			target := n.URL(d.source)
			if n.AutoLinkType == ast.AutoLinkEmail {
				target = append([]byte("mailto:"), target...)
			}
			d.link(target, f, func(f format) { d.run(literal(n.Label(d.source)), f) })
		case *ast.Link:
			d.reference(n, n.Destination, f, false)
			continue
		case *ast.Image:
			d.hasImages = true
			d.reference(n, n.Destination, f, true)
			continue
		}
		d.inlines(n, f)
	}
}

// text keeps each line break, as a chat does: an address or a signature is not one line.
func (d *document) text(n *ast.Text, f format) {
	s := n.Value(d.source)
	switch {
	case f.code, n.IsRaw():
		d.run(literal(bytes.ReplaceAll(s, []byte("\n"), []byte(" "))), f)
	case n.SoftLineBreak(), n.HardLineBreak():
		d.run(resolved(s)+"\n", f)
	default:
		d.run(resolved(s), f)
	}
}

// tag writes HTML as the text that it is, but for the only way to break a line in a table.
func (d *document) tag(tag []byte, f format) {
	if bytes.EqualFold(bytes.TrimRight(tag, "/ >"), []byte("<br")) {
		tag = []byte("\n")
	}
	d.run(literal(tag), f)
}

// reference writes a link or an image, and then its address if that would be lost.
func (d *document) reference(n ast.Node, target []byte, f format, image bool) {
	linked := d.link(util.URLEscape(target, true), f, func(f format) { d.inlines(n, f) })
	if (image || !linked || !n.HasChildren()) && len(target) > 0 && target[0] != '#' {
		d.run(" ("+literal(target)+")", f)
	}
}

// link makes a link of what fill writes, if it leads to the web or to mail. Word
// would also follow one to a program or a network share.
func (d *document) link(target []byte, f format, fill func(format)) bool {
	address, err := url.Parse(string(target))
	if err != nil || f.link || address.Scheme != "http" && address.Scheme != "https" && address.Scheme != "mailto" {
		fill(f)
		return false
	}
	d.linkCount++
	id := fmt.Sprint("link", d.linkCount)
	d.links.WriteString(relation(id, "hyperlink", string(literal(util.URLEscape(target, false)))))
	fmt.Fprintf(&d.body, `<w:hyperlink r:id="%s">`, id)
	f.link = true
	fill(f)
	d.body.WriteString(`</w:hyperlink>`)
	return true
}

func (d *document) run(s escaped, f format) {
	if s == "" {
		return
	}
	d.body.WriteString(`<w:r><w:rPr>`)
	for _, property := range []struct {
		set bool
		xml string
	}{
		{f.link, `<w:rStyle w:val="Hyperlink"/>`},
		{f.code && !f.link, `<w:rStyle w:val="Code"/>`},
		{f.bold, `<w:b/>`},
		{f.italic, `<w:i/>`},
		{f.struck, `<w:strike/>`},
	} {
		if property.set {
			d.body.WriteString(property.xml)
		}
	}
	const start, end = `<w:t xml:space="preserve">`, `</w:t>`
	text := strings.ReplaceAll(office.Storable(string(s)), "\n", end+`<w:br/>`+start)
	d.body.WriteString(`</w:rPr>` + start + strings.ReplaceAll(text, "\t", end+`<w:tab/>`+start) + end + `</w:r>`)
}
