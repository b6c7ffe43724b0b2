//go:build unix

package mcp

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func TestProgramGetsOnlyItsOwnVariables(t *testing.T) {
	t.Setenv("GATEWAY_TOKEN", "made-up")
	server := stdioSettings(t)
	server.Env["PATH"], server.Env["odd-name"], server.Command = filepath.Dir(server.Command), "a b", filepath.Base(server.Command)
	variables := start(t, server).now().Text("s__env", nil)
	has(t, variables, "KEY=[secret]", "odd-name=a b", "PATH="+server.Env["PATH"])
	for variable := range strings.Lines(variables) {
		if name, _, _ := strings.Cut(variable, "="); server.Env[name] == "" && !slices.Contains(usualVariables, name) {
			t.Errorf("it was given %s", name)
		}
	}
}

func TestProgramsFailureIsExplainedAndItIsRestarted(t *testing.T) {
	t.Parallel()
	b := start(t, stdioSettings(t))
	has(t, b.now().Run("s__crash", nil).Text, "may have acted", "exit status 3", "fatal: bad key [secret]")
	b.now().Gives("s__echo", nil, "{}")
	b.now().Fails("s__flood", nil, "more than 16 MiB")
	b.now().Gives("s__echo", nil, "{}")
}

func TestProgramThatCannotStart(t *testing.T) {
	t.Parallel()
	for want, server := range map[string]Server{
		"executable file not found":                       {Command: "no-such-program"},
		"with the rest of the line in args":               {Command: "no-such-program -y server"},
		"is not a folder":                                 {Command: "sh", Dir: filepath.Join(t.TempDir(), "gone")},
		"(exit status 2); its last output: usage: server": {Command: "sh", Args: []string{"-c", "echo usage: server; exit 2"}},
		"within 500ms; its last output: Log in":           {Command: "sh", Args: []string{"-c", "echo Log in >&2; cat >/dev/null"}, Timeout: time.Second / 2},
	} {
		server.Transport = Stdio
		has(t, start(t, server).hub.Status()[0].Reason, want)
	}
}

func TestStopDoesNotWaitForAProgramThatTakesNoInput(t *testing.T) {
	t.Parallel()
	b := start(t, stdioSettings(t))
	tooltest.Check(t, b.hub.peers[0].session.program.cmd.Process.Signal(syscall.SIGSTOP))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	equal(t, b.now().Prepare("s__echo", args{"a": strings.Repeat("x", 1<<20)}).Run(ctx).Failed, true)
}

func TestChildrenEndWithTheHub(t *testing.T) {
	t.Parallel()
	fifo := filepath.Join(t.TempDir(), "held")
	tooltest.Check(t, syscall.Mkfifo(fifo, 0o600))
	server := stdioSettings(t)
	server.Command, server.Args = "sh", append([]string{"-c", `(trap '' TERM; exec sleep 1000) >"$0" & exec "$@"`, fifo, server.Command}, server.Args...)
	b := start(t, server)
	held, err := os.Open(fifo)
	tooltest.Check(t, err)
	defer held.Close()
	b.stop()
	_, err = io.ReadAll(held) // returns when the child is gone
	tooltest.Check(t, err)
}
