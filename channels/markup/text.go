// Package markup turns a model's Markdown into styled text that any chat
// platform can show, and splits it to fit the platform's limits.
package markup

// Text is what a reader sees, with the styles that lie over it.
type Text struct {
	Plain string
	// Spans are ordered by Start, an outer span before those inside it. They
	// nest but never cross, none is empty, and Code and Pre hold no others.
	Spans []Span
}

// A Span styles Plain[Start:End]. Offsets are bytes and fall on character boundaries.
type Span struct {
	Style      Style
	Start, End int
	// Detail is the URL of a Link, or the language of a Pre.
	Detail string
}

// A Style is one way to show a span.
type Style int

// The styles that chat platforms have in common.
const (
	Bold Style = iota + 1
	Italic
	Strike
	Code
	Pre
	Link
	Quote // never inside another Quote
)

// Limits bound one message. Zero means no limit.
type Limits struct {
	// Length counts UTF-16 code units of Plain, which is never less than any platform's own count.
	Length int
	// Spans counts the spans, and DetailBytes the sum of their Details.
	Spans, DetailBytes int
	// Takes, if set, has the last word on a part, for a platform that counts its
	// markup or its encoding too. It needs a Length, which is lowered until it agrees.
	Takes func(Text) bool
}
