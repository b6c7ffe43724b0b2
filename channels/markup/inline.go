package markup

import (
	"bytes"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"github.com/clawgate/clawgate/internal/markdown"
)

func (r *renderer) inlines(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		r.inline(n)
	}
}

func (r *renderer) inline(node ast.Node) {
	children := func() { r.inlines(node) }
	switch n := node.(type) {
	case *ast.Text:
		r.words(n)
	case *ast.CodeSpan:
		r.code(r.codeSpan(n))
	case *ast.Emphasis:
		style := Italic
		if n.Level == 2 {
			style = Bold
		}
		r.styled(style, "", children)
	case *extast.Strikethrough:
		r.styled(Strike, "", children)
	case *ast.Link:
		if r.isCall(n) {
			r.write("[")
			children()
			r.write("](" + string(n.Destination) + ")")
		} else {
			r.reference(n.Destination, children)
		}
	case *ast.Image:
		r.reference(n.Destination, children)
	case *ast.AutoLink:
		r.autoLink(n)
	}
}

func (r *renderer) words(n *ast.Text) {
	if value := n.Value(r.Source); n.IsRaw() {
		r.write(string(value))
	} else {
		r.write(unescape(value))
	}
	// The backslash that ends a folder's path is not a request for a line break.
	if end := n.Segment.Stop; n.HardLineBreak() && end > 0 && bytes.HasPrefix(r.Source[end:], []byte("\\\n")) && markdown.InPath(r.Source, end) {
		r.write(`\`)
	}
	if n.SoftLineBreak() || n.HardLineBreak() {
		r.gap++
	}
}

func (r *renderer) code(s string) {
	r.styled(Code, "", func() { r.write(s) })
}

func (r *renderer) codeSpan(n *ast.CodeSpan) string {
	var lines []byte
	for line := n.FirstChild(); line != nil; line = line.NextSibling() {
		lines = append(lines, line.(*ast.Text).Value(r.Source)...)
	}
	if r.inCell {
		return strings.ReplaceAll(string(lines), `\|`, "|")
	}
	return strings.ReplaceAll(string(lines), "\n", " ")
}

// isCall reports whether n only has the shape of a link, as in handlers[0](req).
func (r *renderer) isCall(n *ast.Link) bool {
	return n.Reference == nil && n.Pos() > 0 && util.IsAlphaNumeric(r.Source[n.Pos()-1]) &&
		!bytes.ContainsAny(n.Destination, ":&")
}

// reference writes a link or an image. A target that may not be a link follows
// its label as Code, where a platform will not make a link or a command of it.
func (r *renderer) reference(destination []byte, label func()) {
	if !r.repeat(len(destination)) {
		return
	}
	target, start := unescape(destination), r.plain.Len()
	labelled := func() bool { return strings.TrimSpace(r.plain.String()[start:]) != "" }
	if r.mayLink(target) {
		r.styled(Link, strings.ReplaceAll(target, " ", "%20"), func() {
			if label(); !labelled() {
				r.write(target)
			}
		})
		return
	}
	label()
	switch {
	case !labelled():
		r.code(target)
	case target != "" && strings.TrimSpace(r.plain.String()[start:]) != target:
		r.write(" (")
		r.code(target)
		r.write(")")
	}
}

// autoLink writes what stood in angle brackets. They stay unless it is a link,
// for it may be a tag or a type, as in vector<std::string>.
func (r *renderer) autoLink(n *ast.AutoLink) {
	label := string(n.Label(r.Source))
	target := label
	if n.AutoLinkType == ast.AutoLinkEmail {
		target = "mailto:" + label
	}
	if r.mayLink(target) {
		r.styled(Link, target, func() { r.write(label) })
		return
	}
	r.write("<")
	r.code(label)
	r.write(">")
}

func (r *renderer) mayLink(target string) bool {
	u, err := url.Parse(target)
	if err != nil || r.inside[Link] || strings.ContainsFunc(target, unicode.IsControl) {
		return false
	}
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" || u.Scheme == "mailto" && u.Opaque != ""
}

// unescape resolves backslash escapes and entities. It makes one pass, where
// goldmark's helpers make several and would resolve \&amp; twice.
func unescape(s []byte) string {
	var b strings.Builder
	b.Grow(len(s))
	for {
		i := bytes.IndexAny(s, `\&`)
		if i < 0 {
			b.Write(s)
			return b.String()
		}
		b.Write(s[:i])
		s = s[i:]
		value, size := s[:1], 1
		if s[0] == '&' {
			value, size = entity(s)
		} else if len(s) > 1 && util.IsPunct(s[1]) {
			value, size = s[1:2], 2
		}
		b.Write(value)
		s = s[size:]
	}
}

// entity returns the value and length of the entity that starts s, or of the
// ampersand if none does.
func entity(s []byte) (value []byte, size int) {
	const longest = len("&CounterClockwiseContourIntegral;")
	end := bytes.IndexByte(s[:min(len(s), longest)], ';')
	if end < 0 {
		return s[:1], 1
	}
	name := string(s[1:end])
	if number, ok := strings.CutPrefix(strings.ToLower(name), "#"); ok {
		base := 10
		if number, ok = strings.CutPrefix(number, "x"); ok {
			base = 16
		}
		if code, err := strconv.ParseUint(number, base, 31); err == nil {
			return []byte(normalize(string(rune(code)))), end + 1
		}
	} else if e, ok := util.LookUpHTML5EntityByName(name); ok {
		return e.Characters, end + 1
	}
	return s[:1], 1
}
