package web

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/clawgate/clawgate/internal/text"
)

// maxMarkdown is the size in bytes past which no more is written. It is always more than can be shown.
const maxMarkdown = (maxChars + 1) * utf8.UTFMax

// markdown renders a tree for a model to read, so its text is not escaped. Links are made absolute.
func markdown(n *html.Node, base *url.URL) string {
	w := writer{base: base}
	w.node(n)
	return w.out.String()
}

// A writer holds back breaks, spaces and markers until text follows them, so empty elements leave no trace.
type writer struct {
	base *url.URL
	out  strings.Builder

	indent string // begins each line
	marker string // ends the next line's indent, or follows it
	breaks int    // line ends that are owed
	space  bool
	items  int // list items that are open
}

func (w *writer) write(s string) {
	switch {
	case w.out.Len() > maxMarkdown:
		return
	case w.breaks > 0 || w.out.Len() == 0:
		if w.out.Len() > 0 {
			w.out.WriteString("\n\n"[:w.breaks])
		}
		w.out.WriteString(cmp.Or(w.marker, w.indent))
	case w.space:
		w.out.WriteByte(' ')
	}
	w.out.WriteString(s)
	w.marker, w.breaks, w.space = "", 0, false
}

func (w *writer) text(s string) {
	w.space = w.space || strings.TrimLeftFunc(s, unicode.IsSpace) != s
	if line := oneLine(s); line != "" {
		w.write(line)
		w.space = strings.TrimRightFunc(s, unicode.IsSpace) != s
	}
}

// block sets what render writes apart, by so many line ends. Lists stay tight.
func (w *writer) block(breaks int, render func()) {
	if w.items > 0 {
		breaks = 1
	}
	w.breaks = max(w.breaks, breaks)
	render()
	w.breaks = max(w.breaks, breaks)
}

// marked renders n's children with a marker before their first line, and an indent before the others.
func (w *writer) marked(n *html.Node, marker, indent string) {
	outerMarker, outerIndent := w.marker, w.indent
	w.marker, w.indent = cmp.Or(w.marker, w.indent)+marker, w.indent+indent
	w.children(n)
	if w.indent = outerIndent; w.marker != "" {
		w.marker = outerMarker
	}
}

func (w *writer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		w.node(child)
	}
}

func (w *writer) node(n *html.Node) {
	if n.Type == html.TextNode {
		w.text(n.Data)
	}
	if n.Type != html.ElementNode && n.Type != html.DocumentNode || unseen(n) || w.out.Len() > maxMarkdown {
		return
	}
	// By name, since readability renames elements without changing their atoms.
	switch n.Data {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		w.block(2, func() { w.marked(n, strings.Repeat("#", int(n.Data[1]-'0'))+" ", "") })
	case "ul", "ol", "menu":
		w.block(2, func() { w.list(n) })
	case "blockquote":
		w.block(2, func() { w.marked(n, "> ", "> ") })
	case "pre":
		w.block(2, func() { w.code(n) })
	case "table":
		w.block(2, func() { w.table(n) })
	case "p", "dl", "figure", "hr", "section", "article", "header", "footer", "nav", "aside", "main":
		w.block(2, func() { w.children(n) })
	case "div", "br", "li", "dt", "dd", "tr", "caption", "figcaption", "details", "summary", "address", "form", "fieldset", "center":
		w.block(1, func() { w.children(n) })
	case "td", "th", "button", "label":
		w.space = true
		w.children(n)
		w.space = true
	case "a":
		w.link(n)
	case "img":
		if alt := oneLine(attribute(n, "alt")); alt != "" {
			w.write("(image: " + alt + ")")
		}
	case "code":
		w.enclose(n, "`", "`")
	case "del", "s", "strike": // an old price must not read as the price
		w.enclose(n, "~~", "~~")
	case "sup": // nor 10² as 102
		w.enclose(n, "^", "")
	default:
		w.children(n)
	}
}

// inline returns n's children on one line.
func (w *writer) inline(n *html.Node) string {
	inner := writer{base: w.base}
	inner.children(n)
	return oneLine(inner.out.String())
}

// enclose writes n's children between two marks, and keeps the spaces at their edges outside.
func (w *writer) enclose(n *html.Node, before, after string) {
	raw := rawText(n)
	w.space = w.space || strings.TrimLeftFunc(raw, unicode.IsSpace) != raw
	if content := w.inline(n); content != "" {
		w.write(before + content + after)
		w.space = strings.TrimRightFunc(raw, unicode.IsSpace) != raw
	}
}

func (w *writer) link(n *html.Node) {
	href := attribute(n, "href")
	target := follow(w.base, href)
	if strings.HasPrefix(href, "mailto:") {
		target = oneLine(href)
	}
	if target == "" {
		w.children(n)
	} else {
		w.enclose(n, "[", "]("+target+")")
	}
}

func (w *writer) list(n *html.Node) {
	number := integer(n, "start", 1)
	for item := range n.ChildNodes() {
		if item.Type != html.ElementNode || item.Data != "li" || unseen(item) {
			w.node(item)
			continue
		}
		marker := "- "
		if n.Data == "ol" {
			number = integer(item, "value", number)
			marker = strconv.Itoa(number) + ". "
			number++
		}
		w.items++
		w.block(1, func() { w.marked(item, marker, strings.Repeat(" ", len(marker))) })
		w.items--
	}
}

func (w *writer) code(n *html.Node) {
	code := strings.Trim(rawText(n), "\n")
	if code == "" {
		return
	}
	fence := text.Fence(code, 3)
	w.lines(slices.Concat([]string{fence}, strings.Split(code, "\n"), []string{fence}))
}

func (w *writer) lines(lines []string) {
	for _, line := range lines {
		w.write(line)
		w.breaks = 1
	}
}

func (w *writer) table(n *html.Node) {
	var rows []*html.Node
	for below := range n.Descendants() {
		switch below.DataAtom {
		case atom.Table, atom.H1, atom.H2, atom.Pre: // then it lays out a page, and holds no data
			w.children(n)
			return
		case atom.Tr:
			if !unseen(below) && !unseen(below.Parent) {
				rows = append(rows, below)
			}
		}
	}
	if len(rows) < 2 {
		w.children(n)
		return
	}
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.Caption {
			w.node(child)
		}
	}
	var above []span
	for i, row := range rows {
		if w.out.Len() > maxMarkdown {
			return
		}
		cells := w.cells(row, &above)
		w.lines([]string{"| " + strings.Join(cells, " | ") + " |"})
		if i == 0 {
			w.lines([]string{strings.Repeat("|---", max(len(cells), 1)) + "|"})
		}
	}
}

// A span is a cell that goes on for so many more rows.
type span struct {
	text string
	rows int
}

// cells returns a row by columns. A cell is repeated in the rows that it spans, and is empty in its further columns.
func (w *writer) cells(row *html.Node, above *[]span) (cells []string) {
	const maxSpan = 1000 // columns, as in browsers
	inherit := func() {
		for len(cells) < len(*above) && (*above)[len(cells)].rows > 0 {
			(*above)[len(cells)].rows--
			cells = append(cells, (*above)[len(cells)].text)
		}
	}
	for cell := range row.ChildNodes() {
		if cell.DataAtom != atom.Td && cell.DataAtom != atom.Th || unseen(cell) {
			continue
		}
		inherit()
		content := strings.ReplaceAll(w.inline(cell), "|", `\|`)
		for range min(max(integer(cell, "colspan", 1), 1), maxSpan) {
			if len(cells) == len(*above) {
				*above = append(*above, span{})
			}
			(*above)[len(cells)] = span{content, integer(cell, "rowspan", 1) - 1}
			cells, content = append(cells, content), ""
		}
	}
	inherit()
	return cells
}

func integer(n *html.Node, name string, otherwise int) int {
	if value, err := strconv.Atoi(strings.TrimSpace(attribute(n, name))); err == nil {
		return value
	}
	return otherwise
}
