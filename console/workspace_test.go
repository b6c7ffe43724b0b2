//go:build unix

package console_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/gateway"
)

// plant writes files, given as names and contents, into the default agent's root, and returns that.
func plant(t testing.TB, g *consoletest.Gateway, files ...string) string {
	t.Helper()
	root := gateway.Workspaces(g.Dir)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(root, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(files[i+1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestEditingAFileInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	const original = "\ufeff\r\n# Notes\r\n</textarea><script>x()</script>\nlast"
	root := plant(t, g, "telegram-1/notes.md", original, "telegram-1/uploads/a.txt", "", "telegram-1/chart.png", string(blankPicture(300, 120)))
	tab := g.Browser("/workspace")
	tab.Click("a >> telegram-1")
	tab.Wait("a >> notes.md")
	tab.Upload("[name=files]", "report 1.csv", []byte("a,b\n"))
	tab.Wait("a >> report 1.csv")
	tab.Shot("folder")
	tab.Click("a >> notes.md")
	tab.Wait("textarea")
	tab.Eval(`(() => { const t = document.querySelector("textarea"); t.focus(); t.setSelectionRange(99, 99); })()`)
	for _, line := range []string{"one", "two"} {
		version := tab.Eval(`document.querySelector("#version").value`)
		tab.Eval(`document.querySelector("textarea").focus()`)
		tab.Press(kb.Enter + line)
		tab.Click("button >> Save")
		tab.Until(fmt.Sprintf(`document.querySelector("#version").value !== %q`, version))
	}
	tab.Shot("file")
	if got := textIn(t, root, "telegram-1/notes.md"); got != original+"\r\none\r\ntwo" {
		t.Errorf("saved %q", got)
	}
	tab.Click(".trail a >> telegram-1")
	tab.Click("a >> chart.png")
	tab.Until(`document.querySelector(".picture img")?.naturalWidth === 300`)
}

func TestTheBrowserStaysInTheRootAndFollowsNoLink(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	root := plant(t, g, "a/file", "mine", "b/private", "theirs")
	if err := errors.Join(os.Symlink(g.Dir, filepath.Join(root, "a/out")), os.Symlink("../b", filepath.Join(root, "a/across")),
		os.Symlink("../b/private", filepath.Join(root, "a/link")), syscall.Mkfifo(filepath.Join(root, "a/pipe"), 0o600)); err != nil {
		t.Fatal(err)
	}
	settings := textIn(t, g.Dir, "config.json")
	refused := func(r consoletest.Response) {
		t.Helper()
		if r.Status/100 != 4 {
			t.Errorf("got %d: %.300s", r.Status, r.Body)
		}
	}
	for _, path := range []string{"%2e%2e/%2e%2e/config.json", "..%2f..%2fconfig.json", url.PathEscape(g.Dir + "/config.json"), "a/out/config.json", "a/across/private", "a/link", "a/pipe", "a/pipe/x", "a%00b", "a/file/x", strings.Repeat("n", 300)} {
		refused(g.Get("/workspace/main/raw/" + path))
		refused(g.Post("/workspace/main/save/"+path, "text", "overwritten", "confirmed", "yes"))
		refused(g.Post("/workspace/main/create/"+path, "name", "new"))
		refused(sendFile(g, "/workspace/main/upload/"+path, "files", "new", nil))
	}
	for _, name := range []string{"../x", "/x", "a/out/x", "a/across/x", "a/link", "a/file/x", "x\ny", "."} {
		refused(g.Post("/workspace/main/create/", "name", name))
		refused(g.Post("/workspace/main/move/a/file", "name", name))
	}
	for _, name := range []string{"link", "pipe", "..", "."} {
		refused(sendFile(g, "/workspace/main/upload/a", "files", name, []byte("overwritten"), "confirmed", "yes"))
	}
	refused(g.Get("/workspace/%2e%2e/view/"))
	refused(g.Post("/workspace/main/delete/", "confirmed", "yes"))
	refused(g.Post("/workspace/main/delete/a/across/private", "confirmed", "yes"))
	g.Want(g.Get("/workspace/main/view/a/link"), 200, "does not follow", "../b/private")
	g.Want(g.Get("/workspace/main/view/a/pipe"), 200, "A pipe")
	g.Want(g.Post("/workspace/main/delete/a"), 409, "everything in it")
	g.Want(g.Post("/workspace/main/delete/a", "confirmed", "yes"), 204)
	if textIn(t, root, "b/private") != "theirs" || textIn(t, g.Dir, "config.json") != settings {
		t.Error("a file beyond a link was changed")
	}
}

func TestFilesAreCreatedMovedAndNeverOverwrittenUnseen(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	const hostile = `<img src=x onerror=x()> 100%?#&.html`
	root, at := plant(t, g, "big.txt", strings.Repeat("x", 2<<20+1), "gbk.txt", "\xc4\xe3\xba\xc3"), url.PathEscape(hostile)
	g.Want(g.Post("/workspace/main/create/", "name", hostile), 204)
	if list := g.Want(g.Get("/workspace/main/view/"), 200, "&lt;img"); strings.Contains(list.Body, "<img src=x") {
		t.Error("a name became markup")
	}
	version := versionIn(g.Get("/workspace/main/view/" + at))
	plant(t, g, hostile, "the agent's")
	g.Want(g.Post("/workspace/main/save/"+at, "text", "<script>x()</script>", "version", version), 409, "changed since")
	g.Want(g.Post("/workspace/main/save/"+at, "version", version, "confirmed", "yes"), 400)
	g.Want(g.Post("/workspace/main/save/"+at, "text", strings.Repeat("x", 2<<20+1), "confirmed", "yes"), 413)
	if got := textIn(t, root, hostile); got != "the agent's" {
		t.Fatalf("the file holds %.40q", got)
	}
	g.Want(g.Post("/workspace/main/save/"+at, "text", "<script>x()</script>", "version", version, "confirmed", "yes"), 200)
	if h := g.Want(g.Get("/workspace/main/raw/"+at), 200, "<script>").Header; h.Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(h.Get("Content-Disposition"), "attachment") {
		t.Errorf("served with %v", h)
	}
	g.Want(g.Get("/workspace/main/view/big.txt"), 200, "No preview")
	g.Want(g.Get("/workspace/main/view/gbk.txt"), 200, "No preview")

	g.Want(g.Post("/workspace/main/move/"+at, "name", "gbk.txt"), 422, "taken")
	g.Want(g.Post("/workspace/main/move/"+at, "name", "new/folder/page.html"), 204)
	g.Want(g.Post("/workspace/main/move/new", "name", "new/folder/deeper"), 422, "into itself")
	g.Want(sendFile(g, "/workspace/main/upload/new/folder", "files", "page.html", []byte("sent")), 409, "page.html")
	g.Want(sendFile(g, "/workspace/main/upload/new/folder", "files", "../../page.html", []byte("sent"), "confirmed", "yes"), 204)
	if got := textIn(t, root, "new/folder/page.html"); got != "sent" {
		t.Errorf("the file holds %q", got)
	}

	g.Want(g.Post("/workspace/main/move/new/folder", "name", "top"), 204)
	g.Want(g.Get("/workspace/main/raw/top/page.html"), 200, "sent")
	if runtime.GOOS == "linux" { // where a command can make such a name
		plant(t, g, "\xff\n\\", "odd")
		g.Want(g.Get("/workspace/main/view/"), 200, "delete/%FF%0A%5C")
		g.Want(g.Post("/workspace/main/delete/%FF%0A%5C", "confirmed", "yes"), 204)
	}

	g.Want(g.Post("/agents", "name", "fresh", "description", "Has no files yet"), 204)
	g.Want(g.Get("/workspace/fresh/view/"), 200, "This folder is empty")
	g.Want(g.Post("/workspace/fresh/create/", "name", "notes", "kind", "folder"), 204)
	g.Want(g.Get("/workspace/fresh/view/"), 200, "view/notes")
}

func TestALargeFolderIsPaged(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	for i := range 230 {
		plant(t, g, fmt.Sprintf("%03d.txt", i), "")
	}
	plant(t, g, "z/file", "")
	for query, want := range map[string]int{"": 100, "from=200": 31, "from=999": 0, "from=-1": 100, "q=22": 12} {
		if got := strings.Count(g.Get("/workspace/main/view/?"+query, "X-Console", "1").Body, `"file-row"`); got != want {
			t.Errorf("%q lists %d, want %d", query, got, want)
		}
	}
	g.Want(g.Get("/workspace/main/view/"), 200, "view/z", "098.txt", "from=100")
}

func BenchmarkFolderOf20000Files(b *testing.B) {
	g := consoletest.Start(b)
	for i := range 20000 {
		plant(b, g, fmt.Sprint(i), "")
	}
	for b.Loop() {
		g.Want(g.Get("/workspace/main/view/"), 200)
	}
}
