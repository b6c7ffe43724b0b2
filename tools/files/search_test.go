package files_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func TestListedPathsWorkVerbatim(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"a b.txt", "~/x", "资料/季度 报表.csv"} {
		b.Write(name, "text")
	}
	for _, workDir := range []string{b.Workspace, b.Path("资料"), b.Outside} {
		b.WorkDir = workDir
		for _, folder := range []string{".", "~", "资料"} {
			first, _, _ := strings.Cut(b.Text("list_dir", args{"path": b.Path(folder)}), "\n")
			b.Gives("read_file", args{"path": strings.TrimPrefix(first, "file\t4\t")}, "1\ttext")
		}
	}
}

func TestLongListingGoesOnWhereItStopped(t *testing.T) {
	b := newBench(t)
	for i := range 120 {
		b.Write(fmt.Sprintf("%0200d", i), "")
	}
	first := b.Text("list_dir", nil)
	n := strings.Count(first, "file\t")
	if !strings.HasSuffix(first, fmt.Sprintf("[%d more entries follow. Continue with offset=%d.]", 120-n, n)) {
		t.Fatalf("the listing ends %q", first[len(first)-100:])
	}
	if rest := b.Text("list_dir", args{"offset": n}); !strings.HasPrefix(rest, fmt.Sprintf("file\t0\t%0200d\n", n)) {
		t.Errorf("the rest starts %.220q", rest)
	}
}

func TestCdNeedsAFolderAndRecoversFromADeletedOne(t *testing.T) {
	b := newBench(t)
	b.Write("sub/f", "")
	b.Fails("cd", args{"path": "sub/f"}, "not a folder")
	if b.WorkDir = b.Run("cd", args{"path": "sub"}).WorkDir; b.WorkDir != b.Path("sub") {
		t.Fatalf("went to %q", b.WorkDir)
	}
	tooltest.Check(t, os.RemoveAll(b.WorkDir))
	b.Fails("list_dir", nil, b.WorkDir+" does not exist")
	if got := b.Run("cd", args{"path": ".."}); got.WorkDir != b.Workspace {
		t.Errorf("got %+v", got)
	}
}

func TestGlob(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"a.go", "b.md", "src/c.go", "src/deep/d.go", ".git/e.go"} {
		b.Write(name, "")
	}
	for pattern, want := range map[string]string{
		"*.go":             "a.go",
		"./*.{go,md}":      "a.go\nb.md",
		"**/*.go":          "a.go\nsrc/c.go\nsrc/deep/d.go",
		"*/*.go":           "src/c.go",
		"src/deep/../*":    "src/c.go\nsrc/deep/",
		".git/*":           ".git/e.go",
		b.Path("src/*.go"): "src/c.go",
	} {
		b.Gives("glob", args{"pattern": pattern}, filepath.FromSlash(want))
	}
	b.Gives("glob", args{"pattern": "deep/*", "path": "src"}, filepath.FromSlash("src/deep/d.go"))
}

func TestSearchesStopAt100HitsAndSaySo(t *testing.T) {
	b := newBench(t)
	for i := range 101 {
		b.Write(fmt.Sprintf("f%d", i), "word\n")
		if i < 99 {
			continue
		}
		for tool, pattern := range map[string]string{"glob": "f*", "grep": "word"} {
			got := b.Text(tool, args{"pattern": pattern})
			if strings.Count("\n"+got, "\nf") != 100 || strings.Contains(got, "Stopped at 100 hits") != (i == 100) {
				t.Errorf("%s of %d files ends %q", tool, i+1, got[len(got)-80:])
			}
		}
	}
}

func TestGrepOnAwkwardFiles(t *testing.T) {
	b := newBench(t)
	b.Write("binary", "needle\x00")
	b.Write("long", strings.Repeat("中", 100_000)+"needle"+strings.Repeat("😀", 1000))
	b.Write("many", strings.Repeat("hay\n", 100_000)+"needle")
	b.Gives("grep", args{"pattern": "NEEDLE", "ignore_case": true},
		"long:1:…"+strings.Repeat("中", 100)+"needle"+strings.Repeat("😀", 194)+"…\nmany:100001:needle")
	b.Fails("grep", args{"pattern": "needle", "path": "binary"}, "binary file")

	b.Write("more/endless", strings.Repeat("x", 17<<20))
	b.Gives("grep", args{"pattern": "x", "path": "more"}, "[No matches.]\n[Files or folders that could not be searched: 1.]")
}

func TestGrepGivesAwayNoPartOfASecret(t *testing.T) {
	b := newBench(t)
	b.Write("env", "key"+strings.Repeat("=", 290)+tooltest.Secret+"\n")
	b.Gives("grep", args{"pattern": "key="}, "env:1:key"+strings.Repeat("=", 290)+"[secret…")
	b.Gives("grep", args{"pattern": "k-m"}, "[No matches.]")
}

func TestGrepFindsWhatTheRegularExpressionMatches(t *testing.T) {
	b := newBench(t)
	atom := rapid.SampledFrom([]string{"a", "ab", "B", "k", "é", "中", "a?", "b*", "(ab)+", "(a|Kb)", "(ab|)", "(?i:Ab)", "[ab]", ".", "^", "$", "|", "(ab){0,2}"})
	line := rapid.StringOfN(rapid.SampledFrom([]rune("aAbBkK\u212aéÉ中")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 40, 40).Draw(t, "lines")
		b.Write("f", strings.Join(lines, "\n")+"\n")
		for _, atoms := range rapid.SliceOfN(rapid.SliceOfN(atom, 1, 3), 10, 10).Draw(t, "patterns") {
			for flag, ignoreCase := range map[string]bool{"": false, "(?i)": true} {
				pattern, want := strings.Join(atoms, ""), ""
				re := regexp.MustCompile(flag + pattern)
				for i, line := range lines {
					if re.MatchString(line) {
						want += fmt.Sprintf("f:%d:%s\n", i+1, line)
					}
				}
				got := b.Text("grep", args{"pattern": pattern, "ignore_case": ignoreCase})
				if strings.TrimPrefix(got+"\n", "[No matches.]\n") != want {
					t.Fatalf("%s: got\n%s\nwant\n%s", re, got, want)
				}
			}
		}
	})
}

// BenchmarkGrep searches 10,000 files of 4 KB, beside the system's grep.
func BenchmarkGrep(b *testing.B) {
	bench := newBench(b)
	for i := range 10_000 {
		content := strings.Repeat(fmt.Sprintf("\tif err := node%d.Send(ctx, message); err != nil { return err }\n", i), 64)
		if i%1000 == 0 {
			content += "a needle here\n"
		}
		bench.Write(fmt.Sprintf("pkg%d/file%d.go", i/50, i), content)
	}
	for name, pattern := range map[string]string{"word": "needle", "any-case": "NEEDLE", "either": "needle|thimble", "regexp": `\w+ needle`} {
		b.Run(name+"/ours", func(b *testing.B) {
			for b.Loop() {
				if got := bench.Text("grep", args{"pattern": pattern, "ignore_case": name == "any-case"}); strings.Count(got, "needle") != 10 {
					b.Fatal(got)
				}
			}
		})
		b.Run(name+"/system", func(b *testing.B) {
			flags := "-rnIE"
			if name == "any-case" {
				flags += "i"
			}
			for b.Loop() {
				if _, err := exec.Command("grep", flags, pattern, bench.Workspace).Output(); err != nil {
					b.Skip(err)
				}
			}
		})
	}
}
