package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/internal/emulator/stage"
)

// prints runs a command, and checks that its output holds some texts.
func (s *scene) prints(succeeds bool, command string, texts ...string) string {
	s.t.Helper()
	output, err := s.Command(strings.Fields(command)...).CombinedOutput()
	for _, text := range texts {
		if (err == nil) != succeeds || !bytes.Contains(output, []byte(text)) {
			s.t.Errorf("%s: %q is missing from\n%s\n(%v)", command, text, output, err)
		}
	}
	if bytes.Contains(output, []byte(stage.APIKey)) || bytes.ContainsRune(output, '\x1b') {
		s.t.Errorf("%s prints a secret or an escape: %q", command, output)
	}
	return string(output)
}

func TestUsageAndTracesAreReadBesideARunningGateway(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.prints(true, "usage", "Total  0")
	s.prints(true, "trace list --json", "[]")
	s.start()
	s.member(2).Say("hello \x1b[2J" + stage.APIKey)
	s.expect(s.member(2), "echo:")
	s.admin.Say(`call list_dir {"path": "."}`)
	s.expect(s.admin, "result:")

	today := time.Now().Format(time.DateOnly)
	s.prints(true, "usage --by day,person,chat --from "+today, today+"  telegram:1  telegram:1  2", "telegram:2  1")
	s.prints(true, "usage --json --chat telegram:2", `"calls": 1`)
	s.prints(true, "trace list --person telegram:2 --status Completed --from "+today+"T00:00 --to "+today, "hello", "[secret]")
	s.prints(true, "trace show 2", "call     list_dir", "answer", "loop")
	s.prints(true, "trace show 1 --call 1", "── system", "── user", "── response")
	var trace agent.Trace
	if err := json.Unmarshal([]byte(s.prints(true, "trace show 2 --json", "timeline")), &trace); err != nil || len(trace.Calls) != 2 || len(trace.Calls[1].Request) != 4 {
		t.Errorf("the trace is %+v (%v)", trace, err)
	}
	for command, problem := range map[string]string{
		"usage --from 1/2/2026": "YYYY-MM-DD", "usage --from 2026-02-02 --to 2026-02-01": "reversed", "usage --by colour": "choose among",
		"usage --chat telegram:9": "no chat", "usage --person 2": "channel:id",
		"trace list --status done": "none of", "trace list --to yesterday": "YYYY-MM-DD", "trace list --from 2026-02-02 --to 2026-02-01": "reversed",
		"trace show x": "no trace", "trace show 1 --call 2": "no call 2",
	} {
		s.prints(false, command, problem)
	}
}

func TestErasureThatIsKilledHalfWayFinishesOnRestart(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.start()
	bob := s.member(2)
	bob.Say("zqmarkerqz")
	s.expect(bob, "echo:")
	folder := func(n int) string { return s.workspace(2, fmt.Sprint("folder", n)) }
	const folders = 20
	for n := range folders * 200 {
		s.check(os.MkdirAll(folder(n%folders), 0o700))
		s.check(os.WriteFile(filepath.Join(folder(n%folders), fmt.Sprint(n)), []byte("zqmarkerqz"), 0o600))
	}
	bob.Say("/erase")
	bob.Say(regexp.MustCompile(`/erase \w+`).FindString(s.expect(bob, "To go ahead").Text))
	for began := time.Now(); time.Since(began) < patience; {
		if left, _ := os.ReadDir(s.workspace(2, "")); len(left) < folders {
			break
		}
	}
	s.Kill()
	t.Logf("killed with %d of the erasure's tasks running", s.totals().Running)
	s.start()
	s.expect(bob, "Your data is erased")
	s.Kill()
	s.check(filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("zqmarkerqz")) {
				t.Errorf("%s holds the marker", path)
			}
		}
		return err
	}))
}
