// Package tooltest runs tools in tests the way the agent loop does.
package tooltest

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/tools"
)

// Secret is a made-up key that every [Bench] masks. No ordinary output has a § or a ¤.
const Secret = "§k-made¤up¤key¤0123456789§"

// Main runs a package's tests with a fixed seed for properties, which
// -rapid.seed overrides.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// Args are a call's arguments.
type Args = map[string]any

// A Bench is a registry with a scope in temporary folders.
type Bench struct {
	tools.Scope
	Registry *tools.Registry
	Outside  string // an existing folder beside the workspace, whose name starts the same
	t        testing.TB
}

// New returns a Bench whose workspace does not exist yet.
func New(t testing.TB, set ...*tools.Tool) *Bench {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Check(t, err)
	workspace := filepath.Join(dir, "chat")
	Check(t, os.Mkdir(workspace+"2", 0o700))
	return &Bench{
		Scope:    tools.Scope{Workspace: workspace, WorkDir: workspace, Spool: t.TempDir()},
		Registry: tools.NewRegistry(secret.NewMasker(Secret), set...),
		Outside:  workspace + "2",
		t:        t,
	}
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Prepare returns a call that must be valid. The arguments are [Args] or a JSON string.
func (b *Bench) Prepare(name string, arguments any) *tools.Call {
	b.t.Helper()
	encoded, ok := arguments.(string)
	if !ok {
		raw, err := json.Marshal(arguments)
		Check(b.t, err)
		encoded = string(raw)
	}
	call, err := b.Registry.Prepare(name, encoded, b.Scope)
	Check(b.t, err)
	return call
}

// Run prepares and runs a call.
func (b *Bench) Run(name string, args Args) tools.Result {
	b.t.Helper()
	return b.Prepare(name, args).Run(b.t.Context())
}

// Text returns the text of a call that must succeed.
func (b *Bench) Text(name string, args Args) string {
	b.t.Helper()
	result := b.Run(name, args)
	if result.Failed {
		b.t.Fatalf("%s failed: %s", name, result.Text)
	}
	return result.Text
}

// Gives checks the whole text of a call that must succeed.
func (b *Bench) Gives(name string, args Args, want string) {
	b.t.Helper()
	if got := b.Text(name, args); got != want {
		b.t.Errorf("%s %.100v:\ngot  %.500q\nwant %.500q", name, args, got, want)
	}
}

// Fails checks that a call fails with a text that contains want.
func (b *Bench) Fails(name string, args Args, want string) {
	b.t.Helper()
	if got := b.Run(name, args); !got.Failed || !strings.Contains(got.Text, want) {
		b.t.Errorf("%s %.100v: got %.500q (failed: %t), want a failure with %q", name, args, got.Text, got.Failed, want)
	}
}

// Path returns the absolute form of a name in the workspace.
func (b *Bench) Path(name string) string { return filepath.Join(b.Workspace, name) }

// Write puts a file in the workspace, with its folders.
func (b *Bench) Write(name, content string) {
	b.t.Helper()
	Check(b.t, os.MkdirAll(filepath.Dir(b.Path(name)), 0o700))
	Check(b.t, os.WriteFile(b.Path(name), []byte(content), 0o600))
}

// Link puts a symbolic link in the workspace.
func (b *Bench) Link(name, target string) {
	b.t.Helper()
	Check(b.t, os.MkdirAll(filepath.Dir(b.Path(name)), 0o700))
	Check(b.t, os.Symlink(target, b.Path(name)))
}

// Holds checks the bytes of a file in the workspace.
func (b *Bench) Holds(name, want string) {
	b.t.Helper()
	if got, err := os.ReadFile(b.Path(name)); err != nil || string(got) != want {
		b.t.Errorf("%s holds %.200q (%v), want %.200q", name, got, err, want)
	}
}
