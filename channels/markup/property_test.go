package markup

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/internal/text"
)

// TestMain fixes the seed of the properties. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var fragments = []string{
	" ", "  ", "    ", "\t", "\n", "\n", "\n\n", "\r", "\u00a0", "\u3000", "\x00", "\xff", "\u202e",
	"*", "**", "_", "~~", "`", "```", "```go\n", "~~~", "# ", "> ", "- ", "1. ", "- [x] ", "---", "===", "+",
	"[", "]", "](", ")", "![", "](https://e.com)", "](tg://x)", "[a]", "[a]: ", "<", ">", "<br>", "<http://e.com>",
	"|", " | ", "\n-|-\n", "a|b\n-|-\n", `\`, `C:\a`, "&", "&amp;", "&#10;", ":", ". ", "。", "”",
	"a", "word", "7", "中文", "😀", "👨‍👩‍👧", "\u0301", "§", "§", "§",
}

func joined(pieces []string) *rapid.Generator[string] {
	piece := rapid.SampledFrom(pieces)
	// Rapid keeps slices close to their least length.
	return rapid.Map(rapid.OneOf(rapid.SliceOf(piece), rapid.SliceOfN(piece, 30, 90)), func(s []string) string { return strings.Join(s, "") })
}

var anyText = rapid.OneOf(joined(fragments), rapid.String())

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// checkText checks what Text and Span promise.
func checkText(t fataler, got Text) {
	t.Helper()
	if !utf8.ValidString(got.Plain) || strings.Contains(got.Plain, "\x00") {
		t.Fatalf("bad characters in %q", got.Plain)
	}
	var outer []Span
	for i, span := range got.Spans {
		if span.Start < 0 || span.Start >= span.End || span.End > len(got.Plain) ||
			!utf8.ValidString(got.Plain[span.Start:span.End]) || i > 0 && span.Start < got.Spans[i-1].Start {
			t.Fatalf("span %d is misplaced in %+v", i, got)
		}
		for len(outer) > 0 && outer[len(outer)-1].End <= span.Start {
			outer = outer[:len(outer)-1]
		}
		for _, o := range outer {
			if span.End > o.End || o.Style == Code || o.Style == Pre || o.Style == span.Style {
				t.Fatalf("span %d may not lie in %+v: %+v", i, o, got)
			}
		}
		scheme, _, _ := strings.Cut(strings.ToLower(span.Detail), ":")
		if span.Style == Link && scheme != "http" && scheme != "https" && scheme != "mailto" {
			t.Fatalf("link to %q", span.Detail)
		}
		outer = append(outer, span)
	}
}

// styledCharacters lists the characters other than white space, each with its styles.
func styledCharacters(texts ...Text) (list []string) {
	for _, t := range texts {
		styles := make([]string, len(t.Plain))
		for _, span := range t.Spans {
			for i := span.Start; i < span.End; i++ {
				styles[i] += string(rune('0'+span.Style)) + span.Detail
			}
		}
		for i, r := range t.Plain {
			if !unicode.IsSpace(r) {
				list = append(list, string(r)+styles[i])
			}
		}
	}
	return list
}

// checkSplit splits whole and checks what Split promises.
func checkSplit(t fataler, whole Text, limits Limits) []Text {
	t.Helper()
	parts := Split(whole, limits)
	for _, part := range parts {
		checkText(t, part)
		if !part.Fits(limits) || len(utf16.Encode([]rune(part.Plain))) > limits.Length {
			t.Fatalf("%+v exceeds %+v", part, limits)
		}
		trimmed := strings.TrimSpace(part.Plain)
		indented := strings.HasSuffix(part.Plain, trimmed) && part.Plain[0] != '\n' && startsInPre(part)
		if trimmed == "" || trimmed != part.Plain && !indented {
			t.Fatalf("blank edge in %q", show(part))
		}
	}
	want := styledCharacters(shed(whole, limits))
	if got := styledCharacters(parts...); !reflect.DeepEqual(got, want) {
		t.Fatalf("parts hold %q, want %q", got, want)
	}
	return parts
}

func startsInPre(t Text) bool {
	for _, span := range t.Spans {
		if span.Style == Pre && span.Start == 0 {
			return true
		}
	}
	return false
}

func checkRender(t fataler, markdown string) Text {
	t.Helper()
	got := Render(markdown)
	checkText(t, got)
	if (strings.TrimSpace(got.Plain) == "") != (strings.TrimSpace(markdown) == "") {
		t.Fatalf("Render(%q) = %q", markdown, got.Plain)
	}
	return got
}

func TestPartsAreValidAndWithinLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkSplit(t, checkRender(t, anyText.Draw(t, "markdown")), Limits{
			Length:      rapid.IntRange(2, 80).Draw(t, "length"),
			Spans:       rapid.IntRange(0, 5).Draw(t, "spans"),
			DetailBytes: rapid.IntRange(0, 30).Draw(t, "details"),
		})
	})
}

func TestPartsHoldEveryCharacterOnceWithItsStyles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := Render(anyText.Draw(t, "markdown"))
		parts := Split(whole, Limits{Length: rapid.IntRange(2, 80).Draw(t, "length"), Spans: int(Quote)})
		if got, want := styledCharacters(parts...), styledCharacters(whole); !reflect.DeepEqual(got, want) {
			t.Fatalf("parts hold %q, want %q", got, want)
		}
	})
}

func TestRenderLosesNoWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := strings.Split(joined(fragments).Draw(t, "markdown"), "§")
		for i := range pieces {
			pieces[i] += fmt.Sprintf("词%d词", i)
		}
		markdown := strings.Join(pieces, "")
		got := show(Render(markdown))
		for i := range pieces {
			if !strings.Contains(got, fmt.Sprintf("词%d词", i)) {
				t.Fatalf("word %d of %q is not in %q", i, markdown, got)
			}
		}
	})
}

func TestProseReadsTheSameUnparsed(t *testing.T) {
	prose := joined([]string{"a", "中", "1", ".", ")", " ", "\n", "\n", "-", "=", "#", ":", "!", "]", "\u3000"})
	rapid.Check(t, func(t *rapid.T) {
		// The entity forces a parse.
		s := "a" + prose.Draw(t, "prose") + "a"
		if got, want := show(Render(s)), show(Render("&#97;"+s[1:])); got != want {
			t.Fatalf("got %q, parsed %q", got, want)
		}
	})
}

func checkQuoting(t fataler, s string) {
	t.Helper()
	line := normalize(text.Visible(strings.Join(strings.Fields(s), " ")))
	if got := Render(text.Literal(s)); got.Plain != line || got.Spans != nil {
		t.Fatalf("Literal(%q) shows as %q", s, show(got))
	}
	code := normalize(text.Visible(s))
	want := Text{code, []Span{{Style: Pre, End: len(code)}}}
	if got := Render(text.CodeBlock(s)); strings.TrimSpace(code) != "" && !reflect.DeepEqual(got, want) {
		t.Fatalf("CodeBlock(%q) shows as %q", s, show(got))
	}
}

func TestQuotedTextShowsAsItIs(t *testing.T) {
	for _, s := range []string{"•", rule, strings.Repeat(`\`, 99) + "a.b", strings.Repeat("[*`\\a", 20_000)} {
		checkQuoting(t, s)
	}
	rapid.Check(t, func(t *rapid.T) { checkQuoting(t, anyText.Draw(t, "s")) })
}

func FuzzRenderAndSplit(f *testing.F) {
	for _, tc := range examples {
		f.Add(tc.markdown, uint8(10))
	}
	f.Fuzz(func(t *testing.T, markdown string, n uint8) {
		checkSplit(t, checkRender(t, markdown), Limits{Length: 2 + int(n), Spans: int(n % 5), DetailBytes: int(n % 31)})
		checkQuoting(t, markdown)
	})
}
