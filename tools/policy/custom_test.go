package policy_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/files"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
	"github.com/clawgate/clawgate/tools/policy"
	"github.com/clawgate/clawgate/tools/shell"
)

func TestMain(m *testing.M) { tooltest.Main(m) }

type bench struct {
	*tooltest.Bench
	t      *testing.T
	folder policy.Folder
}

// newBench has a workspace whose name looks like a pattern, and a tool with two paths.
func newBench(t *testing.T) bench {
	type pair struct {
		Path tools.ReadPath  `json:"path"`
		To   tools.WritePath `json:"to"`
	}
	copier := tools.New(tools.Tool{Name: "copy", Reach: tools.Local}, pair{},
		func(context.Context, tools.Env, pair) (tools.Result, error) { return tools.Result{}, nil })
	b := tooltest.New(t, slices.Concat(files.Tools(), []*tools.Tool{shell.Tool(shell.Config{}), copier})...)
	b.Workspace += "[2]"
	b.WorkDir = b.Path("sub")
	return bench{b, t, policy.Folder(filepath.Join(b.Outside, "policies"))}
}

func (b bench) save(text string) error {
	source := filepath.Join(b.Outside, "source")
	tooltest.Check(b.t, os.WriteFile(source, []byte(text), 0o600))
	_, err := b.folder.Save("p", source, b.Registry.Offered())
	return err
}

func (b bench) decide(choice policy.Choice, tool string, args tooltest.Args) policy.Decision {
	d, err := b.folder.Decide(choice, b.Prepare(tool, args))
	tooltest.Check(b.t, err)
	return d
}

func TestWhatARuleMatches(t *testing.T) {
	b := newBench(t)
	b.Write("real/key", "")
	b.Link("link", b.Path("real"))
	b.Link("out", b.Outside)
	at := func(path string) tooltest.Args { return tooltest.Args{"path": path} }
	grep := func(path string) tooltest.Args { return tooltest.Args{"path": path, "pattern": "x"} }
	for _, c := range []struct {
		entry, pattern, tool string
		args                 tooltest.Args
		allows, denies       bool
	}{
		{"Read", `${workspace}\SUB\*.TXT`, "read_file", at("a.txt"), true, true},
		{"*_file", "${cwd}/?", "read_file", at("a"), true, true},
		{"*_file", "${cwd}/*", "read_file", at("a/b"), false, false},
		{"*_file", "${cwd}/", "list_dir", nil, false, false},
		{"*", "${cwd}/", "list_dir", nil, true, true},
		{"*", "${workspace}/sub*/**", "list_dir", nil, true, true},
		{"*", "${cwd}/cafe\u0301/*", "read_file", at("caf\u00e9/a"), true, true},
		{"*", "**/caf\u00e9", "read_file", at("cafe\u0301"), true, true},
		{"*", "${cwd}/*[ab]", "read_file", at("a"), false, false},
		{"*", "${cwd}/*[ab]", "read_file", at("x[ab]"), true, true},
		{"*", "${workspace}/**", "read_file", at(b.Outside + "/a"), false, false},
		{"*", "${workspace}/**", "read_file", at("../out/a"), false, false},
		{"*", "${workspace}/link/**", "read_file", at("../real/key"), false, true},
		{"*", "${cwd}/**", "copy", tooltest.Args{"path": "a", "to": "../b"}, false, true},
		{"*", "${cwd}/**", "copy", tooltest.Args{"path": "a", "to": "b"}, true, true},
		{"grep", "${workspace}/real/**", "grep", grep(".."), false, true},
		{"grep", "${workspace}/real/**", "grep", grep("../real"), true, true},
		{"grep", "${workspace}/real/**", "grep", grep("."), false, false},
		{"grep", "${workspace}/*", "grep", grep("../real"), false, true},
		{"grep", "**/.env", "grep", grep("../real"), false, true},
		{"grep", "**/.env", "grep", grep("../real/key"), false, false},
		{"exec", "/nowhere", "run_command", tooltest.Args{"command": "true"}, true, true},
		{"e*", "/nowhere", "run_command", tooltest.Args{"command": "true"}, false, false},
	} {
		for action, want := range map[string]bool{"allow": c.allows, "deny": c.denies} {
			tooltest.Check(t, b.save(fmt.Sprintf(`{"defaultDecision": "ask", "rules": [{"tools": [%q], "paths": [%q], "action": %q}]}`, c.entry, c.pattern, action)))
			if d := b.decide(policy.Choice{Name: "p", Trusted: true}, c.tool, c.args); (d.Action != policy.Ask) != want {
				t.Errorf("%s %s on %s, for %s %v: %s decided", action, c.entry, c.pattern, c.tool, c.args, d.Matched)
			}
		}
	}
}

func TestSaveNamesWhatIsWrong(t *testing.T) {
	b := newBench(t)
	second := func(rule string) string {
		return `{"defaultDecision": "ask", "rules": [{"tools": ["*"], "action": "ask"}, {` + rule + `}]}`
	}
	for text, want := range map[string]string{
		"":                                       "the file is empty",
		"{\n\"rules\": [],\n}":                   "line 3",
		"{\n\"\xd6\xd0\": 1}":                    "line 2: this is not UTF-8",
		"{}":                                     "defaultDecision must be",
		second(`"action": "ask"`):                "rule 2: tools must name",
		second(`"tools": "read"`):                "rule 2: tools must be a list",
		second(`"action": "deny", "Action": ""`): "rule 2: action is given twice",
		second(`"tools": ["read, write"], "action": "deny"`):                 "not one tool's name",
		second(`"tools": ["*"], "action": "allow", "paths": []`):             "paths is empty",
		second(`"tools": ["*"], "action": "deny", "paths": ["*.env"]`):       "must start with",
		second(`"tools": ["*"], "action": "deny", "paths": ["/${user}"]`):    "no other placeholder",
		second(`"tools": ["*"], "action": "deny", "paths": ["${cwd}/../a"]`): `has ".."`,
	} {
		if err := b.save(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestSaveTakesNotepadsEncodings(t *testing.T) {
	b := newBench(t)
	const text = "{\r\n\"defaultDecision\": \"deny\"\r\n}"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	tooltest.Check(t, err)
	for _, saved := range []string{"\ufeff" + text, wide} {
		tooltest.Check(t, b.save(saved))
		if got, err := b.folder.Text("p"); string(got) != text {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestPoliciesAreGuardedUnderEveryName(t *testing.T) {
	b := newBench(t)
	tooltest.Check(t, b.save(`{"defaultDecision": "allow"}`))
	b.Link("soft", string(b.folder))
	tooltest.Check(t, os.Link(filepath.Join(string(b.folder), "p.json"), b.Path("hard")))
	tooltest.Check(t, os.Symlink(b.Path("settings"), filepath.Join(b.Outside, "config.json")))
	tooltest.Check(t, os.Symlink(b.Path("linked"), filepath.Join(string(b.folder), "q.json")))
	for name, want := range map[string]bool{"soft/new.json": true, "hard": true, "settings": true, "linked": true, "config.json": false} {
		d := b.decide(policy.Choice{Name: "p"}, "append_file", tooltest.Args{"path": b.Path(name), "content": "x"})
		if (d.Action == policy.Deny) != want {
			t.Errorf("%s: got %+v", name, d)
		}
	}
}

func TestARuleThatAllowsAllDoesNotGiveTheGatewaysStateAway(t *testing.T) {
	b := newBench(t)
	tooltest.Check(t, b.save(`{"defaultDecision": "allow"}`))
	for _, c := range []struct {
		tool, path     string
		trusted, other policy.Action
	}{
		{"send_file", "clawgate.db", policy.Deny, policy.Deny},
		{"append_file", "clawgate.db-wal", policy.Deny, policy.Deny},
		{"append_file", "service.env", policy.Deny, policy.Deny},
		{"send_file", "config.json", policy.Allow, policy.Ask},
		{"read_file", "run/key", policy.Allow, policy.Ask},
		{"send_file", "backups/old.db", policy.Allow, policy.Ask},
		{"grep", "..", policy.Allow, policy.Ask},
		{"read_file", "notes.txt", policy.Allow, policy.Allow},
	} {
		args := tooltest.Args{"path": filepath.Join(b.Outside, c.path)}
		if required := map[string]string{"append_file": "content", "grep": "pattern"}[c.tool]; required != "" {
			args[required] = "x"
		}
		for trusted, want := range map[bool]policy.Action{true: c.trusted, false: c.other} {
			if d := b.decide(policy.Choice{Name: "p", Trusted: trusted}, c.tool, args); d.Action != want {
				t.Errorf("%s %s, trusted %v: got %+v", c.tool, c.path, trusted, d)
			}
		}
	}
}

// antMatch is the definition of a match, name by name.
func antMatch(pattern, path []string) bool {
	if len(pattern) == 0 {
		return len(path) == 0
	}
	if pattern[0] == "**" {
		return antMatch(pattern[1:], path) || len(path) > 0 && antMatch(pattern, path[1:])
	}
	if len(path) == 0 {
		return false
	}
	ok, _ := filepath.Match(strings.ToLower(pattern[0]), strings.ToLower(path[0]))
	return ok && antMatch(pattern[1:], path[1:])
}

func TestFirstMatchWinsAndManualOnlyTightens(t *testing.T) {
	b := newBench(t)
	words := []string{policy.Ask: "ask", policy.Allow: "allow", policy.Deny: "deny"}
	actions := rapid.SampledFrom([]policy.Action{policy.Ask, policy.Allow, policy.Deny})
	patterns := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "B", "*", "**", "?", "a*", "*b"}), 1, 4)
	paths := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "A", "b", "ab"}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		path, want := paths.Draw(t, "path"), actions.Draw(t, "default")
		fallback := words[want]
		rules := make([]string, rapid.IntRange(0, 4).Draw(t, "rules"))
		for i := range slices.Backward(rules) {
			pattern, action := patterns.Draw(t, "pattern"), actions.Draw(t, "action")
			rules[i] = fmt.Sprintf(`{"tools": ["read"], "paths": ["${workspace}/%s"], "action": %q}`, strings.Join(pattern, "/"), words[action])
			if antMatch(pattern, path) {
				want = action
			}
		}
		if err := b.save(fmt.Sprintf(`{"defaultDecision": %q, "rules": [%s]}`, fallback, strings.Join(rules, ","))); err != nil {
			t.Fatal(err)
		}
		cautious := rapid.Bool().Draw(t, "cautious")
		if cautious && want == policy.Allow {
			want = policy.Ask
		}
		d := b.decide(policy.Choice{Name: "p", Cautious: cautious}, "read_file", tooltest.Args{"path": b.Path(filepath.Join(path...))})
		if d.Action != want || d.NeedsAdmin {
			t.Fatalf("got %+v, want %s", d, words[want])
		}
	})
}
