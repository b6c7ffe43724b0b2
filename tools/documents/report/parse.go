package report

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/clawgate/clawgate/internal/markdown"
)

// parse reads GitHub's Markdown. It has no blocks of HTML, so text in tags stays text.
func parse(source []byte) ast.Node {
	return parser.NewParser(
		parser.WithBlockParsers(markdown.InOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
			parser.NewBlockquoteParser(), parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(markdown.InOrder(
			markdown.CheckBoxParser(), parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(),
			parser.NewRawHTMLParser(), markdown.EmphasisParser{}, markdown.PathParser{}, extension.NewLinkifyParser(),
		)...),
		parser.WithParagraphTransformers(markdown.InOrder(notFootnotes{}, extension.NewTableParagraphTransformer())...),
		parser.WithASTTransformers(markdown.InOrder(extension.NewTableASTTransformer())...),
	).Parse(text.NewReader(source))
}

// notFootnotes finds the definitions of links, which vanish from the text. A
// footnote of one word, as most are in Chinese, would pass for one.
type notFootnotes struct{}

func (notFootnotes) Transform(p *ast.Paragraph, reader text.Reader, pc parser.Context) {
	if start := p.Lines().Value(reader.Source()); len(start) < 2 || start[1] != '^' {
		parser.LinkReferenceParagraphTransformer.Transform(p, reader, pc)
	}
}
