package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/store"
)

// slowAt is the obedient model, but it holds its answer to one message until it is let go.
func slowAt(message string) (script func(model.Request) model.Reply, asked *atomic.Int32, letGo func()) {
	asked, hold := new(atomic.Int32), make(chan struct{})
	return func(r model.Request) model.Reply {
		reply := obedient(r)
		if strings.HasSuffix(r.Last().Text, message) {
			asked.Add(1)
			reply.Hold = hold
		}
		return reply
	}, asked, sync.OnceFunc(func() { close(hold) })
}

func (s *scene) backup() string {
	s.t.Helper()
	archive := filepath.Join(s.t.TempDir(), "backup.zip")
	s.cli("backup", archive)
	return archive
}

// moveOut stops the gateway for good, and gives the scene a data directory at another path.
func (s *scene) moveOut() {
	s.t.Helper()
	s.Kill()
	if err := os.RemoveAll(s.Dir); err != nil {
		s.t.Fatal(err)
	}
	s.Dir = filepath.Join(s.t.TempDir(), `new "home" & 100%`)
}

func TestABackupUnderLoadRestoresElsewhereAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	needShell(t)
	script, asked, letGo := slowAt("pay the bill")
	defer letGo()
	s := newScene(t, script)
	writer, paying, planner, owed := s.member(2), s.member(3), s.member(4), s.member(5)
	s.start()
	own := map[string]string{"policies/strict.json": `{"default": "ask"}`, "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nTidy up.\n"}
	for name, content := range own {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(s.Dir, name)), 0o700)
		if err := os.WriteFile(filepath.Join(s.Dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tell := func(seat telegram.Seat, message, want string) { seat.Say(message); s.expect(seat, want) }
	tell(writer, order("write_file", object{"path": "notes/plan.txt", "content": "the plan"}), "result:")
	tell(writer, order("cd", object{"path": "notes"}), "telegram-2/notes")
	tell(planner, order("cron", object{"action": "add", "kind": "reminder", "message": "water the plants", "every_seconds": 3600}), "Scheduled")
	tell(s.admin, command("echo approved >> log; cat log"), "Approval needed")
	tell(owed, order("write_file", object{"path": "report.txt", "content": "the report"}), "result:")
	lift := s.Telegram.Inject(telegram.On{Method: "sendDocument"}, telegram.Fail(500, "Internal Server Error"))
	owed.Say(order("send_file", object{"path": "report.txt"}))
	paying.Say("pay the bill")
	s.until("a turn is under way, and a file is owed", func() bool { return asked.Load() == 1 && len(s.Telegram.Calls("sendDocument")) > 0 })

	load, stop := context.WithCancel(t.Context())
	var crowd sync.WaitGroup
	var answered [8]atomic.Int32
	for i := range answered {
		crowd.Go(func() {
			for seat, n := s.member(int64(100+i)), int32(1); load.Err() == nil; n++ {
				seat.Say(order("write_file", object{"path": fmt.Sprintf("%d.txt", n), "content": "x"}))
				if _, err := await(load, s.Telegram, seat, fmt.Sprintf(" to %d.txt", n)); err == nil {
					answered[i].Store(n)
				}
			}
		})
	}
	var before [len(answered)]int32
	for i := range answered {
		s.until("the crowd is at work", func() bool { before[i] = answered[i].Load(); return before[i] > 0 })
	}
	archive := s.backup()
	stop()
	crowd.Wait()
	if output, err := s.Command("restore", archive).CombinedOutput(); err == nil || !strings.Contains(string(output), "stop it") {
		t.Errorf("over a running gateway: %v, %s", err, output)
	}

	s.moveOut()
	lift()
	letGo()
	s.cli("restore", archive)
	for name, content := range own {
		if got, err := os.ReadFile(filepath.Join(s.Dir, name)); string(got) != content {
			t.Errorf("%s holds %q: %v", name, got, err)
		}
	}
	if status, _ := s.Command("status").CombinedOutput(); !strings.Contains(string(status), "scripted") {
		t.Errorf("the settings are gone: %s", status)
	}
	for i, n := range before {
		if _, err := os.Stat(s.workspace(int64(100+i), fmt.Sprintf("%d.txt", n))); err != nil {
			t.Errorf("a file that was reported written before the backup: %v", err)
		}
	}
	s.start()
	tell(writer, "hello", "echo: hello (after 8 messages)")
	tell(writer, order("read_file", object{"path": "plan.txt"}), "the plan")
	tell(planner, "/jobs", "/jobs pause 1")
	s.expect(paying, "not taken it up again")
	s.expect(owed, "may have seen")
	if sent := owed.Messages(); !strings.Contains(fmt.Sprint(sent), "report.txt") || s.totals().Failed > 0 {
		t.Errorf("the file that was owed: %+v", sent)
	}
	code := regexp.MustCompile(`/approve \w+`).FindString(s.expect(s.admin, "is open again").Text)
	s.admin.Say(code)
	// What is approved is what runs, so a call that now names another folder is shown again.
	s.admin.Press(s.expect(s.admin, `new "home"`), 0)
	s.expect(s.admin, "result:")
	if log, _ := os.ReadFile(s.workspace(1, "log")); string(log) != "approved\n" || asked.Load() != 1 {
		t.Errorf("the command left %q, and the bill was taken up %d times", log, asked.Load())
	}
}

func TestRestoreSkipsDueJobsAndOpenWorkUnlessToldToResume(t *testing.T) {
	t.Parallel()
	script, asked, letGo := slowAt("pay the bill")
	defer letGo()
	s := newScene(t, script)
	paying, planner := s.member(2), s.member(3)
	s.start()
	planner.Say(order("cron", object{"action": "add", "kind": "task", "message": "order lunch", "every_seconds": 3600}))
	s.expect(planner, "Scheduled")
	s.settle()
	paying.Say("pay the bill")
	s.until("the turn is under way", func() bool { return asked.Load() == 1 })
	s.Kill()
	letGo()
	db, err := store.Open(s.Dir, slog.New(slog.DiscardHandler))
	if err == nil {
		err = db.Write(func(tx *store.Tx) error {
			job, _ := tx.NextJob([]string{"telegram"})
			job.NextAt = tx.Now.Add(-time.Minute)
			return tx.SaveJob(job)
		})
		db.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	archive := s.backup()

	if said := s.cli("restore", archive); !strings.Contains(said, "Requests stopped: 1. Jobs skipped: 1.") {
		t.Error(said)
	}
	s.start()
	s.expect(paying, "not taken it up again")
	s.expect(planner, "I have skipped it")
	s.settle()
	if asked.Load() != 1 || len(showing(planner, "echo: ")) > 0 || s.totals().Jobs != 1 {
		t.Errorf("work was taken up again, or the job is gone: %+v", s.totals())
	}

	s.moveOut()
	s.cli("restore", "--resume", archive)
	s.start()
	s.expect(paying, "echo: pay the bill")
	s.expect(planner, "order lunch (after")
}

func TestARestoredGatewayDoesNotCatchUpOnWhatItHadAnswered(t *testing.T) {
	t.Parallel()
	s, venues := across(t, obedient, "discord", "feishu")
	s.open(venues...)
	converse := func(message string) {
		for _, v := range venues {
			v.Lenient()
			v.Direct(2).Say(message)
			v.expect(v.Direct(2), "echo: "+message)
		}
		s.rest()
	}
	converse("before")
	archive := s.backup()
	converse("after")
	s.moveOut()
	s.cli("restore", archive)
	s.open(venues...)
	converse("restored")
	for _, v := range venues {
		v.expect(v.Direct(2), "echo: restored (after 2 messages)")
		if len(holding(v.Direct(2), "echo: after")) != 1 {
			t.Errorf("%s shows:\n%s", v.Name(), transcript(v.Direct(2)))
		}
	}
}

func TestWithPostgresABackupHoldsTheFilesAndSaysSo(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.cli("token", "create", "left-in-sqlite")
	if err := os.WriteFile(filepath.Join(s.Dir, "config.json"), []byte(`{"database": {"url": "${NOT_SET_HERE}"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	archive := filepath.Join(t.TempDir(), "files.zip")
	backedUp := s.cli("backup", archive)
	s.moveOut()
	restored := s.cli("restore", archive)
	if _, err := os.Stat(filepath.Join(s.Dir, store.FileName)); err == nil || !strings.Contains(backedUp, "pg_dump") || !strings.Contains(restored, "pg_restore") {
		t.Errorf("it said %q and %q, and restored a database: %v", backedUp, restored, err == nil)
	}
}
