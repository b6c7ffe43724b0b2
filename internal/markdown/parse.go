package markdown

import (
	"bytes"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Goldmark takes quadratic time or memory on some input, so the parsers that
// can be driven there are rationed. Syntax that they decline stays as text.
const (
	// maxDepth bounds the nesting of blocks. A list level counts two.
	maxDepth = 16
	// workBudget is about how many bytes the parsers may scan again in one
	// document. A megabyte of ordinary Markdown takes a fraction of it.
	workBudget = 1 << 26
	// cellWork is the share of the budget that one table cell takes.
	cellWork = 256
)

// markdownParser has no HTML parsers, which leaves tags as ordinary text.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(InOrder(
			parser.NewSetextHeadingParser(),
			parser.NewThematicBreakParser(),
			shallow{parser.NewListParser()},
			parser.NewListItemParser(),
			parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(),
			parser.NewFencedCodeBlockParser(),
			shallow{parser.NewBlockquoteParser()},
			parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(InOrder(
			CheckBoxParser(),
			rationed{parser.NewCodeSpanParser()},
			rationed{parser.NewLinkParser()},
			rationed{parser.NewAutoLinkParser()},
			rationed{EmphasisParser{}},
			breakTagParser{},
			PathParser{},
		)...),
		parser.WithParagraphTransformers(InOrder(definitionFinder{}, tableFinder{})...),
	)
})

// A Document is parsed Markdown, and the parsers' context while they work on it.
type Document struct {
	parser.Context
	Source []byte
	Root   ast.Node
	work   int64
	cited  map[string]parser.Reference // the definitions that links use, by label
}

// Parse reads what a person or a model wrote, in time and memory that grow with its length.
func Parse(source []byte) *Document {
	d := &Document{Context: parser.NewContext(), Source: source, cited: map[string]parser.Reference{}}
	d.Root = markdownParser().Parse(text.NewReader(source), parser.WithContext(d))
	return d
}

// Reference notes the definitions that the link parser finds.
func (d *Document) Reference(label string) (parser.Reference, bool) {
	ref, ok := d.Context.Reference(label)
	if ok {
		d.cited[label] = ref
	}
	return ref, ok
}

// Cites reports whether a link leads to the target of def.
func (d *Document) Cites(def *ast.LinkReferenceDefinition) bool {
	ref, ok := d.cited[util.ToLinkReference(def.Label)]
	return ok && bytes.Equal(ref.Destination(), def.Destination)
}

// afford takes count times each from the work budget, if that much is left.
func afford(pc parser.Context, count, each int) bool {
	d, work := pc.(*Document), int64(count)*int64(each)
	if d.work+work > workBudget {
		return false
	}
	d.work += work
	return true
}

// shallow opens no container below maxDepth.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// rationed charges each call for its worst case, a scan of the whole block.
type rationed struct{ parser.InlineParser }

func (r rationed) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	lines := parent.Lines()
	if !afford(pc, 1, lines.At(lines.Len()-1).Stop-lines.At(0).Start) {
		return nil
	}
	return r.InlineParser.Parse(parent, block, pc)
}

func (r rationed) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := r.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// definitionFinder rations the search for link definitions, each of which
// costs a copy of the paragraph's list of lines.
type definitionFinder struct{}

func (definitionFinder) Transform(p *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines := p.Lines()
	if lines.Len() == 0 {
		return
	}
	first := lines.At(0)
	if bytes.Contains(first.Value(reader.Source()), []byte("]:")) && afford(pc, lines.Len(), lines.Len()) {
		parser.LinkReferenceParagraphTransformer.Transform(p, reader, pc)
	}
}

// tableFinder rations tables, whose short rows goldmark fills with empty cells,
// and gives the cells that it drops from a long row to the row's last cell.
type tableFinder struct{}

func (tableFinder) Transform(p *ast.Paragraph, reader text.Reader, pc parser.Context) {
	source, lines := reader.Source(), p.Lines().Sliced(0, p.Lines().Len())
	pipes := 0
	for _, line := range lines {
		pipes = max(pipes, bytes.Count(source[line.Start:line.Stop], []byte("|")))
	}
	if pipes == 0 || !afford(pc, len(lines), pipes*cellWork) {
		return
	}
	parent := p.Parent()
	next := p.NextSibling()
	extension.NewTableParagraphTransformer().Transform(p, reader, pc)
	if p.Lines().Len() == len(lines) {
		return
	}
	table := parent.LastChild()
	if next != nil {
		table = next.PreviousSibling()
	}
	for row := table.LastChild(); row != table.FirstChild(); row = row.PreviousSibling() {
		line := lines[len(lines)-1]
		lines = lines[:len(lines)-1]
		if last := row.LastChild().Lines(); last.Len() > 0 {
			cell := last.At(0)
			cell.Stop += len(bytes.TrimRight(source[min(cell.Stop, line.Stop):line.Stop], "| \t\n"))
			last.Set(0, cell)
		}
	}
}
