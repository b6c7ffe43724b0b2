package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// patience only ends a test that has failed; no test depends on being quicker.
const patience = 90 * time.Second

// binary is the real program, built once for this package's tests.
var binary string

func TestMain(m *testing.M) {
	// These tests mostly wait, for pacing and for backoff. A -parallel flag is read later, and wins.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(withBinary(m.Run))
}

func withBinary(run func() int) int {
	if binary = os.Getenv("CLAWGATE_TEST_BINARY"); binary != "" { // .ci/bench builds one for all its runs
		return run()
	}
	dir, err := os.MkdirTemp("", "clawgate-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-o", dir+string(filepath.Separator))
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build.Args = append(build.Args, "-race")
	}
	if output, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build clawgate: %v\n%s", err, output)
		return 1
	}
	binary = filepath.Join(dir, "clawgate")
	return run()
}

// A scene is the binary between the emulators, with checks that hold for every story.
type scene struct {
	*stage.Stage
	t     testing.TB
	admin telegram.Seat
	// database is the URL of the PostgreSQL, if there is one.
	database string
}

func newScene(t testing.TB, script func(model.Request) model.Reply) *scene {
	t.Helper()
	s, err := stage.New(binary, t.TempDir(), telegram.New(telegram.Options{NoRateLimits: true}), model.New(script))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Close()
		if refusals := s.Model.Refusals(); len(refusals) > 0 {
			t.Errorf("the model refused requests: %q", refusals)
		}
		for _, banned := range []string{stage.APIKey, telegram.Token, "DATA RACE", "panic"} {
			if strings.Contains(s.Log(), banned) {
				t.Errorf("the log holds %q", banned)
			}
		}
		if t.Failed() {
			t.Logf("the end of the gateway's log:\n%s", text.Tail(s.Log(), 1<<20))
		}
	})
	return &scene{Stage: s, t: t, admin: s.Telegram.Direct(telegram.User{ID: stage.Admin, Name: "Admin"})}
}

func (s *scene) start() {
	s.t.Helper()
	if err := s.Start(); err != nil {
		s.t.Fatal(err)
	}
}

// crash kills the gateway once it has recorded what it sent, so that no message is repeated, and starts it again.
func (s *scene) crash() {
	s.t.Helper()
	s.until("the outbox is empty", func() bool { return s.totals().Pending == 0 })
	s.Kill()
	s.start()
}

func (s *scene) member(id int64) telegram.Seat {
	return s.Telegram.Direct(telegram.User{ID: id, Name: fmt.Sprint("Member ", id)})
}

func (s *scene) workspace(chat int64, name string) string {
	return filepath.Join(gateway.Workspaces(s.Dir), fmt.Sprint("telegram-", chat), name)
}

func (s *scene) view(read func(store.Reader) error) error {
	if s.database != "" {
		return store.ViewPostgres(s.database, read)
	}
	return store.View(s.Dir, read)
}

func (s *scene) totals() store.Totals {
	s.t.Helper()
	var totals store.Totals
	err := s.view(func(r store.Reader) (err error) {
		totals, err = r.Totals()
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return totals
}

// settle waits until the gateway has nothing left to do.
func (s *scene) settle() {
	s.t.Helper()
	s.until("Telegram has handed over everything", func() bool { return s.Telegram.Unacknowledged() == 0 })
	s.rest()
}

func (s *scene) until(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// expect waits for a message that holds some text.
func (s *scene) expect(seat telegram.Seat, text string) telegram.Message {
	s.t.Helper()
	m, err := await(s.t.Context(), s.Telegram, seat, text)
	if err != nil {
		s.t.Fatal(err)
	}
	return m
}

func await(ctx context.Context, platform *telegram.Server, seat telegram.Seat, text string) (telegram.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := platform.Wait(ctx, func() bool { return len(showing(seat, text)) > 0 }); err != nil {
		return telegram.Message{}, fmt.Errorf("no message holds %q; the chat shows %+v", text, seat.Messages())
	}
	return showing(seat, text)[0], nil
}

func showing(seat telegram.Seat, text string) []telegram.Message {
	return slices.DeleteFunc(seat.Messages(), func(m telegram.Message) bool { return !strings.Contains(m.Text, text) })
}

// obedient is a model that does as it is told: "call TOOL JSON" calls a tool and
// reports its result, "fail" is refused, and anything else is echoed.
func obedient(r model.Request) model.Reply {
	last := r.Last()
	if last.Role == "tool" {
		return model.Reply{Text: "result: " + last.Text}
	}
	said := last.Text[strings.LastIndex(last.Text, "\n")+1:]
	if _, order, ok := strings.Cut(said, "call "); ok {
		name, arguments, _ := strings.Cut(order, " ")
		return model.Reply{Calls: []model.Call{{Name: name, Arguments: arguments}}}
	}
	if said == "fail" {
		return model.Reply{Status: 401, Error: "Incorrect API key provided: " + stage.APIKey}
	}
	return model.Reply{Text: fmt.Sprintf("echo: %s (after %d messages)", said, len(r.Messages)-2)}
}

func command(line string) string {
	arguments, _ := json.Marshal(map[string]string{"command": line})
	return "call run_command " + string(arguments)
}

func needShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands of this test are for sh")
	}
}
