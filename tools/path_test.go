//go:build unix

package tools_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

// maze is a workspace with links of every kind.
func maze(t *testing.T) *tooltest.Bench {
	b := tooltest.New(t, builtIn()...)
	b.Write("dir/sub/file", "public")
	b.Write("../chat2/dir/file", "private")
	b.Link("in", "dir/sub")
	b.Link("abs", b.Path("dir"))
	b.Link("out", "../chat2/dir")
	b.Link("dir/out", b.Outside)
	b.Link("dangling", "../chat2/new")
	b.Link("loop", "loop")
	b.Link("../chat2/in", b.Workspace)
	return b
}

func TestPathsAreJudgedByWhereTheyLead(t *testing.T) {
	b := maze(t)
	t.Setenv("HOME", b.Outside)
	for path, want := range map[string]string{
		"new/er/file":        "chat/new/er/file",
		"in/../x":            "chat/dir/x",
		"abs/sub":            "chat/dir/sub",
		"../chat2/in/x":      "chat/x",
		"..dots":             "chat/..dots",
		"~x":                 "chat/~x",
		"~/x":                "chat2/x",
		"../chat2":           "chat2",
		"out/../x":           "chat2/x",
		"dangling":           "chat2/new",
		"dangling/deep":      "chat2/new/deep",
		"missing/../out/new": "chat2/dir/new",
	} {
		wanted := tools.Access{Path: b.Path("../" + want), Write: true, Inside: strings.HasPrefix(want, "chat/")}
		if got := b.Prepare("write_file", tooltest.Args{"path": path, "content": ""}).Paths; len(got) != 1 || got[0] != wanted {
			t.Errorf("%s: got %v, want %v", path, got, wanted)
		}
	}
	if _, err := b.Registry.Prepare("read_file", `{"path":"loop/x"}`, b.Scope); err == nil || !strings.Contains(err.Error(), "loop") {
		t.Errorf("a loop gave %v", err)
	}
}

func TestContainmentAgreesWithTheFileSystem(t *testing.T) {
	b := maze(t)
	name := rapid.SampledFrom([]string{"dir", "sub", "file", "in", "abs", "out", "dangling", "new", ".", "..", "chat", "chat2"})
	reached := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for _, names := range rapid.SliceOfN(rapid.SliceOfN(name, 1, 5), 30, 30).Draw(t, "paths") {
			path := strings.Join(names, "/")
			access := b.Prepare("read_file", tooltest.Args{"path": path}).Paths[0]
			if actual, err := filepath.EvalSymlinks(b.Workspace + "/" + path); err == nil {
				reached[access.Inside]++
				if access.Path != actual || access.Inside != strings.HasPrefix(actual+"/", b.Workspace+"/") {
					t.Fatalf("%s leads to %s, but was judged %+v", path, actual, access)
				}
			}
			for tool, args := range map[string]tooltest.Args{
				"read_file": {"path": path},
				"grep":      {"path": path, "pattern": "p"},
				"glob":      {"pattern": path + "/**/file"},
			} {
				if call := b.Prepare(tool, args); call.Paths[0].Inside {
					if got := call.Run(t.Context()); !got.Failed && (strings.Contains(got.Text, "private") || strings.Contains(got.Text, "dir/file")) {
						t.Fatalf("%s %v saw outside: %s", tool, args, got.Text)
					}
				}
			}
		}
	})
	if reached[true] == 0 || reached[false] == 0 {
		t.Errorf("existing paths by whether they were inside: %v", reached)
	}
}

func TestLinkSwappedInAfterJudgingLeadsNowhere(t *testing.T) {
	for tool, args := range map[string]tooltest.Args{
		"read_file":   {"path": "d/file"},
		"send_file":   {"path": "d/file"},
		"write_file":  {"path": "d/file", "content": "x"},
		"append_file": {"path": "d/file", "content": "x"},
		"edit_file":   {"path": "d/file", "old_text": "p", "new_text": "x"},
		"list_dir":    {"path": "d"},
		"cd":          {"path": "d"},
		"glob":        {"pattern": "d/*"},
		"grep":        {"path": "d", "pattern": "p"},
	} {
		b := tooltest.New(t, builtIn()...)
		b.Write("d/file", "public")
		b.Write("../chat2/file", "private")
		call := b.Prepare(tool, args)
		tooltest.Check(t, os.RemoveAll(b.Path("d")))
		b.Link("d", "../chat2")
		if got := call.Run(t.Context()); !got.Failed || !strings.Contains(got.Text, "escapes") {
			t.Errorf("%s gave %+v", tool, got)
		}
		b.Holds("../chat2/file", "private")
		if slices.Equal(call.Arguments(), b.Prepare(tool, args).Arguments()) {
			t.Errorf("%s has the same arguments after the swap, so an approval would still hold", tool)
		}
	}
}

func TestWorkspaceIsMadePrivateOnFirstUse(t *testing.T) {
	for tool, args := range map[string]tooltest.Args{"list_dir": {}, "run_command": {"command": "true"}} {
		b := tooltest.New(t, builtIn()...)
		b.Text(tool, args)
		if info, err := os.Stat(b.Workspace); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("after %s: %v, %v", tool, info, err)
		}
	}
}
