package report

import (
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// parse reads GitHub's Markdown. It has no blocks of HTML, so text in tags stays text.
func parse(source []byte) ast.Node {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
			parser.NewBlockquoteParser(), parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			extension.NewTaskCheckBoxParser(), parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(),
			parser.NewRawHTMLParser(), asMeant{parser.NewEmphasisParser()}, asMeant{extension.NewStrikethroughParser()},
			extension.NewLinkifyParser(),
		)...),
		parser.WithParagraphTransformers(inOrder(notFootnotes{}, extension.NewTableParagraphTransformer())...),
		parser.WithASTTransformers(inOrder(extension.NewTableASTTransformer())...),
	).Parse(text.NewReader(source))
}

func inOrder(parts ...any) []util.PrioritizedValue {
	ranked := make([]util.PrioritizedValue, len(parts))
	for rank, part := range parts {
		ranked[rank] = util.Prioritized(part, rank)
	}
	return ranked
}

// asMeant corrects which marks of emphasis may open and close.
type asMeant struct{ parser.InlineParser }

func (p asMeant) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := p.InlineParser.Parse(parent, block, pc)
	if d, ok := node.(*parser.Delimiter); ok {
		rest, _ := block.PeekLine()
		after, size := utf8.DecodeRune(rest)
		switch {
		case d.Char == '~' && d.Length == 1, unicode.IsDigit(before) && unicode.IsDigit(after): // 3~5, 2*3, 138****1234
			d.CanOpen, d.CanClose = false, d.CanClose && d.Length == 2
		case d.Char != '_' && (unicode.Is(unicode.Han, before) || unicode.Is(unicode.Han, after)): // **注意：**正文
			d.CanOpen, d.CanClose = size > 0 && !unicode.IsSpace(after), !unicode.IsSpace(before)
		}
	}
	return node
}

// notFootnotes finds the definitions of links, which vanish from the text. A
// footnote of one word, as most are in Chinese, would pass for one.
type notFootnotes struct{}

func (notFootnotes) Transform(p *ast.Paragraph, reader text.Reader, pc parser.Context) {
	if start := p.Lines().Value(reader.Source()); len(start) < 2 || start[1] != '^' {
		parser.LinkReferenceParagraphTransformer.Transform(p, reader, pc)
	}
}
