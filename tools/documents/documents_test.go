package documents

import (
	"archive/zip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

type args = tooltest.Args

var check = tooltest.Check

// sharedCache spares all tests but the first the compilation of PDFium.
var sharedCache string

func TestMain(m *testing.M) {
	self.Play(Role)
	var err error
	if sharedCache, err = os.MkdirTemp("", "documents"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(sharedCache)
	tooltest.Main(m)
}

// A bench has the document tools, and a copy of testdata as its workspace.
type bench struct {
	*tooltest.Bench
	*workshop
	t testing.TB
}

func newBench(t testing.TB) bench {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	w := newWorkshop(sharedCache)
	b := bench{tooltest.New(t, w.tools()...), w, t}
	check(t, os.CopyFS(b.Workspace, os.DirFS("testdata")))
	return b
}

// needs skips the test unless some programs are installed.
func (b bench) needs(programs ...string) (paths []string) {
	b.t.Helper()
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err != nil {
			b.t.Skipf("%s is not installed", program)
		}
		paths = append(paths, path)
	}
	return paths
}

// only hides all converters but the named ones.
func (b bench) only(programs ...string) {
	b.t.Helper()
	b.programs = b.t.TempDir()
	for i, path := range b.needs(programs...) {
		check(b.t, os.Symlink(path, filepath.Join(b.programs, programs[i])))
	}
}

func (b bench) content(name string) string {
	b.t.Helper()
	content, err := os.ReadFile(b.Path(name))
	check(b.t, err)
	return string(content)
}

// has checks that text holds each of some parts.
func (b bench) has(text string, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Errorf("%q is not in %.2000q", part, text)
		}
	}
}

// shows checks the text of a document's only page.
func (b bench) shows(tool string, with args, want string) {
	b.t.Helper()
	if _, got, _ := strings.Cut(b.Text(tool, with), "[Page 1]\n"); got != want {
		b.t.Errorf("%s %.200v:\ngot  %.2000q\nwant %.2000q", tool, with, got, want)
	}
}

// cells checks a sheet's rows, without the line of column letters. In want, | stands for a tab.
func (b bench) cells(with args, want ...string) {
	b.t.Helper()
	_, grid, _ := strings.Cut(b.Text("read_excel", with), "\nrow\t")
	_, got, _ := strings.Cut(strings.ReplaceAll(grid, "\t", "|"), "\n")
	if got != strings.Join(want, "\n") {
		b.t.Errorf("%v:\ngot  %.2000q\nwant %.2000q", with, got, strings.Join(want, "\n"))
	}
}

// repack writes a copy of an archive in which some parts are replaced or added.
func (b bench) repack(from, to string, parts map[string]string) {
	b.t.Helper()
	source, err := zip.OpenReader(b.Path(from))
	check(b.t, err)
	defer source.Close()
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for _, f := range source.File {
		if _, replaced := parts[f.Name]; !replaced {
			check(b.t, archive.Copy(f))
		}
	}
	for name, content := range parts {
		w, err := archive.Create(name)
		check(b.t, err)
		_, err = w.Write([]byte(content))
		check(b.t, err)
	}
	check(b.t, archive.Close())
	b.Write(to, packed.String())
}
