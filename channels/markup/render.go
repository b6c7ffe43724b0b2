package markup

import (
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"github.com/clawgate/clawgate/internal/markdown"
)

// Markdown past these limits is shown as it was written.
const (
	maxSourceBytes = 4 << 20
	maxSourceLines = 100_000
	// Table headers and link definitions are repeated where they apply. The
	// repeats may total repeatFactor times the source, plus repeatAllowance bytes.
	repeatFactor    = 8
	repeatAllowance = 64 << 10
)

// Render returns Markdown, which may be the unfinished start of a reply, as it
// should read in a chat. HTML stays as text, line breaks are kept, and only
// http, https and mailto targets become links. Invalid UTF-8 and NUL become U+FFFD.
//
// The source itself is the result if it has only markup and nothing to show,
// is over 4 MiB or 100,000 lines, or would grow many times over.
func Render(source string) Text {
	source = normalize(source)
	asWritten := Text{Plain: strings.TrimSpace(source)}
	if isProse(source) || len(source) > maxSourceBytes || strings.Count(source, "\n") > maxSourceLines {
		return asWritten
	}
	spare := repeatAllowance + repeatFactor*len(source)
	r := renderer{Document: markdown.Parse([]byte(source)), spare: &spare}
	r.plain.Grow(len(source))
	r.blocks(r.Root, paragraphGap)
	if spare < 0 || !r.hasText {
		return asWritten
	}
	return r.text()
}

// normalize returns s as valid UTF-8 without NUL, with every line ending in \n.
func normalize(s string) string {
	if !utf8.ValidString(s) {
		s = string([]rune(s))
	}
	s = strings.ReplaceAll(s, "\x00", "\uFFFD")
	s = strings.ReplaceAll(s, "\r\n", "\n")
	return strings.ReplaceAll(s, "\r", "\n")
}

// isProse reports whether parsing s would do no more than trim it.
func isProse(s string) bool {
	if strings.ContainsAny(s, "\\`*_~[<&|\t\v\f") || strings.Contains(s, "\n\n\n") {
		return false
	}
	for line := range strings.SplitSeq(s, "\n") {
		if line == "" {
			continue
		}
		rest := strings.TrimLeft(line, digits)
		numbered := len(rest) < len(line) && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, ")"))
		if numbered || strings.ContainsAny(line[:1], "#>-+=") || strings.TrimSpace(line) != line {
			return false
		}
	}
	return true
}

const (
	digits = "0123456789"
	rule   = "──────────"
)

// A renderer writes the nodes of a document.
type renderer struct {
	builder
	*markdown.Document
	spare  *int // bytes left for repeats; below zero the result is discarded
	nested bool // inside a list item
	inCell bool
}

// repeat reports whether n more bytes may be repeated.
func (r *renderer) repeat(n int) bool {
	*r.spare = max(*r.spare-n, -1)
	return *r.spare >= 0
}

func (r *renderer) blocks(parent ast.Node, gap int) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if n != parent.FirstChild() {
			r.separate(gap)
		}
		r.block(n)
	}
}

func (r *renderer) block(node ast.Node) {
	switch n := node.(type) {
	case *ast.Heading:
		r.styled(Bold, "", func() { r.inlines(n) })
	case *ast.Blockquote:
		r.apart(Quote, "", func() { r.blocks(n, paragraphGap) })
	case *ast.List:
		r.list(n)
	case *ast.FencedCodeBlock:
		r.fenced(n)
	case *ast.CodeBlock:
		r.pre("", string(n.Lines().Value(r.Source)))
	case *ast.ThematicBreak:
		r.ornament(rule)
	case *ast.LinkReferenceDefinition:
		r.definition(n)
	case *extast.Table:
		r.table(n)
	default:
		r.inlines(n)
	}
}

func (r *renderer) pre(language, lines string) {
	r.apart(Pre, language, func() { r.write(strings.TrimSuffix(lines, "\n")) })
}

// fenced writes a code block, below whatever followed the fence that is not a language.
func (r *renderer) fenced(n *ast.FencedCodeBlock) {
	var language string
	if n.Info != nil {
		caption := string(n.Info.Value(r.Source))
		if word, rest, _ := strings.Cut(caption, " "); isLanguage(word) {
			language, caption = word, rest
		}
		r.write(strings.TrimSpace(caption))
	}
	r.pre(language, string(n.Lines().Value(r.Source)))
}

func isLanguage(word string) bool {
	const longest = 32
	return len(word) <= longest && !strings.ContainsFunc(word, func(c rune) bool {
		return !markdown.IsASCIIWord(c) && !strings.ContainsRune("+#-_.", c)
	})
}

// definition writes a link definition that no link uses. It may be a list of
// sources, or prose that only looks like one.
func (r *renderer) definition(n *ast.LinkReferenceDefinition) {
	if r.Cites(n) {
		return
	}
	if _, follows := n.PreviousSibling().(*ast.LinkReferenceDefinition); follows && !n.HasBlankPreviousLines() {
		r.gap = min(r.gap, lineGap)
	}
	r.write(strings.TrimSpace(string(n.Lines().Value(r.Source))))
}
