package agent

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestOrdinaryFileNamesAreKept(t *testing.T) {
	for _, name := range []string{"季度报表.xlsx", "site.tar.gz", ".gitattributes", "app.properties", "Budget v1.2 final for the board", "Makefile"} {
		if got := fileName(name, map[string]bool{}); got != name {
			t.Errorf("%q became %q", name, got)
		}
	}
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"a", "A", ".", "..", " ", "/", `\`, ":", "*", "\x00", "\n", "\xff", "\u202e", "-2", ".txt", "NUL",
		strings.Repeat("汉", 90), strings.Repeat("😀", 9), strings.Repeat("a", 199), strings.Repeat(". ", 150),
	})
	rapid.Check(t, func(t *rapid.T) {
		taken, seen := map[string]bool{}, map[string]bool{}
		for _, pieces := range rapid.SliceOfN(rapid.SliceOfN(piece, 0, 5), 20, 20).Draw(t, "names") {
			for range 2 {
				name := fileName(strings.Join(pieces, ""), taken)
				switch {
				case !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\:*\u202e") || strings.ContainsFunc(name, unicode.IsControl):
					t.Fatalf("%q is not a plain name", name)
				case len(name) > 255 || !utf8.ValidString(name) || strings.TrimRight(name, ". ") != name:
					t.Fatalf("%q is not a name on every file system", name)
				case seen[strings.ToLower(name)]:
					t.Fatalf("%q was given twice", name)
				}
				seen[strings.ToLower(name)] = true
			}
		}
	})
}
