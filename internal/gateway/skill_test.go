package gateway_test

import (
	"archive/zip"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/gateway"
)

func skillText(name, settings, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: About %[1]s.\n%s\n---\n%s\n", name, settings, body)
}

func (w *world) skillFile(name string) string {
	return filepath.Join(gateway.Workspaces(w.dir), "skills", name, "SKILL.md")
}

func (w *world) putSkill(name, settings, body string) {
	w.writeFile(w.skillFile(name), skillText(name, settings, body))
}

// tries has the model make one call for a person, and returns its result. An admin approves their own.
func (p person) tries(tool string, with args) string {
	cue := rand.Text()
	p.w.on(cue, calls(tool, with))
	p.says(cue)
	if request := p.newest(); len(request.Buttons) > 0 && p.user == p.w.ada.user {
		p.presses(request, approve)
	}
	return p.w.lastRequest().Last().Text
}

func TestSkillsAreListedInOrderAndChangeWithoutARestart(t *testing.T) {
	story(t, func(w *world) {
		system := func() string {
			w.bob.says("hello")
			return w.lastRequest().Messages[0].Text
		}
		w.has(system(), "- extract-to-excel: Extract", "- literature-review: ")
		global := filepath.Join(w.dir, "skills", "x", "SKILL.md")
		w.writeFile(global, "---\nname: extract-to-excel\ndescription: The global one.\n---\nA long body.")
		w.has(system(), "The global one.")
		w.lacks(system(), "Extract the same", "A long body.")
		w.writeFile(filepath.Join(gateway.Workspaces(w.dir), ".skill", "y", "SKILL.md"), "---\nname: Extract-to-Excel\ndescription: The dotted one.\n---")
		w.has(system(), "The dotted one.")
		w.putSkill("extract-to-excel", "", "")
		w.has(system(), "About extract-to-excel.")
		w.lacks(system(), "The dotted one.", "The global one.")

		w.writeFile(w.skillFile("extract-to-excel"), "no frontmatter")
		w.has(system(), "The dotted one.")
		w.ada.says("/skills")
		w.has(w.ada.newest().Text, "is skipped: SKILL.md must begin with frontmatter", "The dotted one.")
		w.bob.says("/skills")
		w.lacks(w.bob.newest().Text, "skipped")
		w.bob.says("/skills nothing")
		w.has(w.bob.newest().Text, "no such skill")
		w.equal("warnings", strings.Count(w.log(), "a skill is skipped"), 1)
	})
}

func TestInvokedSkillBringsItsFilesToolsAndContract(t *testing.T) {
	story(t, func(w *world) {
		w.putSkill("minutes", "allowed-tools: Bash(git:*) write_excel\ncompletion:\n  - {type: file_exists, path: minutes.md}", "Read outline.md first.")
		folder := filepath.Dir(w.skillFile("minutes"))
		w.writeFile(filepath.Join(folder, "outline.md"), "The outline.")
		w.on("go", calls("skills", args{"action": "invoke", "name": "Minutes"}), calls("read_file", args{"path": filepath.Join(folder, "outline.md")}))
		w.bob.says("go")
		w.bob.gets("minutes.md does not exist")
		w.has(w.prompt(), "base path is "+folder, "Read outline.md first.", "The outline.")
		w.has(w.offered(), " write_excel ", " manifest ", " completion ", " send_file ")

		w.putSkill("long", "", strings.Repeat("One more rule.\n", 5000))
		result := w.cyd.tries("skills", args{"action": "invoke", "name": "long"})
		w.has(result, fmt.Sprintf("go on after line %d of %s", 5+strings.Count(result, "One more rule."), w.skillFile("long")))
	})
}

func TestOnlyAnAdminChangesSkills(t *testing.T) {
	story(t, func(w *world) {
		create := args{"action": "create", "name": "tea", "description": "Make tea: hot.", "content": "Boil water."}
		for tool, with := range map[string]args{"skills": create, "write_file": {"path": w.skillFile("tea"), "content": skillText("tea", "", "")}} {
			w.bob.tries(tool, with)
			w.ada.presses(w.ada.gets("Requested by Bob"), reject)
			w.wantFile(w.skillFile("tea"), "")
		}
		change := func(with args, want string) {
			w.Helper()
			w.has(w.ada.tries("skills", with), want)
		}
		change(create, "tea is saved")
		w.has(w.lastRequest().Messages[0].Text, "- tea: Make tea: hot.")
		change(create, "already installed; overwrite=true")
		change(args{"action": "create", "name": "../up", "description": "x", "content": "x"}, "must be 1 to 64 letters")
		change(args{"action": "edit", "name": "tea", "content": "---\nname: tea\n---\nNo description."}, "has no description")
		change(args{"action": "edit", "name": "tea", "content": "Warm the pot."}, "is saved")
		change(args{"action": "edit", "name": "tea", "description": "Green tea."}, "is saved")
		w.wantFile(w.skillFile("tea"), "---\ndescription: Green tea.\nname: tea\n---\n\nWarm the pot.\n")
		change(args{"action": "edit", "name": "literature-review", "content": "x"}, "read-only")
		change(args{"action": "remove", "name": "literature-review"}, "read-only")
		change(args{"action": "remove", "name": "tea"}, "is removed")
		left, _ := os.ReadDir(filepath.Dir(filepath.Dir(w.skillFile("tea"))))
		w.equal("what is left", len(left), 0)
	})
}

func TestSkillIsFoundInARegistryAndInstalledFromGitHub(t *testing.T) {
	story(t, func(w *world) {
		w.has(w.bob.tries("skills", args{"action": "search", "query": "excel tables"}),
			"Installed:\n- extract-to-excel", "- acme/kit@tables (12 installs)", "could not be searched")
		w.has(w.ada.tries("skills", args{"action": "install", "repo": "acme/kit@tables"}), "tables is saved")
		w.wait(time.Minute)
		w.has(w.bob.tries("skills", args{"action": "invoke", "name": "tables"}), "Draw them.")
	}, func(w *world) {
		address, mux := newAddress(), http.NewServeMux()
		mux.HandleFunc("GET /api/search", func(out http.ResponseWriter, r *http.Request) {
			if r.FormValue("q") == "excel tables" {
				fmt.Fprint(out, `{"skills": [{"id": "acme/kit/tables", "name": "tables", "installs": 12, "source": "acme/kit"}]}`)
			}
		})
		mux.HandleFunc("GET /acme/kit/archive/HEAD.zip", func(out http.ResponseWriter, _ *http.Request) {
			archive := zip.NewWriter(out)
			defer archive.Close()
			for _, name := range []string{"charts", "tables"} {
				f, _ := archive.Create("kit-main/skills/" + name + "/SKILL.md")
				fmt.Fprint(f, skillText(name, "", "Draw them."))
			}
		})
		w.listen(address, mux)
		w.config.Skills.GitHubURL, w.config.Skills.Registries = "http://"+address, []string{"http://" + address, "http://" + address + "/gone"}
	})
}
