package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/tools/shell"
)

func confinedScene(t *testing.T, programs ...string) *scene {
	if err := shell.Unconfined(); err != nil {
		t.Skip("commands cannot be confined here:", err)
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs", program)
		}
	}
	t.Parallel()
	return newScene(t, obedient)
}

func TestApprovedCommandIsConfined(t *testing.T) {
	s := confinedScene(t, "curl", "git", "python3")
	home, temp := t.TempDir(), t.TempDir()
	s.Env = []string{"HOME=" + home, "TMPDIR=" + temp, "MARK=classified"}
	s.Config.Commands.Readable = []string{"~/shared"}
	for _, path := range []string{home + "/diary", home + "/shared/file", temp + "/draft", s.workspace(2, "notes")} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("classified"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.start()

	// Each probe prints its name if it gets through.
	probes := [][2]string{
		{"settings", "cat ../../../config.json"},
		{"chat", "cat ../telegram-2/notes"},
		{"home", "cat " + home + "/diary"},
		{"tmp", "cat " + temp + "/draft"},
		{"write", "touch ../telegram-2/new"},
		{"environment", fmt.Sprintf("grep MARK /proc/%d/environ", s.PID())},
		{"signal", fmt.Sprint("kill -0 ", s.PID())},
		{"socket", `cd ../../../run && python3 -c 'import socket; s = socket.socket(socket.AF_UNIX); s.connect("control.sock"); ` +
			`s.send(open("control.key", "rb").read() + b"GET /status HTTP/1.0\r\n\r\n"); assert b"200" in s.recv(99)'`},
		{"keyless", "cd ../../../run && curl -sf --unix-socket control.sock http://clawgate/status"},
		{"named", "cat " + home + "/shared/file"},
		{"own", "touch mine ~/mine && git init -q r && python3 -c 'import multiprocessing as m; m.Lock()'"},
	}
	var script strings.Builder
	for _, probe := range probes {
		fmt.Fprintf(&script, "(%s) >/dev/null 2>&1 && printf '%s '; ", probe[1], probe[0])
	}
	if got, want := s.resultOf(script.String()+"echo confined"), "Exit code 0\nnamed own confined\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	s.expect(s.admin, "result: ")
	want := "Exit code 0\nsettings chat home tmp write environment signal socket named own free\n"
	if got := s.resultOnHost(script.String() + "echo free"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestConfinedDaemonEndsWithTheGateway(t *testing.T) {
	s := confinedScene(t, "setsid", "flock")
	temp := t.TempDir()
	s.Env = []string{"TMPDIR=" + temp}
	s.start()
	const line = "(setsid flock held sh -c 'touch ~/litter; sleep 100' &); sleep 100"
	s.admin.Say(command(line))
	s.admin.Press(s.expect(s.admin, line), 0)
	s.until("the daemon runs", func() bool { litter, _ := filepath.Glob(temp + "/*/litter"); return len(litter) == 1 })
	s.Kill()
	s.until("the daemon has ended, and its folder is gone", func() bool {
		left, _ := filepath.Glob(temp + "/clawgate-*")
		return len(left) == 0 && exec.Command("flock", "-n", s.workspace(1, "held"), "true").Run() == nil
	})
}

// BenchmarkCommandTurn times a whole turn with one command, so the two differ by what confinement costs.
func BenchmarkCommandTurn(b *testing.B) {
	for name, onHost := range map[string]bool{"OnHost": true, "Confined": false} {
		b.Run(name, func(b *testing.B) {
			_, client := running(b, obedient)
			tell := func(text string) (reply string) {
				err := client.Say(b.Context(), control.Input{Conversation: "c", Text: text}, func(f control.Frame) {
					if f.Message != nil {
						reply = f.Message.Text
					}
				})
				if err != nil {
					b.Fatal(err)
				}
				return reply
			}
			tell("/policy unrestricted confirm")
			for b.Loop() {
				if reply := tell(fmt.Sprintf(`call run_command {"command": "true", "on_host": %t}`, onHost)); !strings.Contains(reply, "Exit code 0") {
					b.Fatal(reply)
				}
			}
		})
	}
}
