//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/gateway"
)

// A sitting is a command run in a pseudo-terminal.
type sitting struct {
	*scene
	cmd *exec.Cmd
	tty *os.File

	mu     sync.Mutex
	unread string
}

func (s *scene) sit(args ...string) *sitting {
	s.t.Helper()
	at := &sitting{scene: s, cmd: exec.Command(binary, args...)}
	at.cmd.Env = []string{"CLAWGATE_DATA_DIR=" + s.Dir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	var err error
	if at.tty, err = pty.StartWithSize(at.cmd, &pty.Winsize{Rows: 50, Cols: 200}); err != nil {
		s.t.Fatal(err)
	}
	go func() { _, _ = io.Copy(at, at.tty) }() // ends with the command
	s.t.Cleanup(func() {
		_, _, _ = at.cmd.Process.Kill(), at.cmd.Wait(), at.tty.Close()
	})
	return at
}

func (at *sitting) Write(p []byte) (int, error) {
	at.mu.Lock()
	defer at.mu.Unlock()
	at.unread += string(p)
	return len(p), nil
}

// on waits for a text, types some keys, and returns what came before the text.
func (at *sitting) on(text, keys string) (before string) {
	at.t.Helper()
	at.until("the terminal shows "+text, func() bool {
		at.mu.Lock()
		defer at.mu.Unlock()
		var after string
		var found bool
		if before, after, found = strings.Cut(at.unread, text); found {
			at.unread = after
		}
		return found
	})
	if _, err := at.tty.WriteString(keys); keys != "" && err != nil {
		at.t.Fatal(err)
	}
	return before
}

func (at *sitting) end() {
	at.t.Helper()
	if err := at.cmd.Wait(); err != nil {
		at.t.Fatal(err)
	}
}

// atTerminal returns a scene whose settings are saved, with no gateway running.
func atTerminal(t *testing.T, script func(model.Request) model.Reply) *scene {
	t.Parallel()
	s := newScene(t, script)
	if err := config.Write(s.Dir, s.Config); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestApprovalAtTheTerminalTakesOnlyADeliberateAnswer(t *testing.T) {
	at := atTerminal(t, obedient).sit("agent")
	at.on("> ", command("touch early")+"\ry\r")
	at.on("Approve?", "maybe\r")
	at.on("Type y to approve", "")
	at.on("Approve?", "\x03")
	at.on("Stopped", "")
	at.on("> ", command("echo $((6*7))")+"\r")
	at.on("Approve?", "/approve\r")
	at.on("42\r\n", "")
	at.on("> ", "\x04")
	at.end()
	if _, err := os.Stat(filepath.Join(gateway.Workspaces(at.Dir), "cli-operator", "early")); err == nil {
		t.Error("a y typed ahead approved the command")
	}
}

func TestContinuedConversationSaysWhatIsWaiting(t *testing.T) {
	s := atTerminal(t, obedient)
	at := s.sit("agent", "-c", "trip", "-m", `call user_input {"question": "Where to?"}`)
	at.on("> ", "\x04")
	at.end()
	at = s.sit("agent", "-c", "trip")
	at.on("Waiting for an answer", "")
	at.on("> ", "Hills\r")
	at.on("result: Hills", "")
}

func TestTurnGoesOnWhenTheTerminalThatServedItLeaves(t *testing.T) {
	var calls atomic.Int32
	goOn := make(chan struct{})
	s := atTerminal(t, func(r model.Request) model.Reply {
		calls.Add(1)
		reply := obedient(r)
		reply.Hold = goOn
		return reply
	})
	first := s.sit("agent")
	first.on("> ", "")
	second := s.sit("agent", "-m", "hello")
	s.until("the model is called", func() bool { return calls.Load() == 1 })
	first.on("", "\x04")
	first.end()
	close(goOn)
	second.on("echo: hello (after 0 messages)", "")
	second.end()
	if n := calls.Load(); n != 2 {
		t.Errorf("the model was called %d times, want once by each terminal", n)
	}
}

func TestWordsBeforeAQuestionAreShownOnce(t *testing.T) {
	ask := model.Reply{Text: "Let me see.", Calls: []model.Call{model.Tool("user_input", map[string]any{"question": "Where to?"})}}
	at := atTerminal(t, model.Replies(ask)).sit("agent", "-m", "plan a trip")
	if shown := at.on("> ", ""); strings.Count(shown, "Let me see.") != 1 || !strings.Contains(shown, "\nWhere to?") {
		t.Errorf("the terminal shows %q", shown)
	}
}

func TestWhatIsTypedDuringATurnWaitsForThePrompt(t *testing.T) {
	goOn := make(chan struct{})
	at := atTerminal(t, model.Replies(model.Reply{Text: "At last.", Hold: goOn})).sit("agent")
	at.on("> ", "hello\r")
	at.until("the model is asked", func() bool { return len(at.Model.Requests()) == 1 })
	at.on("", "early")
	close(goOn)
	if shown := at.on("At last.", ""); strings.Contains(shown, "early") {
		t.Errorf("the terminal shows %q", shown)
	}
	at.on("> early", "")
}
