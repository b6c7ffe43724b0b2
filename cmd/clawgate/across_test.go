package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/discord"
	"github.com/clawgate/clawgate/internal/emulator/platform"
)

func TestCameraPausesAndAlertsGoToItsOwnerOnAnyPlatform(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"telegram", "feishu", "discord"} {
		t.Run(name, func(t *testing.T) {
			var member platform.Seat
			owner, others := startTrial(t, func(t *trial) {
				member = t.Group(1, 0, 2)
				t.scene.Config.Channels.MaixCam.Owner = t.venue.Name() + ":" + member.ChatID()
			}, name, "maixcam")
			cameras := others[0]
			door, yard := cameras.Direct(1), cameras.Direct(2)

			owner.on("cue-1", calling("user_input", map[string]any{"question": "Let them in?"}))
			door.Say("cue-1")
			question := owner.expect(member, "Let them in?")
			door.Say("cue-2") // what a camera sees is no answer
			cameras.expect(door, "heard cue-2")
			owner.restart()
			member.Say("yes")
			cameras.expect(door, "yes")
			if now := owner.expect(member, "Answered by"); now.ID != question.ID || !strings.Contains(now.Text, cameras.UserID(1)) {
				t.Errorf("the question now shows %q", now.Text)
			}

			owner.on("cue-3", calling("message", map[string]any{"content": "Someone is in the yard."}))
			yard.Say("cue-3")
			owner.expect(member, "Someone is in the yard.")
			cameras.expect(yard, "for cue-3")

			owner.on("cue-4", calling("read_file", map[string]any{"path": "../../none"}))
			door.Say("cue-4")
			member.Press(owner.expect(member, "Approval needed"), 0)
			owner.expect(member, "Only an admin")
			owner.admin.Press(owner.expect(owner.admin, "Approval needed"), 0)
			owner.expect(member, "Approved by")
			cameras.expect(door, "for cue-4")

			owner.on("cue-5", calling("run_command", map[string]any{"command": "true"}))
			door.Say("cue-5")
			cameras.expect(door, `there is no tool "run_command"`)
			if got := transcript(yard); len(yard.Messages()) != 1 || strings.Contains(transcript(door), "Let them in") {
				t.Errorf("the yard's camera was sent %q, and the door's %q", got, transcript(door))
			}
		})
	}
}

func TestOwnerIsNotToldThatACamerasContextIsFull(t *testing.T) {
	owner, others := startTrial(t, func(t *trial) {
		main := t.scene.Config.Models["main"]
		main.ContextWindow = 6000
		t.scene.Config.Models["main"] = main
	}, "telegram", "maixcam")
	for i := range 120 {
		door, seen := others[0].Direct(1), fmt.Sprintf("cue-%dx", i)
		door.Say(seen)
		others[0].expect(door, seen)
	}
	owner.shows(owner.admin, "context", 0, 0)
	owner.shows(owner.admin, "Context", 0, 0)
}

func TestApprovalReachesAdminsOnEveryChannelAndAllCopiesShowTheOutcome(t *testing.T) {
	home, others := startTrial(t, func(*trial) {}, "discord", "telegram", "feishu")
	for i, decider := range others {
		member, said := home.Direct(2+i), fmt.Sprint("cue-", i)
		home.on(said, calling("list_dir", map[string]any{"path": "../" + said}))
		member.Say(said)
		decider.Direct(1).Press(decider.expect(decider.Direct(1), said), i) // the first approves, the second rejects
		outcome := []string{"Approved by", "Rejected by"}[i]
		home.expect(member, "for "+said)
		for _, v := range append(others, home.venue) {
			if shown := v.expect(v.Direct(1), outcome); !strings.Contains(shown.Text, said) || len(shown.Buttons) > 0 {
				t.Errorf("%s shows %+v", v.Name(), shown)
			}
		}
		home.expect(member, outcome)
	}
}

func TestLinkedAccountAnswersFromAnotherPlatformWithAFile(t *testing.T) {
	home, others := startTrial(t, func(*trial) {}, "feishu", "discord")
	away := others[0]
	here, there := home.Direct(2), away.Direct(5)
	here.Say("/link")
	there.Say(regexp.MustCompile(`/link \w+`).FindString(home.expect(here, "Within 10 minutes").Text))
	here.Press(home.expect(here, "Link this account"), 0)
	there.Press(away.expect(there, "Link this account"), 0)
	away.expect(there, "now linked")

	home.on("cue-1", calling("user_input", map[string]any{"question": "Which file?"}))
	here.Say("cue-1")
	home.expect(here, "Which file?")
	there.Say("/pending")
	away.expect(there, "Which file?")
	there.SendFile("notes.txt", []byte("from the other platform"))
	home.expect(here, "Attached, 23 bytes")
	away.expect(there, "Answered by")
}

func TestDiscordCatchesUpOnSomeoneWhoWasListedWhileItRan(t *testing.T) {
	t.Parallel()
	s, venues := across(t, obedient, "discord")
	v := venues[0]
	v.Lenient()
	s.Config.Channels.Discord.AllowFrom = nil
	s.open(v)
	s.cli("config", "set", "channels.discord.allow_from", `["`+v.UserID(7)+`"]`)
	server := v.Driver.(interface {
		Set(func(*discord.Conditions))
		Disconnect()
		ForgetSessions()
	})
	server.Set(func(c *discord.Conditions) { c.Unreachable = true })
	server.Disconnect()
	server.ForgetSessions()
	v.Direct(7).Say("missed")
	server.Set(func(c *discord.Conditions) { c.Unreachable = false })
	v.expect(v.Direct(7), "echo: missed")
}
