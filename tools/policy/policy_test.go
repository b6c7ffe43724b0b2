package policy_test

import (
	"context"
	"slices"
	"testing"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/dialog"
	"github.com/clawgate/clawgate/tools/files"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
	"github.com/clawgate/clawgate/tools/policy"
	"github.com/clawgate/clawgate/tools/shell"
)

// verdicts says who must approve call under workspace, manual, unrestricted and an unknown policy.
func verdicts(t *testing.T, call *tools.Call) (who [4]string) {
	for i, name := range []policy.Name{policy.Workspace, policy.Manual, policy.Unrestricted, "gone"} {
		d, _ := policy.Folder(t.TempDir()).Decide(policy.Choice{Name: name, Trusted: true}, call)
		switch {
		case d.Rule == "":
			t.Errorf("%s gave no rule", name)
		case d.Action == policy.Allow:
			who[i] = "nobody"
		case d.Action == policy.Deny:
			who[i] = "denied"
		case d.NeedsAdmin:
			who[i] = "admin"
		default:
			who[i] = "requester"
		}
	}
	return who
}

func TestWhoMustApprove(t *testing.T) {
	undeclared := tools.New(tools.Tool{Name: "undeclared"}, struct{}{},
		func(context.Context, tools.Env, struct{}) (tools.Result, error) { return tools.Result{}, nil })
	b := tooltest.New(t, slices.Concat(files.Tools(), dialog.Tools(), []*tools.Tool{shell.Tool(shell.Config{}), undeclared})...)
	exempt := [4]string{"nobody", "nobody", "nobody", "nobody"}
	inside := [4]string{"nobody", "requester", "nobody", "denied"}
	beyond := [4]string{"admin", "admin", "nobody", "denied"}
	for _, c := range []struct {
		workDir, tool string
		args          tooltest.Args
		want          [4]string
	}{
		{b.Workspace, "user_input", tooltest.Args{"question": "?"}, exempt},
		{b.Workspace, "final_answer", tooltest.Args{"text": "!"}, exempt},
		{b.Workspace, "list_dir", nil, inside},
		{b.Workspace, "write_file", tooltest.Args{"path": "a/b", "content": ""}, inside},
		{b.Workspace, "glob", tooltest.Args{"pattern": b.Path("**/*.go")}, inside},
		{b.Workspace, "write_file", tooltest.Args{"path": "../chat2/b", "content": ""}, beyond},
		{b.Workspace, "send_file", tooltest.Args{"path": "../chat2/b"}, beyond},
		{b.Workspace, "cd", tooltest.Args{"path": ".."}, beyond},
		{b.Workspace, "glob", tooltest.Args{"pattern": "../*/*"}, beyond},
		{b.Workspace, "glob", tooltest.Args{"pattern": b.Outside + "/*", "path": "."}, beyond},
		{b.Workspace, "run_command", tooltest.Args{"command": "true", "on_host": false}, beyond},
		{b.Workspace, "undeclared", nil, beyond},
		{b.Outside, "list_dir", nil, beyond},
		{b.Outside, "read_file", tooltest.Args{"path": "a"}, beyond},
		{b.Outside, "cd", tooltest.Args{"path": b.Workspace}, inside},
	} {
		b.WorkDir = c.workDir
		if got := verdicts(t, b.Prepare(c.tool, c.args)); got != c.want {
			t.Errorf("%s %v in %s: got %v, want %v", c.tool, c.args, c.workDir, got, c.want)
		}
	}
}

func TestParseIgnoresCase(t *testing.T) {
	for s, want := range map[string]policy.Name{"Manual": policy.Manual, "WORKSPACE": policy.Workspace, "unrestricted": policy.Unrestricted, "": "", "Team-2": "team-2", "../config": ""} {
		if got, ok := policy.ParseName(s); got != want || ok != (want != "") {
			t.Errorf("ParseName(%q) = %q, %t", s, got, ok)
		}
	}
}
