package policy_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/clawgate/clawgate/tools/files"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
	"github.com/clawgate/clawgate/tools/policy"
)

// Any policy that is taken decides every call, and allows none unless it says so.
func FuzzPolicyAllowsOnlyWhatItSays(f *testing.F) {
	f.Add([]byte(`{"defaultDecision": "deny", "rules": [{"tools": ["read", "*_file"], "paths": ["${workspace}/**/*.txt", "~/a?"], "action": "ask"}]}`))
	f.Add([]byte(`{"defaultDecision": "ask", "rules": [{"tools": ["*"], "paths": ["${cwd}\\a/", "/etc/*"], "action": "Allow"}]}`))
	known := files.Tools()
	f.Fuzz(func(t *testing.T, written []byte) {
		var tree any
		if _, err := policy.Check(written, known); err != nil || json.Unmarshal(written, &tree) != nil {
			return
		}
		b := newBench(t)
		tooltest.Check(t, b.save(string(written)))
		plain, _ := json.Marshal(tree)
		for tool, args := range map[string]tooltest.Args{"read_file": {"path": "a.txt"}, "copy": {"path": "/etc/a", "to": "../b"}, "run_command": {"command": "true"}} {
			d := b.decide(policy.Choice{Name: "p", Trusted: true}, tool, args)
			if d.Rule == "" || d.Action == policy.Allow && !bytes.Contains(bytes.ToLower(plain), []byte("allow")) {
				t.Fatalf("%s gets %+v", tool, d)
			}
		}
	})
}
