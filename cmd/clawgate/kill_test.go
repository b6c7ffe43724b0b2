package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func TestC01KillWhileTheModelAnswers(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newScene(t, model.Replies(model.Reply{Text: "the answer", Hold: release}))
	topic := s.Telegram.Topic(-1001, 31, telegram.User{ID: 2, Name: "Bo"})
	topic.Say(telegram.Mention + " a question")
	s.start()
	s.until("the model is asked, and Telegram has forgotten the message", func() bool {
		return len(s.Model.Requests()) == 1 && s.Telegram.Unacknowledged() == 0
	})
	s.crash()
	close(release)

	s.expect(topic, "the answer")
	s.settle()
	if all := s.Telegram.Messages(-1001); len(all) != 1 || all[0].Thread != 31 {
		t.Errorf("want one answer in topic 31, got %+v", all)
	}
}

func TestC04StoredReplySurvivesKillAndOutage(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	lift := s.Telegram.Inject(telegram.On{Method: "sendMessage"}, telegram.Page(502))
	s.admin.Say("hello")
	s.start()
	s.until("a send has failed", func() bool { return len(s.Telegram.Calls("sendMessage")) > 0 })
	s.Kill()
	s.start()
	lift()

	s.expect(s.admin, "echo: hello")
	s.settle()
	if asked, shown := len(s.Model.Requests()), len(s.admin.Messages()); asked != 1 || shown != 1 {
		t.Errorf("the model was asked %d times and the chat shows %d messages; want one of each", asked, shown)
	}
}

func TestC22ApprovalSurvivesKill(t *testing.T) {
	t.Parallel()
	needShell(t)
	s := newScene(t, obedient)
	s.admin.Say(command("echo once >> effects"))
	s.start()
	approval := s.expect(s.admin, "Approval needed")
	s.crash()

	s.admin.Press(approval, 0)
	s.expect(s.admin, "result: ")
	s.admin.Press(approval, 0)
	s.expect(s.admin, "already decided")
	s.settle()
	if effects, _ := os.ReadFile(s.workspace(1, "effects")); string(effects) != "once\n" {
		t.Errorf("the command left %q", effects)
	}
}

func TestCommandCaughtByAKillIsEndedAndNotRepeated(t *testing.T) {
	t.Parallel()
	needShell(t)
	s := newScene(t, obedient)
	// Its id would be one of its own namespace, so the child is known by its argument.
	child := fmt.Sprint("sleep 600.", os.Getpid())
	childRuns := func() bool {
		all, err := exec.Command("ps", "-A", "-o", "args=").Output()
		if err != nil {
			t.Fatal(err)
		}
		return slices.Contains(strings.Split(string(all), "\n"), child)
	}
	s.admin.Say(command("echo began >> effects; " + child + " & wait"))
	s.start()
	s.admin.Press(s.expect(s.admin, "Approval needed"), 0)
	s.until("the command runs", childRuns)
	s.crash()

	s.expect(s.admin, "its outcome is unknown")
	if effects, _ := os.ReadFile(s.workspace(1, "effects")); string(effects) != "began\n" {
		t.Errorf("the command left %q", effects)
	}
	s.until("the command's child has ended", func() bool { return !childRuns() })
}

func TestPreviewLeftByAKillBecomesTheAnswer(t *testing.T) {
	t.Parallel()
	s := newScene(t, model.Replies(
		model.Reply{Text: "a first attempt", Fault: model.Stall},
		model.Reply{Text: "the second attempt"},
	))
	group := s.Telegram.Group(-1001, telegram.User{ID: 2, Name: "Bo"})
	group.Say(telegram.Mention + " write")
	s.start()
	s.expect(group, "a first attempt")
	s.until("the preview is recorded", func() bool { return s.totals().Previews == 1 })
	s.crash()

	s.expect(group, "the second attempt")
	s.settle()
	if shown := group.Messages(); len(shown) != 1 {
		t.Errorf("the group shows %+v", shown)
	}
}

func TestTaskThatKillsTheGatewayIsTriedAloneAndGivenUp(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newScene(t, func(r model.Request) model.Reply {
		if strings.Contains(r.Last().Text, "poison") {
			return model.Reply{Hold: make(chan struct{})}
		}
		return model.Reply{Text: "innocent answer", Hold: release}
	})
	poison, innocent := s.member(2), s.member(3)
	poison.Say("poison")
	innocent.Say("hello")
	s.start()
	for life := 1; life <= 5; life++ {
		s.until("both tasks are at the model", func() bool { return len(s.Model.Requests()) == 2*life })
		s.crash()
	}
	s.until("the first suspect is at the model", func() bool { return len(s.Model.Requests()) == 11 })
	if totals := s.totals(); totals.Running != 1 || totals.Queued != 1 {
		t.Fatalf("the suspect does not run alone: %+v", totals)
	}
	s.crash()
	close(release)

	s.expect(poison, "given it up")
	s.expect(innocent, "innocent answer")
	poison.Say("something else")
	s.expect(poison, "innocent answer")
}

func TestSignalStopsCleanlyAndTheTurnResumes(t *testing.T) {
	t.Parallel()
	needShell(t)
	release := make(chan struct{})
	s := newScene(t, model.Replies(model.Reply{Text: "the answer", Hold: release}))
	s.admin.Say("hello")
	// More stops than would mark the task as the cause, had they been crashes.
	for life := 1; life <= 7; life++ {
		s.start()
		s.until("the model is asked", func() bool { return len(s.Model.Requests()) == life })
		if err := s.Stop(syscall.SIGTERM); err != nil {
			t.Fatalf("the gateway did not end cleanly: %v", err)
		}
	}
	close(release)
	s.start()
	s.expect(s.admin, "the answer")
}
