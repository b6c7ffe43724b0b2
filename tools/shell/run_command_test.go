//go:build unix

package shell_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
	"github.com/clawgate/clawgate/tools/shell"
)

type args = tooltest.Args

func TestMain(m *testing.M) {
	self.Play(shell.Role)
	m.Run()
}

// bothWays runs a test, in parallel, for commands on the host and confined ones.
func bothWays(t *testing.T, test func(t *testing.T, b *tooltest.Bench, onHost bool)) {
	t.Parallel()
	t.Run("OnHost", func(t *testing.T) {
		t.Parallel()
		test(t, newBench(t), true)
	})
	t.Run("Confined", func(t *testing.T) {
		t.Parallel()
		needConfinement(t)
		test(t, newBench(t), false)
	})
}

func needConfinement(t testing.TB) {
	if err := shell.Unconfined(); err != nil {
		t.Skip("commands cannot be confined here:", err)
	}
}

func newBench(t testing.TB, passEnv ...string) *tooltest.Bench {
	return tooltest.New(t, shell.Tool(shell.Config{PassEnv: passEnv}))
}

func TestExitCodeAndOutput(t *testing.T) { bothWays(t, testExitCodeAndOutput) }

func testExitCodeAndOutput(_ *testing.T, b *tooltest.Bench, onHost bool) {
	b.Write("sub/f", "\xc8\xd5")
	for command, want := range map[string]string{
		"echo out; echo err >&2":           "out\nerr\n",
		"cat":                              "(no output)",
		"cat sub/f":                        `\xc8\xd5`,
		`printf %s "$1$2" '")'"'" # )`:     `")'`,
		"sleep 0.01 & wait; echo waited":   "waited\n",
		"{ true <&3; } 2>&- || echo shut":  "shut\n",
		"cat <<EOF\ntwo\nlines\nEOF\ntrue": "two\nlines\n",
	} {
		b.Gives("run_command", args{"command": command, "on_host": onHost}, "Exit code 0\n"+want)
	}
	b.Gives("run_command", args{"command": "pwd", "working_dir": "sub", "on_host": onHost}, "Exit code 0\n"+b.Path("sub")+"\n")
	b.Fails("run_command", args{"command": "echo no; exit 3", "on_host": onHost}, "Exit code 3\nno")
	b.Fails("run_command", args{"command": "kill -9 $$", "on_host": onHost}, map[bool]string{true: "Ended by signal: killed", false: "Exit code 137"}[onHost])
	b.Fails("run_command", args{"command": "--version", "on_host": onHost}, "Exit code 127")
	b.Fails("run_command", args{"command": "true", "working_dir": "gone", "on_host": onHost}, "there is no folder")
}

func TestC46CommandSeesOnlyAllowedVariables(t *testing.T) {
	t.Setenv("DEEPSEEK_API_KEY", "made-up-one")
	t.Setenv("TELEGRAM_BOT_TOKEN", "made-up-two")
	t.Setenv("SKILL_REGION", "north")
	t.Setenv("SKILL_KEY", tooltest.Secret)
	got := newBench(t, "SKILL_REGION", "SKILL_KEY", "UNSET").Text("run_command", args{"command": "env"})
	for text, want := range map[string]bool{"made-up": false, "UNSET": false, "\nPATH=": true, "SKILL_REGION=north": true, "SKILL_KEY=[secret]": true} {
		if strings.Contains(got, text) != want {
			t.Errorf("has %q should be %t in:\n%s", text, want, got)
		}
	}
}

func TestC41HugeOutputKeepsItsEndsAndNoPartOfASecret(t *testing.T) {
	b := newBench(t)
	for shift := range 9 {
		b.Write("f", "first"+strings.Repeat("😀", shift)+strings.Repeat(tooltest.Secret+"中", 30_000)+strings.Repeat("😀", shift)+"last")
		got := b.Text("run_command", args{"command": "cat f"})
		if !strings.HasPrefix(got, "Exit code 0\nfirst") || !strings.HasSuffix(got, "last") || !strings.Contains(got, "left out") ||
			strings.ContainsAny(got, `§¤\`) || utf8.RuneCountInString(got) > tools.MaxResult {
			t.Fatalf("got %s", got)
		}
	}
	b.Gives("run_command", args{"command": "yes 😀 | head -n 9750"}, "Exit code 0\n"+strings.Repeat("😀\n", 9750))
}

// A witness is a named pipe that test processes hold open, so that its end of
// file shows that they have all ended.
type witness struct {
	*os.File
	t *testing.T
}

// family returns a witness, and a command that leaves processes holding it: a
// child that ignores polite signals and, on Linux, one in a group of its own.
// A confined one also leaves a daemon.
func family(t *testing.T, b *tooltest.Bench, onHost bool) (witness, string) {
	tooltest.Check(t, os.MkdirAll(b.Workspace, 0o700))
	path := b.Path("witness")
	tooltest.Check(t, syscall.Mkfifo(path, 0o600))
	command := fmt.Sprintf("exec 7>%q; (trap '' TERM HUP; sleep 60 &); ", path)
	if runtime.GOOS == "linux" {
		command += "(timeout 60 sh -c 'touch moved; sleep 60' &); until [ -e moved ]; do sleep 0.01; done; "
	}
	if !onHost {
		command += `(setsid sh -c 'echo "$TMPDIR" >temp; sleep 60' &); until [ -s temp ]; do sleep 0.01; done; `
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	tooltest.Check(t, err)
	t.Cleanup(func() { f.Close() })
	return witness{f, t}, command + "echo partial; echo >&7; "
}

// await polls until reading the pipe gives want: nil for the family's greeting,
// and then io.EOF for its end.
func (w witness) await(want error) {
	w.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		_ = w.SetReadDeadline(deadline) // macOS has none for named pipes, where reads do not block
		if _, err := w.Read(make([]byte, 1)); errors.Is(err, want) {
			return
		}
	}
	w.t.Errorf("the command's pipe never gave %v", want)
}

// awaitEnd waits until the family has ended, and a confined one's temporary folder is gone.
func (w witness) awaitEnd(b *tooltest.Bench, onHost bool) {
	w.t.Helper()
	w.await(io.EOF)
	if onHost {
		return
	}
	temp, err := os.ReadFile(b.Path("temp"))
	tooltest.Check(w.t, err)
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(strings.TrimSpace(string(temp))); errors.Is(err, os.ErrNotExist) {
			return
		}
	}
	w.t.Errorf("%s is still there", temp)
}

func TestBackgroundProcessesEndWithTheCommand(t *testing.T) {
	bothWays(t, func(t *testing.T, b *tooltest.Bench, onHost bool) {
		w, command := family(t, b, onHost)
		b.Gives("run_command", args{"command": command, "on_host": onHost}, "Exit code 0\npartial\n")
		w.await(nil)
		w.awaitEnd(b, onHost)
	})
}

func TestTimeoutEndsEndlessOutputAndTheTree(t *testing.T) {
	bothWays(t, func(t *testing.T, b *tooltest.Bench, onHost bool) {
		w, command := family(t, b, onHost)
		got := b.Run("run_command", args{"command": command + "yes", "timeout": 2, "on_host": onHost})
		if !got.Failed || !strings.HasPrefix(got.Text, "Timed out after 2 s") || !strings.Contains(got.Text, "partial\ny\n") {
			t.Errorf("got %.200s", got.Text)
		}
		w.await(nil)
		w.awaitEnd(b, onHost)
	})
}

func TestCancellingEndsTheTree(t *testing.T) {
	bothWays(t, func(t *testing.T, b *tooltest.Bench, onHost bool) {
		w, command := family(t, b, onHost)
		if runtime.GOOS == "linux" { // a child in a session of its own sends the greeting
			command = strings.Replace(command, "echo >&7; ", "setsid sh -c 'echo >&7; sleep 60' & ", 1)
		}
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			w.await(nil)
			cancel()
		}()
		got := b.Prepare("run_command", args{"command": command + "sleep 60", "on_host": onHost}).Run(ctx)
		if !got.Failed || got.Text != "Stopped before it finished.\npartial\n" {
			t.Errorf("got %+v", got)
		}
		w.awaitEnd(b, onHost)
	})
}

func TestDaemonHoldingThePipeDoesNotHangTheCall(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs setsid")
	}
	t.Parallel()
	// The daemon runs until its output has no reader.
	daemon := "(setsid sh -c 'touch up; while echo alive; do sleep 0.1; done' &); until [ -e up ]; do sleep 0.01; done"
	if got := newBench(t).Text("run_command", args{"command": daemon, "on_host": true}); !strings.HasPrefix(got, "Exit code 0\nalive\n") {
		t.Errorf("got %q", got)
	}
}

func TestCommandsEndWhenTheGatewayIsKilled(t *testing.T) {
	bothWays(t, func(t *testing.T, b *tooltest.Bench, onHost bool) {
		if command := os.Getenv("GATEWAY_COMMAND"); command != "" {
			b.Workspace, b.WorkDir = os.Getenv("GATEWAY_WORKSPACE"), os.Getenv("GATEWAY_WORKSPACE")
			b.Run("run_command", args{"command": command, "on_host": onHost})
			return
		}
		w, command := family(t, b, onHost)
		gateway := exec.Command(os.Args[0], "-test.run="+t.Name())
		gateway.Env = append(os.Environ(), "TMPDIR="+t.TempDir(), "GATEWAY_WORKSPACE="+b.Workspace, "GATEWAY_COMMAND=trap '' TERM; kill 0; "+command+"sleep 60")
		tooltest.Check(t, gateway.Start())
		w.await(nil)
		tooltest.Check(t, gateway.Process.Kill())
		if err := gateway.Wait(); err == nil {
			t.Error("the gateway ended by itself")
		}
		w.awaitEnd(b, onHost)
	})
}

func BenchmarkStart(b *testing.B) {
	for name, onHost := range map[string]bool{"OnHost": true, "Confined": false} {
		b.Run(name, func(b *testing.B) {
			bench := newBench(b)
			for b.Loop() {
				bench.Text("run_command", args{"command": "true", "on_host": onHost})
			}
		})
	}
}

func Benchmark50MBOfOutput(b *testing.B) {
	bench := newBench(b)
	for b.Loop() {
		bench.Text("run_command", args{"command": "yes | head -c 50000000"})
	}
}
