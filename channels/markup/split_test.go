package markup

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var telegram = Limits{Length: 4096, Spans: 100, DetailBytes: 8000}

func TestSplit(t *testing.T) {
	for _, tc := range []struct {
		name, markdown string
		limits         Limits
		want           []string
	}{
		{"blank", " ", telegram, nil},
		{"no limits", "a **b**", Limits{}, []string{"a ‹b|b›"}},
		{"exact fit", "abc def ghi", Limits{Length: 7}, []string{"abc def", "ghi"}},
		{"paragraph first", "aaaa bbbb cc\n\ndd\nee. ff gg hh", Limits{Length: 22}, []string{"aaaa bbbb cc", "dd\nee. ff gg hh"}},
		{"then line", "aaaa bbbb cc\ndd. ee ff gg hh", Limits{Length: 20}, []string{"aaaa bbbb cc", "dd. ee ff gg hh"}},
		{"then sentence", "aaaa bbbb cc. dd ee ff gg hh", Limits{Length: 20}, []string{"aaaa bbbb cc.", "dd ee ff gg hh"}},
		{"Chinese sentence", "他说：“今天很好。”我们出去走走吧", Limits{Length: 13}, []string{"他说：“今天很好。”", "我们出去走走吧"}},
		{"no tiny head", "a\n\nbbbb cccc dddd eeee", Limits{Length: 16}, []string{"a\n\nbbbb cccc", "dddd eeee"}},
		{"no tiny tail", "aaaa bbbb cccc dddd eeee f", Limits{Length: 24}, []string{"aaaa bbbb cccc dddd", "eeee f"}},
		{"spans reopen", "> **aaa [bbb ccc](http://e)**", Limits{Length: 4},
			[]string{"‹q|‹b|aaa››", "‹q|‹b|‹a http://e|bbb›››", "‹q|‹b|‹a http://e|ccc›››"}},
		{"link kept whole", "aaaa bbbb [cc dd](http://e)", Limits{Length: 13}, []string{"aaaa bbbb", "‹a http://e|cc dd›"}},
		{"blank edges of code", "```\n\n  a\n\n```", telegram, []string{"‹pre|  a›"}},
		{"span count", "*a* *b* *c*", Limits{Spans: 2}, []string{"‹i|a› ‹i|b›", "‹i|c›"}},
		{"detail bytes", "[a](http://e) [b](http://f)", Limits{DetailBytes: 10}, []string{"‹a http://e|a›", "‹a http://f|b›"}},
		{"URL over the limit", "**[a](http://e/long)** *b*", Limits{DetailBytes: 10}, []string{"‹b|a (http://e/long)› ‹i|b›"}},
		{"language over the limit", "```python\na\n```", Limits{DetailBytes: 2}, []string{"‹pre|a›"}},
		{"character over the limit", "😀😀", Limits{Length: 1}, []string{"😀", "😀"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got []string
			for _, part := range Split(Render(tc.markdown), tc.limits) {
				got = append(got, show(part))
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got  %q\nwant %q", got, tc.want)
			}
		})
	}
}

func TestFits(t *testing.T) {
	text := Render("*中*[😀](http://e)")
	for n, want := range map[[3]int]bool{
		{}: true, {3, 2, 8}: true, {2, 2, 8}: false, {3, 1, 8}: false, {3, 2, 7}: false,
	} {
		limits := Limits{Length: n[0], Spans: n[1], DetailBytes: n[2]}
		if got := text.Fits(limits); got != want {
			t.Errorf("Fits(%+v) = %v", limits, got)
		}
	}
}

func TestC09CodeBlockReopensWithItsLanguage(t *testing.T) {
	code := "def main():"
	for i := range 250 {
		code += fmt.Sprintf("\n    total += step(%d)", i)
	}
	text := Render(strings.Repeat("Some words. ", 150) + "\n\n```python\n" + code + "\n```\n\n" + strings.Repeat("More words. ", 120))
	var pieces []string
	for _, part := range checkSplit(t, text, telegram) {
		for _, span := range part.Spans {
			if span.Style == Pre && span.Detail == "python" {
				pieces = append(pieces, part.Plain[span.Start:span.End])
			}
		}
	}
	if len(pieces) < 2 || strings.Join(pieces, "\n") != code {
		t.Errorf("the code came out as %q", pieces)
	}
}

func TestC10EveryPrefixOfAStreamFits(t *testing.T) {
	markdown := reply(6000)
	for end := 1; end < len(markdown); end += 13 {
		checkSplit(t, Render(markdown[:end]), telegram)
	}
	if parts := checkSplit(t, Render(markdown), telegram); len(parts) != 2 {
		t.Errorf("got %d parts, want 2", len(parts))
	}
}

func TestC41CutsFallBetweenCharacters(t *testing.T) {
	for _, character := range []string{"中", "😀", "👨‍👩‍👧‍👦", "🇯🇵", "👍🏽", "e\u0301", "1\uFE0F\u20E3"} {
		for length := 11; length < 40; length++ {
			for _, part := range checkSplit(t, Text{Plain: strings.Repeat(character, 50)}, Limits{Length: length}) {
				if strings.ReplaceAll(part.Plain, character, "") != "" {
					t.Fatalf("length %d cut %q into %q", length, character, part.Plain)
				}
			}
		}
	}
}
