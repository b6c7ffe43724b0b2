package bus

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

func TestRestoreStopsWhatCouldRepeatAndKeepsWhatWaits(t *testing.T) {
	spool, taken := t.TempDir(), time.Now().AddDate(0, 0, -7)
	s := storetest.Open(t, t.TempDir(), quiet)
	defer s.Close()
	b := New(s, Config{}, quiet)
	tasks, wanted := map[string]*store.Task{}, map[string]store.TaskState{}
	pause := &store.Pause{Kind: store.PauseApproval, State: store.PausePending, ExpiresAt: store.Instant(taken.Add(time.Hour).UnixMilli())}
	err := b.transact(func(d *desk) (err error) {
		add := func(name, chat string, task store.Task, want store.TaskState) *line {
			l, lineErr := d.lineAt(Place{Channel: "test", Chat: chat})
			if task.ConversationID = l.ID; task.ParentID != 0 {
				task.Brief = &store.Brief{}
			}
			tasks[name], wanted[name], err = &task, want, errors.Join(err, lineErr, d.tx.AddTask(&task))
			return l
		}
		add("a batch", "team", store.Task{State: store.TaskWaitingChildren}, store.TaskFailed)
		add("its item at work", "team", store.Task{State: store.TaskRunning, ParentID: tasks["a batch"].ID}, store.TaskCancelled)
		add("its next item", "team", store.Task{State: store.TaskQueued, ParentID: tasks["a batch"].ID}, store.TaskCancelled)
		add("an erasure", "leaving", store.Task{State: store.TaskRunning, Kind: store.TaskErase}, store.TaskRunning)
		l := add("a request", "asked", store.Task{State: store.TaskWaitingApproval}, store.TaskWaitingApproval)
		pause.TaskID, pause.ConversationID = tasks["a request"].ID, l.ID
		err = errors.Join(err, d.tx.AddPause(pause), os.WriteFile(filepath.Join(spool, "owed"), nil, 0o600))
		return errors.Join(err, d.write("test:admin", Outbound{Kind: store.OutboundApproval, PauseID: pause.ID, Text: "prompt"}),
			d.write("test:files", Outbound{Text: "sent meanwhile", File: &File{Path: "gone"}}), d.write("test:files", Outbound{Text: "owed", File: &File{Path: "owed"}}))
	})
	if err != nil {
		t.Fatal(err)
	}

	doubts, err := b.SettleRestored(taken, func(f *File) string { return filepath.Join(spool, f.Path) })
	if err != nil || doubts != (Doubts{Stopped: 1, Unsent: 2, Pauses: 1}) {
		t.Fatalf("%+v, %v", doubts, err)
	}
	for name, task := range tasks {
		if got, err := s.Task(task.ID); err != nil || got.State != wanted[name] {
			t.Errorf("%s is %+v: %v", name, got, err)
		}
	}
	if p, _ := s.Pause(pause.ID); p.State != store.PausePending || time.Until(p.ExpiresAt.Time()).Round(10*time.Minute) != time.Hour {
		t.Errorf("the approval is %s until %v", p.State, p.ExpiresAt.Time())
	}
	for chat, want := range map[string][]string{
		"team": {"not taken it up again"}, "leaving": nil, "files": {"owed", "may have seen"}, "admin": {"prompt", "may have seen", "/approve " + pause.Code},
	} {
		found, _ := s.FindChat("test", chat)
		owed, _ := s.ThreadOutbounds(found.ID, "")
		if len(owed) != len(want) {
			t.Fatalf("%s is owed %d messages, want %q", chat, len(owed), want)
		}
		for i, o := range owed {
			if !strings.Contains(o.Text, want[i]) {
				t.Errorf("%s is told %q, want %q", chat, o.Text, want[i])
			}
		}
	}
}
