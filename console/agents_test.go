package console_test

import (
	"archive/zip"
	"bytes"
	"image"
	"image/png"
	"mime/multipart"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/consoletest"
)

// sendFile posts a form with one file, and further fields as names and values.
func sendFile(g *consoletest.Gateway, path, field, name string, content []byte, fields ...string) consoletest.Response {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		_ = form.WriteField(fields[i], fields[i+1]) // to memory
	}
	part, _ := form.CreateFormFile(field, name)
	_, _ = part.Write(content)
	form.Close()
	return g.Send("POST", path, &body, "Content-Type", form.FormDataContentType(), "X-Console", "1")
}

func blankPicture(width, height int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))) // to memory
	return out.Bytes()
}

func skillPackage(name, body string, more ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, file := range append(more, "SKILL.md") {
		w, _ := archive.Create(file) // to memory
		_, _ = w.Write([]byte("---\nname: " + name + "\ndescription: Sums up a week's <b>notes</b> in one page.\n---\n" + body))
	}
	archive.Close()
	return out.Bytes()
}

func textIn(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestAnAgentIsCreatedAndGivenAPictureInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	tab := g.Browser("/agents")
	tab.Click("a >> New agent")
	tab.Type("[name=name]", "Travel Guide")
	tab.Type("[name=description]", "Plans trips, and knows the timetables")
	tab.Click("label >> Only these tools")
	tab.Click("label >> web_search")
	tab.Click("label >> Search its memory")
	tab.Type("[name=available_to]", "pigeon:1")
	tab.Click("button >> Save")
	tab.Wait(".field:has([name=available_to]) .form-error >> pigeon")
	tab.Type("[name=available_to]", "telegram:*")
	tab.Click("button >> Save")
	tab.Click("a.card >> travel-guide")
	tab.Upload("[name=picture]", "photo.png", blankPicture(900, 600))
	tab.Until(`document.querySelector("#portrait img")?.naturalWidth === 256`)
	tab.Shot("agent")
	const chosen = `[...document.querySelectorAll("input:checked")].map((c) => c.name + "=" + c.value).join(" ")`
	if got := tab.Eval(chosen); got != "eager_recall=true tools=some allowed_tools=web_search" {
		t.Errorf("the form has %s", got)
	}
	tab.Click("button >> Save")
	tab.Until(`document.querySelector("a.card img")?.naturalWidth === 256`)
	tab.Shot("agents")
}

func TestAgentsChangeThroughTheRostersChecks(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Want(g.Post("/agents", "name", "../x", "description", "d"), 422, "cannot be a name")
	g.Want(g.Post("/agents", "name", "coder", "description", "d"), 422, "taken")
	g.Want(g.Post("/agents", "name", "导游", "description", "<script>x</script>", "tools", "*", "was.allowed_tools", "*"), 204)
	g.Want(g.Get("/agents"), 200, "导游", "&lt;script&gt;")
	g.Want(g.Post("/agents/导游/edit", "policy", "unrestricted"), 422, `"field":"policy"`)
	g.Want(g.Post("/agents/导游/edit", "root", "../.."), 422, `"field":"root"`)
	if shared := g.Want(g.Post("/agents/导游/edit", "root", "main"), 204); !strings.Contains(shared.Header.Get("Set-Cookie"), "others+use") {
		t.Errorf("no warning in %v", shared.Header)
	}

	g.Want(sendFile(g, "/agents/导游/avatar", "picture", "a.png", []byte(`<svg xmlns="http://www.w3.org/2000/svg"><script>1</script></svg>`)), 422)
	g.Want(sendFile(g, "/agents/导游/avatar", "picture", "a.png", make([]byte, 2<<20)), 413)
	g.Want(g.Get("/agents/导游/avatar"), 404)
	g.Want(sendFile(g, "/agents/导游/avatar", "picture", "a.html", blankPicture(4, 4)), 200)
	if got := g.Want(g.Get("/agents/导游/avatar"), 200).Header.Get("Content-Type"); got != "image/png" {
		t.Errorf("served as %s", got)
	}
	g.Want(g.Post("/agents/导游/avatar/delete"), 200)
	g.Want(g.Get("/agents/导游/avatar"), 404)

	g.Want(g.Post("/agents/main/state", "action", "disable"), 422, "default agent")
	g.Want(g.Post("/agents/导游/state", "action", "delete"), 409)
	g.Want(g.Post("/agents/导游/state", "action", "delete", "confirmed", "yes"), 204)
	g.Want(g.Get("/agents/导游/edit"), 404)
	g.Want(g.Post("/agents/导游/state", "action", "activate"), 204)
	g.Want(g.Get("/agents/导游/edit"), 200)
}

func TestAPackageIsDeployedAsACopy(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Want(sendFile(g, "/skills/packages", "package", "a.zip", []byte("no archive")), 422, "not a ZIP")
	g.Want(sendFile(g, "/skills/packages", "package", "a.zip", skillPackage("weekly", "", "../escape")), 422, "leads out")
	g.Want(g.Post("/skills/packages"), 422)
	g.Want(sendFile(g, "/skills/packages", "package", "a.zip", skillPackage("weekly", "first", "run.py")), 204)
	g.Want(g.Get("/skills"), 200, "weekly", "&lt;b&gt;notes")
	g.Want(g.Get("/skills/show?name=weekly"), 404)
	g.Want(g.Post("/skills/packages/deploy", "package", "weekly", "agent", "main"), 204)

	g.Want(sendFile(g, "/skills/packages", "package", "a.zip", skillPackage("weekly", "second")), 409, "weekly")
	g.Want(sendFile(g, "/skills/packages", "package", "a.zip", skillPackage("weekly", "second"), "confirmed", "yes"), 204)
	g.Want(g.Post("/skills/packages/deploy", "package", "weekly", "agent", "main"), 409, "Replace")
	g.Want(g.Get("/skills/show?name=weekly"), 200, "first")
	g.Want(g.Post("/skills/packages/deploy", "package", "weekly", "agent", "main", "confirmed", "yes"), 204)
	g.Want(g.Post("/skills/packages/deploy", "package", "weekly", "agent", "*"), 204)
	g.Want(g.Post("/skills/packages/deploy", "package", "../skills/weekly"), 404)
	g.Want(g.Post("/skills/packages/delete", "package", "weekly", "confirmed", "yes"), 204)
	g.Want(g.Get("/skills/show?name=weekly"), 200, "second")

	g.Want(g.Post("/skills/remove", "name", "weekly", "confirmed", "yes"), 204)
	g.Want(g.Post("/skills/remove", "name", "weekly", "place", "global", "confirmed", "yes"), 204)
	g.Want(g.Get("/skills/show?name=weekly"), 404)
	g.Want(g.Post("/skills/remove", "name", "literature-review", "confirmed", "yes"), 422, "built in")
}

func TestEditingAPolicyInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	tab := g.Browser("/policies")
	tab.Click("a >> New policy")
	tab.Type("[name=name]", "Research")
	tab.Click("button >> Save")
	tab.Wait("h3 >> research")
	tab.Click("a >> Edit")

	write := func(action string) {
		tab.Wait("textarea")
		tab.Type("textarea", `{"defaultDecision": "ask", "rules": [{"tools": ["grep"], "action": "deny"}, {"tools": ["run_*"], "action": "`+action+`"}]}`)
		tab.Click("button >> Save")
	}
	write("permit")
	tab.Wait(".form-error >> rule 2")
	tab.Shot("policy")
	write("allow")
	tab.Wait("#confirm >> allows run_command")
	if strings.Contains(textIn(t, g.Dir, "policies", "research.json"), "run_") {
		t.Fatal("it was saved before the warning was accepted")
	}
	tab.Click("#confirm [value=yes]")
	tab.Wait(".badge >> Allows commands")
	tab.Shot("policies")
	if saved := textIn(t, g.Dir, "policies", "research.json"); !strings.Contains(saved, `["run_*"], "action": "allow"`) {
		t.Errorf("saved %s", saved)
	}
	tab.Click("button[title=Delete]")
	tab.Click("#confirm [value=yes]")
	tab.Wait("h3 >> No custom policies")
}

func versionIn(r consoletest.Response) string {
	return regexp.MustCompile(`name="version" value="(\w+)"`).FindStringSubmatch(r.Body)[1]
}

func TestAPolicyIsNotOverwrittenUnseen(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	const asks, denies = `{"defaultDecision": "ask"}`, `{"defaultDecision": "deny"}`
	for _, name := range []string{"../config", "workspace", "", "a b"} {
		g.Want(g.Post("/policies/save", "name", name, "text", asks), 422, `"field":"name"`)
		g.Want(g.Post("/policies/delete", "name", name, "confirmed", "yes"), 404)
	}
	g.Want(g.Post("/policies/save", "name", "p", "text", `{"defaultDecision": "ask", "rules": [{"tools": ["raed_file"], "action": "deny"}]}`), 422, "rule 1", "raed_file")
	g.Want(g.Post("/policies/save", "name", "p", "text", asks), 204)
	g.Want(g.Post("/policies/save", "name", "p", "text", denies), 422, "taken")
	version := versionIn(g.Get("/policies/edit?name=p"))
	g.Want(g.Post("/policies/save", "name", "p", "text", denies, "version", version), 204)
	g.Want(g.Post("/policies/save", "name", "p", "text", asks, "version", version), 409, "changed since")
}
