package text

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

func TestC41CutsFallBetweenCharacters(t *testing.T) {
	for _, tc := range []struct {
		s          string
		n          int
		head, tail string
	}{
		{"", 3, "", ""},
		{"abc", -1, "", ""},
		{"abc", 0, "", ""},
		{"abc", 3, "abc", "abc"},
		{"中文字", 2, "中文", "文字"},
		{"中文字", 4, "中文字", "中文字"},
		{"😀a😀", 1, "😀", "😀"},
		{"\xffa\xfe", 2, "\xffa", "a\xfe"},
	} {
		if head, tail := Head(tc.s, tc.n), Tail(tc.s, tc.n); head != tc.head || tail != tc.tail {
			t.Errorf("%d of %q: head %q and tail %q, want %q and %q", tc.n, tc.s, head, tail, tc.head, tc.tail)
		}
	}
}

func TestHeadAndTailMakeTheWhole(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		head, tail := rapid.String().Draw(t, "head"), rapid.String().Draw(t, "tail")
		if got := Head(head+tail, len([]rune(head))); got != head {
			t.Errorf("Head = %q", got)
		}
		if got := Tail(head+tail, len([]rune(tail))); got != tail {
			t.Errorf("Tail = %q", got)
		}
	})
}

func TestExcerptIsOneShortLine(t *testing.T) {
	for s, want := range map[string]string{
		" \n":          "",
		" a\n\tb  c\n": "a b c",
		"一二三四五":        "一二三四五",
		"一二三四五六":       "一二三四五…",
	} {
		if got := Excerpt(s, 5); got != want {
			t.Errorf("Excerpt(%q) = %q, want %q", s, got, want)
		}
	}
}
