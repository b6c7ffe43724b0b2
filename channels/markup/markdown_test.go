package markup

import (
	"strings"
	"testing"
)

var commonMark = Dialect{Escape: Backslashed}

func TestMarkdownShowsWhatTheTextDid(t *testing.T) {
	for _, source := range []string{
		"**bold, *and* more**, ~~gone~~ and `a ` b`",
		"2 \\* 3 \\* 4, \\_a\\_, \\<b\\>, \\&amp; and \\[x\\](y)",
		"\\# not a heading\n\\> nor a quote\n\\- nor a list",
		"[a (link)](https://example.com/a_\\(b\\)) and https://example.com/a_b_c",
		"before\n\n````go\n```\n\tindented\n````\n\nafter",
		"> quoted\n> **twice**\n\nafter",
		"look\\![a link](https://example.com)",
		"``a`b`` and **漢字**",
	} {
		want := Render(source)
		written := want.Markdown(commonMark)
		got := Render(written)
		if got.Plain != want.Plain || len(got.Spans) != len(want.Spans) {
			t.Errorf("%q was written as %q, which shows\n%+v, want\n%+v", source, written, got, want)
		}
	}
}

func TestSplitAllowsForWhatThePlatformCounts(t *testing.T) {
	text := Text{Plain: strings.Repeat("*_ ", 1000)}
	limits := Limits{Length: 500, Takes: func(part Text) bool { return len(part.Markdown(commonMark)) <= 500 }}
	kept := 0
	for _, part := range Split(text, limits) {
		if kept += strings.Count(part.Plain, "*"); !part.Fits(limits) || len(part.Markdown(commonMark)) > 500 {
			t.Errorf("a part is written in %d bytes", len(part.Markdown(commonMark)))
		}
	}
	if kept != 1000 {
		t.Errorf("%d of 1000 are left", kept)
	}
}
