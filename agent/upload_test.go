package agent

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/bus"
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

func TestDevicesUploadsAreKeptForAWeek(t *testing.T) {
	turn := &turn{Agent: &Agent{Config: Config{Roots: t.TempDir()}}, Run: &bus.Run{}}
	turn.Task.Requester = "maixcam:door"
	var want []string
	for days := 9; days >= 0; days -= 3 {
		name := time.Now().AddDate(0, 0, -days).Format(folderFormat) + "-1"
		if err := os.MkdirAll(filepath.Join(turn.workspace(), turn.uploads(), name, "inside"), 0o700); err != nil {
			t.Fatal(err)
		}
		if days < 7 {
			want = append(want, name)
		}
	}
	turn.dropOldUploads()
	left, _ := fs.Glob(os.DirFS(filepath.Join(turn.workspace(), turn.uploads())), "*")
	if !slices.Equal(left, want) {
		t.Errorf("%q are left, want %q", left, want)
	}
}
