package markup

import "strings"

// Gaps between blocks, in line breaks.
const (
	lineGap      = 1
	paragraphGap = 2
)

// A builder assembles a Text. Line breaks and styles wait for the text that
// follows them, so empty blocks leave neither blank lines nor empty spans.
type builder struct {
	plain   strings.Builder
	spans   []Span
	started int             // spans from this index on have no text yet
	inside  [Quote + 1]bool // the styles that are open
	gap     int             // line breaks owed before the next text
	indent  string          // follows those line breaks
	hasText bool            // more than white space and ornaments has been written
}

func (b *builder) text() Text {
	if len(b.spans) == 0 {
		return Text{Plain: b.plain.String()}
	}
	return Text{b.plain.String(), b.spans}
}

// separate puts at least gap line breaks before the next text.
func (b *builder) separate(gap int) {
	b.gap = max(b.gap, gap)
}

func (b *builder) write(s string) {
	if s == "" {
		return
	}
	if b.gap > 0 && b.plain.Len() > 0 {
		b.plain.WriteString("\n\n"[:min(b.gap, paragraphGap)])
		b.plain.WriteString(b.indent)
	}
	b.gap = 0
	for ; b.started < len(b.spans); b.started++ {
		b.spans[b.started].Start = b.plain.Len()
	}
	b.plain.WriteString(s)
	b.hasText = b.hasText || strings.TrimSpace(s) != ""
}

// ornament writes what stands for markup, such as a bullet.
func (b *builder) ornament(s string) {
	hadText := b.hasText
	b.write(s)
	b.hasText = hadText
}

// styled lays a span over what content writes, unless that style is already open.
func (b *builder) styled(style Style, detail string, content func()) {
	if b.inside[style] {
		content()
		return
	}
	i := len(b.spans)
	b.spans = append(b.spans, Span{Style: style, Detail: detail})
	b.inside[style] = true
	content()
	b.inside[style] = false
	if b.started <= i {
		b.spans = b.spans[:i]
		return
	}
	b.spans[i].End = b.plain.Len()
}

// apart is styled for a block that platforms draw as a box, which needs lines
// of its own and no indentation.
func (b *builder) apart(style Style, detail string, content func()) {
	indent := b.indent
	b.indent = ""
	b.separate(lineGap)
	b.styled(style, detail, content)
	b.indent = indent
}
