package markup

import (
	"strings"

	"github.com/clawgate/clawgate/internal/text"
)

// A Dialect is one platform's Markdown, for the platforms that take no spans.
type Dialect struct {
	// Escape makes ordinary text show as it is. It is given at most one line, or a piece of one.
	Escape func(plain string, startsLine bool) string
	// Code, if set, rewrites the content of Code and Pre, for a platform that
	// has no fence longer than three backticks.
	Code func(code string) string
}

var markers = map[Style]string{Bold: "**", Italic: "*", Strike: "~~"}

// linkTarget keeps a URL within the parentheses of its link.
var linkTarget = strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "<", "%3C", ">", "%3E", `\`, "%5C", "\n", "%0A")

// Markdown writes t in a dialect. Nothing in t's text can become markup.
func (t Text) Markdown(d Dialect) string {
	w := markdownWriter{Dialect: d, plain: t.Plain, spans: t.Spans}
	return w.write(0, len(t.Plain))
}

type markdownWriter struct {
	Dialect
	plain string
	spans []Span // those not yet written
}

// write returns the Markdown of plain[from:to].
func (w *markdownWriter) write(from, to int) string {
	var b strings.Builder
	for len(w.spans) > 0 && w.spans[0].Start < to {
		span := w.spans[0]
		w.spans = w.spans[1:]
		w.escape(&b, from, span.Start)
		b.WriteString(w.styled(span))
		from = span.End
	}
	w.escape(&b, from, to)
	return b.String()
}

func (w *markdownWriter) escape(b *strings.Builder, from, to int) {
	for line := range strings.Lines(w.plain[from:to]) {
		b.WriteString(w.Escape(line, w.startsLine(from)))
		from += len(line)
	}
}

func (w *markdownWriter) startsLine(at int) bool { return at == 0 || w.plain[at-1] == '\n' }

func (w *markdownWriter) styled(span Span) string {
	if span.Style == Code || span.Style == Pre {
		return w.code(span)
	}
	inner := w.write(span.Start, span.End)
	switch span.Style {
	case Link:
		target := linkTarget.Replace(span.Detail)
		if w.plain[span.Start:span.End] == span.Detail {
			return target
		}
		return "[" + inner + "](" + target + ")"
	case Quote:
		return w.onItsOwnLines(span, "> "+strings.ReplaceAll(inner, "\n", "\n> "))
	}
	// A marker must touch its text, and does not reach across lines.
	var b strings.Builder
	for line := range strings.Lines(inner) {
		if core := strings.TrimSpace(line); core != "" {
			line = strings.Replace(line, core, markers[span.Style]+core+markers[span.Style], 1)
		}
		b.WriteString(line)
	}
	return b.String()
}

func (w *markdownWriter) code(span Span) string {
	code := w.plain[span.Start:span.End]
	if w.Code != nil {
		code = w.Code(code)
	}
	if span.Style == Pre {
		fence := text.Fence(code, 3)
		return w.onItsOwnLines(span, fence+strings.ReplaceAll(span.Detail, "`", "")+"\n"+code+"\n"+fence)
	}
	fence := text.Fence(code, 1)
	if len(fence) > 1 {
		code = " " + code + " "
	}
	return fence + code + fence
}

func (w *markdownWriter) onItsOwnLines(span Span, block string) string {
	if !w.startsLine(span.Start) {
		block = "\n" + block
	}
	if span.End < len(w.plain) && w.plain[span.End] != '\n' {
		block += "\n"
	}
	return block
}

// Backslashed is the Escape of a dialect in which a backslash quotes punctuation.
// It leaves addresses alone, since platforms link them as they stand.
func Backslashed(plain string, startsLine bool) string {
	var b strings.Builder
	for word := range strings.SplitAfterSeq(plain, " ") {
		if (strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "http://")) && !strings.ContainsAny(word, "`<[*\\") {
			b.WriteString(word)
			startsLine = false
			continue
		}
		for _, r := range word {
			if strings.ContainsRune("\\`*_[]<~|&", r) || startsLine && strings.ContainsRune("#>-+=", r) {
				b.WriteByte('\\')
			}
			startsLine = startsLine && r == ' '
			b.WriteRune(r)
		}
	}
	if rest, found := strings.CutSuffix(b.String(), "!"); found {
		return rest + `\!` // or a link after it would be a picture, which apps fetch unasked
	}
	return b.String()
}
