package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/platform"
	"github.com/clawgate/clawgate/internal/emulator/xiaoyi"
	"github.com/clawgate/clawgate/store"
)

// delegating returns a reply that starts a sub-agent with a task, and waits for it.
func delegating(task string) model.Reply {
	return calling("spawn", map[string]any{"task": task, "label": "helper", "wait": true})
}

// atEase waits until the gateway holds open none of the exchanges on a platform that has them.
func (t *trial) atEase(seat platform.Seat) {
	t.Helper()
	if session, ok := seat.(interface{ Tasks() []xiaoyi.Task }); ok {
		t.scene.until("the last exchange is closed", func() bool { tasks := session.Tasks(); return tasks[len(tasks)-1].Closed })
	}
}

func TestProgressIsOneMessageAndLeavesNothingHanging(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"discord", "feishu", "xiaoyi", "maixcam"} {
		t.Run(name, func(t *testing.T) {
			trial, _ := startTrial(t, func(t *trial) {
				if t.Lenient(); t.ofDevices() {
					t.scene.Config.Channels.MaixCam.Tools = []string{"spawn"}
				}
			}, name)
			seat, goOn := trial.admin, make(chan struct{})
			shows := func(edited ...string) {
				t.Helper()
				trial.scene.rest()
				trial.atEase(seat)
				var lines []string
				for _, m := range holding(seat, "Sub-agents:") {
					lines = append(lines, m.Text)
				}
				if !trial.Traits().Edits {
					edited = slices.Repeat([]string{"⏳ Sub-agents: 0 done, 0 failed, 1 remaining"}, len(edited))
				}
				if !slices.Equal(lines, edited) {
					t.Errorf("the chat shows %q, want %q", lines, edited)
				}
			}
			const done, stopped = "✅ Sub-agents: 1 done, 0 failed, 0 remaining", "⏹ Sub-agents: 0 done, 0 failed, 1 remaining"

			trial.on("cue-1", delegating("cue-slow"))
			trial.on("cue-slow", model.Reply{Text: "found it", Hold: goOn})
			seat.Say("cue-1")
			trial.expect(seat, "1 remaining")
			trial.scene.until("the message is recorded", func() bool { return trial.scene.totals().Pending == 0 })
			trial.scene.Kill()
			trial.scene.open(trial.venue)
			close(goOn)
			trial.expect(seat, "result: found it")
			shows(done)
			if trial.ofDevices() { // which send no commands
				return
			}

			trial.on("cue-2", delegating("cue-never"))
			trial.on("cue-never", model.Reply{Hold: make(chan struct{})})
			seat.Say("cue-2")
			trial.scene.until("there is a second message", func() bool { return strings.Count(transcript(seat), "Sub-agents:") == 2 })
			seat.Say("/stop")
			trial.expect(seat, "Stopped.")
			shows(done, stopped)
		})
	}
}

func TestChildsQuestionEndsTheExchangeWhileItsSiblingWorks(t *testing.T) {
	trial, _ := startTrial(t, func(*trial) {}, "xiaoyi")
	goOn := make(chan struct{})
	trial.on("cue-1", model.Reply{Calls: []model.Call{
		model.Tool("spawn", map[string]any{"task": "cue-slow"}), model.Tool("spawn", map[string]any{"task": "cue-asks", "wait": true}),
	}})
	trial.on("cue-slow", model.Reply{Text: "found it", Hold: goOn})
	trial.on("cue-asks", calling("user_input", map[string]any{"question": "Which year?"}))
	trial.admin.Say("cue-1")
	trial.expect(trial.admin, "Which year?")
	close(goOn)
	trial.atEase(trial.admin)
}

func TestFailedTurnEndsItsExchangeAsFailed(t *testing.T) {
	trial, _ := startTrial(t, func(*trial) {}, "xiaoyi")
	trial.on("cue-1", model.Reply{Status: 402})
	trial.admin.Say("cue-1")
	trial.expect(trial.admin, "no balance")
	trial.atEase(trial.admin)
	if tasks := trial.admin.(interface{ Tasks() []xiaoyi.Task }).Tasks(); tasks[len(tasks)-1].State != "failed" {
		t.Errorf("the tasks are %+v", tasks)
	}
}

func TestTerminalPrintsOnlyWhatHasChangedInAChecklist(t *testing.T) {
	before := store.Progress{Detail: "▶️ one\n⬜ two\n⬜ three", News: "📌 a note"}
	now := store.Progress{Detail: "✅ one\n▶️ two\n⬜ three", News: "📌 a note"}
	if got, want := newLines(before, now), []string{"✅ one", "▶️ two"}; !slices.Equal(got, want) {
		t.Errorf("printed %q, want %q", got, want)
	}
}
