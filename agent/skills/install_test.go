package skills

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

type packed struct {
	name, content string
	mode          fs.FileMode
}

func zipOf(t *testing.T, files ...packed) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name}
		header.SetMode(f.mode | 0o644)
		w, err := archive.CreateHeader(header)
		must(t, err)
		fmt.Fprint(w, f.content)
	}
	must(t, archive.Close())
	return b.Bytes()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s Shelf) unzip(archive []byte, pick Pick) error {
	_, err := s.InstallZIP(bytes.NewReader(archive), int64(len(archive)), pick)
	return err
}

// tree lists all that is below a folder.
func tree(dir string) string {
	var names []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		names = append(names, name)
		return nil
	})
	return strings.Join(names[1:], " ")
}

func TestArchiveIsInstalledWhole(t *testing.T) {
	for _, top := range []string{"", "./", "tea-1.0/", `tea\`} {
		shelf := Shelf(t.TempDir())
		must(t, shelf.unzip(zipOf(t, packed{name: top + "SKILL.md", content: plain}, packed{top + "a/b/run", "#!/bin/sh", 0o111},
			packed{name: top + "empty"}, packed{name: "__MACOSX/tea/._SKILL.md"}), Pick{}))
		if got := tree(string(shelf)); got != "tea tea/SKILL.md tea/a tea/a/b tea/a/b/run tea/empty" {
			t.Errorf("under %q: got %s", top, got)
		}
		if info, err := os.Stat(filepath.Join(string(shelf), "tea/a/b/run")); err != nil || info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
			t.Errorf("the script cannot be run: %v", err)
		}
	}
}

func TestBadArchiveNamesItsCauseAndChangesNothing(t *testing.T) {
	skill := packed{name: "SKILL.md", content: plain}
	many := []packed{skill}
	for i := range maxFiles {
		many = append(many, packed{name: fmt.Sprint(i)})
	}
	for _, bad := range []struct {
		archive []byte
		want    string
	}{
		{zipOf(t, skill, packed{name: "../up"}), `"../up" leads out`},
		{zipOf(t, skill, packed{name: `a\..\..\up`}), "leads out"},
		{zipOf(t, skill, packed{name: "/top"}), "leads out"},
		{zipOf(t, skill, packed{name: "C:/top"}), "leads out"},
		{zipOf(t, skill, packed{"link", "..", fs.ModeSymlink}), `"link" is a link`},
		{zipOf(t, skill, packed{name: "a"}, packed{name: "a"}), "duplicate"},
		{zipOf(t, skill, packed{name: "big", content: strings.Repeat("x", maxBytes)}), "too large"},
		{zipOf(t, many...), "too large"},
		{zipOf(t, packed{name: "README.md"}), "no SKILL.md"},
		{zipOf(t, packed{name: "SKILL.md", content: "---\nname: tea\n---"}), "no description"},
		{zipOf(t, packed{name: "a/SKILL.md", content: plain}, packed{name: "b/SKILL.md"}), "name one: tea, b"},
		{bytes.Replace(zipOf(t, skill, packed{name: "z", content: "sound"}), []byte("sound"), []byte("spoil"), 1), "checksum"},
		{[]byte(plain), "not a ZIP archive"},
	} {
		dir := t.TempDir()
		shelf := Shelf(filepath.Join(dir, "skills"))
		must(t, shelf.unzip(zipOf(t, skill, packed{name: "old"}), Pick{}))
		if err := shelf.unzip(bad.archive, Pick{Replace: true}); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("got %v, want %q", err, bad.want)
		}
		if got := tree(dir); got != "skills skills/tea skills/tea/SKILL.md skills/tea/old" {
			t.Errorf("%q left %s", bad.want, got)
		}
	}
}

func TestCrashDuringAReplacementLeavesTheOldSkill(t *testing.T) {
	l := NewLibrary(t.TempDir(), t.TempDir(), slog.New(slog.DiscardHandler))
	shelf, archive := l.Shelf("main"), zipOf(t, packed{name: "SKILL.md", content: plain})
	must(t, shelf.unzip(archive, Pick{}))
	must(t, os.Rename(filepath.Join(string(shelf), "tea"), filepath.Join(string(shelf), replacedPrefix+"tea")))
	_, err := l.Load("main", "tea")
	must(t, err)
	must(t, shelf.unzip(archive, Pick{Replace: true}))
	if got := tree(string(shelf)); got != "tea tea/SKILL.md" {
		t.Errorf("the next replacement left %s", got)
	}
}

func TestLinkedSkillIsReadableAndOnlyItsLinkIsRemoved(t *testing.T) {
	l := NewLibrary(t.TempDir(), t.TempDir(), slog.New(slog.DiscardHandler))
	target, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.WriteFile(filepath.Join(target, "SKILL.md"), []byte(plain), 0o600))
	must(t, os.MkdirAll(string(l.Shelf("main")), 0o700))
	must(t, os.Symlink(target, filepath.Join(string(l.Shelf("main")), "tea")))
	if folders := l.Folders("main"); !slices.Contains(folders, target) {
		t.Errorf("%s is not among %q", target, folders)
	}
	must(t, l.Remove("main", "tea"))
	if got := tree(target) + tree(string(l.Shelf("main"))); got != "SKILL.md" {
		t.Errorf("left %s", got)
	}
}

func TestSkillIsFetchedFromGitHubAsPeopleNameIt(t *testing.T) {
	mux := http.NewServeMux()
	for ref, marker := range map[string]string{"HEAD": "default", "feature/new": "branch"} {
		archive := zipOf(t, packed{name: "kit-x/"}, packed{"kit-x/docs", "README.md", fs.ModeSymlink}, packed{name: "kit-x/skills/cup/SKILL.md"},
			packed{name: "kit-x/skills/pot/SKILL.md", content: plain}, packed{name: "kit-x/skills/pot/" + marker})
		mux.Handle("GET /acme/kit/archive/"+ref+".zip", http.RedirectHandler("/codeload/"+marker, http.StatusFound))
		mux.HandleFunc("GET /codeload/"+marker, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	}
	mux.HandleFunc("/acme/busy/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
	server := httptest.NewServer(mux)
	defer server.Close()
	for source, want := range map[string]string{
		"acme/kit/skills/pot": "tea/default", "acme/kit@Tea": "tea/default", "acme/kit.git@pot": "tea/default",
		server.URL + "/acme/kit/tree/feature/new/skills/pot/":                 "tea/branch",
		"github.com/acme/kit/blob/feature/new/skills/pot/SKILL.md?plain=1#L2": "tea/branch",
		"acme/kit": "it has 2 skills", "acme/kit@mug": "only: cup, tea", "acme/kit/none": "has no folder", "acme/kit@cup": "SKILL.md is empty",
		"acme/gone": "was not found", "acme/busy": "429", "acme": "is not owner/repo", "acme/kit/../..": "is not owner/repo",
		"https://elsewhere.invalid/acme/kit": "is not owner/repo",
	} {
		shelf := Shelf(t.TempDir())
		_, err := shelf.InstallGitHub(t.Context(), Config{GitHubURL: server.URL}, source, Pick{})
		if left := tree(string(shelf)); !strings.Contains(fmt.Sprint(left, err), want) || err != nil && left != "" {
			t.Errorf("%s: got %q, %v; want %q", source, left, err, want)
		}
	}
}
