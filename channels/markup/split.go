package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Units returns the length of s in UTF-16 code units, in which platforms set their limits.
func Units(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Fits reports whether t is within limits.
func (t Text) Fits(limits Limits) bool {
	var used Limits
	for _, span := range t.Spans {
		used = used.with(span)
	}
	// No character has more code units than bytes.
	if limits.Length > 0 && len(t.Plain) > limits.Length {
		for _, r := range t.Plain {
			if used.Length += utf16.RuneLen(r); used.Length > limits.Length {
				break
			}
		}
	}
	return limits.allow(used) && !limits.refuse(t)
}

func (l Limits) refuse(t Text) bool { return l.Takes != nil && !l.Takes(t) }

// allow reports whether the amounts in used are within l.
func (l Limits) allow(used Limits) bool {
	within := func(n, limit int) bool { return limit <= 0 || n <= limit }
	return within(used.Length, l.Length) && within(used.Spans, l.Spans) && within(used.DetailBytes, l.DetailBytes)
}

// with returns the amounts in l with span counted in.
func (l Limits) with(span Span) Limits {
	l.Spans++
	l.DetailBytes += len(span.Detail)
	return l
}

// Split divides t into parts that each fit limits, cutting where a reader would.
// The same arguments always give the same parts, and blank text gives none.
//
// A span across a cut goes on in the next part. White space at a part's edges is
// dropped, except the indentation of a line of Pre, which its span protects from
// trimming. A link that no part could hold becomes text, with its URL after it.
// A part holds at least one character, even if Length is 1 and it takes two units.
func Split(t Text, limits Limits) []Text {
	for {
		parts := split(t, limits)
		if limits.Length <= 1 || !slices.ContainsFunc(parts, limits.refuse) {
			return parts
		}
		limits.Length = max(1, min(limits.Length, len(t.Plain))*7/8)
	}
}

func split(t Text, limits Limits) []Text {
	if !t.Fits(Limits{Spans: limits.Spans, DetailBytes: limits.DetailBytes}) {
		t = shed(t, limits)
	}
	s := splitter{plain: strings.TrimRightFunc(t.Plain, unicode.IsSpace), ahead: t.Spans, limits: limits}
	var parts []Text
	for cut := 0; cut < len(s.plain); {
		start, first := s.begin(cut)
		cut = s.reach(start, first)
		if cut < len(s.plain) {
			cut = s.keepWhole(first, first+breakPoint(s.plain[first:], cut-first))
		}
		parts = append(parts, s.part(start, cut))
	}
	return parts
}

// A splitter moves through a text once, from part to part.
type splitter struct {
	plain  string
	limits Limits
	open   []Span // the spans over the current part's first visible character
	ahead  []Span // the spans that start after it
}

// begin moves to the part after cut. It returns where that starts and where its
// first visible character is.
func (s *splitter) begin(cut int) (start, first int) {
	first = len(s.plain) - len(strings.TrimLeftFunc(s.plain[cut:], unicode.IsSpace))
	s.open = slices.DeleteFunc(s.open, func(span Span) bool { return span.End <= first })
	for ; len(s.ahead) > 0 && s.ahead[0].Start <= first; s.ahead = s.ahead[1:] {
		if s.ahead[0].End > first {
			s.open = append(s.open, s.ahead[0])
		}
	}
	if len(s.open) == 0 || s.open[len(s.open)-1].Style != Pre {
		return first, first
	}
	code := s.open[len(s.open)-1].Start
	from := max(cut, code)
	line := from + strings.LastIndexByte(s.plain[from:first], '\n') + 1
	const widestCharacter = 2
	if (line == code || s.plain[line-1] == '\n') && s.limits.allow(Limits{Length: first - line + widestCharacter}) {
		return line, first
	}
	return first, first
}

// reach returns the furthest end that the limits allow the current part.
func (s *splitter) reach(start, first int) int {
	var used Limits
	for _, span := range s.open {
		used = used.with(span)
	}
	ahead := s.ahead
	for i, r := range s.plain[start:] {
		for ; len(ahead) > 0 && ahead[0].Start <= start+i; ahead = ahead[1:] {
			used = used.with(ahead[0])
		}
		if used.Length += utf16.RuneLen(r); !s.limits.allow(used) && start+i > first {
			return start + i
		}
	}
	return len(s.plain)
}

// keepWhole moves cut back to before the code or link that it falls in, unless
// that would halve the part.
func (s *splitter) keepWhole(first, cut int) int {
	for _, span := range s.ahead {
		if span.Start >= cut {
			break
		}
		whole := span.Style == Pre || span.Style == Code || span.Style == Link
		if whole && span.End > cut && span.Start > (first+cut)/2 {
			return span.Start
		}
	}
	return cut
}

func (s *splitter) part(start, cut int) Text {
	part := Text{Plain: strings.TrimRightFunc(s.plain[start:cut], unicode.IsSpace)}
	end := start + len(part.Plain)
	for _, spans := range [][]Span{s.open, s.ahead} {
		for _, span := range spans {
			if span.Start >= end {
				break
			}
			span.Start, span.End = max(span.Start, start)-start, min(span.End, end)-start
			part.Spans = append(part.Spans, span)
		}
	}
	return part
}

// shed returns t without the spans that, with those around them, exceed limits
// wherever the cuts fall. Pre gives up its language first.
func shed(t Text, limits Limits) Text {
	var b builder
	at, ahead := 0, t.Spans
	var copyTo func(end int, used Limits)
	copyTo = func(end int, used Limits) {
		for len(ahead) > 0 && ahead[0].Start < end {
			span := ahead[0]
			b.write(t.Plain[at:span.Start])
			at, ahead = span.Start, ahead[1:]
			if span.Style == Pre && !limits.allow(used.with(span)) {
				span.Detail = ""
			}
			if limits.allow(used.with(span)) {
				b.styled(span.Style, span.Detail, func() { copyTo(span.End, used.with(span)) })
				continue
			}
			copyTo(span.End, used)
			if span.Style == Link && t.Plain[span.Start:span.End] != span.Detail {
				b.write(" (" + span.Detail + ")")
			}
		}
		b.write(t.Plain[at:end])
		at = end
	}
	copyTo(len(t.Plain), Limits{})
	return b.text()
}
