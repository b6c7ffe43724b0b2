package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/stage"
)

// says runs the CLI, and checks its success and its output.
func (s *scene) says(succeeds bool, want string, args ...string) {
	s.t.Helper()
	output, err := s.Command(args...).CombinedOutput()
	if (err == nil) != succeeds || !strings.Contains(string(output), want) || strings.Contains(string(output), stage.APIKey) {
		s.t.Fatalf("clawgate %q ended with %v and printed %q, want %q", args, err, output, want)
	}
}

func TestEditsOfTheFileApplyAndBadOnesAreReported(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.start()
	s.admin.Say("zero")
	s.expect(s.admin, "echo: zero")
	good, err := os.ReadFile(config.Path(s.Dir))
	if err != nil {
		t.Fatal(err)
	}
	write := func(content string) {
		if err := os.WriteFile(config.Path(s.Dir), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	write("{\n\"language\": \"zh\",\n}")
	s.until("the mistake is logged", func() bool { return strings.Contains(s.Log(), "line 3") })
	s.says(true, "the last edit is refused", "status")
	s.says(false, "line 3", "config", "validate")
	s.admin.Say("one")
	s.expect(s.admin, "echo: one")

	notepad := "\ufeff" + strings.ReplaceAll(strings.Replace(string(good), "{", `{"language": "zh",`, 1), "\n", "\r\n")
	write(notepad)
	s.until("the edit is in force", func() bool { return strings.Contains(s.Log(), "the edited settings are in force") })
	s.says(true, "is valid", "config", "validate")
	s.admin.Say("/help")
	s.expect(s.admin, "命令")
}

func TestConfigSetReachesTheRunningGateway(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.start()
	s.admin.Say("zero")
	s.expect(s.admin, "echo: zero")
	s.says(true, "in force", "config", "set", "models.main.model", "7", "Limits.iterations", "5")
	s.says(true, "5\n", "config", "get", "limits.iterations")
	s.says(true, `"api_key": "[secret]"`, "config", "get")
	s.admin.Say("one")
	s.expect(s.admin, "echo: one")
	if body := string(s.Model.Requests()[1].Body); !strings.Contains(body, `"model":"7"`) {
		t.Errorf("the request was %.200s", body)
	}

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := taken.Addr().String()
	s.says(false, "Nothing was changed", "config", "set", "limits.iterations", "6", "console.listen", address)
	s.says(true, "5\n", "config", "get", "limits.iterations")
	taken.Close()
	s.says(true, "in force", "config", "set", "console.listen", address)
	health, err := http.Get(fmt.Sprint("http://", address, "/healthz"))
	if err != nil {
		t.Fatal(err)
	}
	health.Body.Close()

	s.says(true, "in force", "config", "unset", "limits.iterations")
	s.says(false, "its default holds", "config", "get", "limits.iterations")
	s.says(true, "nothing was changed", "config", "unset", "models.mian")
	s.says(true, "in force", "config", "set", "channels.telegram.require_mention", "False")
}

func TestSettingsThatAreSetAtOnceAreAllKept(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	if err := config.Write(s.Dir, s.Config); err != nil {
		t.Fatal(err)
	}
	var commands errgroup.Group
	for i := range 6 {
		commands.Go(s.Command("config", "set", fmt.Sprint("limits.daily_tokens.people.telegram:", i), "7").Run)
	}
	if err := commands.Wait(); err != nil {
		t.Fatal(err)
	}
	if kept := s.cli("config", "get", "limits.daily_tokens.people"); strings.Count(kept, "telegram") != 6 {
		t.Errorf("the file holds %s", kept)
	}
}
