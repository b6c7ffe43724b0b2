package gateway_test

import (
	"testing"
	"time"
)

func TestCommandsNeedNoModel(t *testing.T) {
	story(t, func(w *world) {
		for command, reply := range map[string]string{
			"/start":   "Hello!",
			"/HELP":    "/approve ID — Approve a request",
			"/whoami":  "You are telegram:2, a member. This chat's id is telegram:2.",
			"/status":  "Idle: nothing is running or waiting.\nModel: main\nPolicy: workspace",
			"/stop":    "Nothing is running.",
			"/policy":  "The policy here is workspace.",
			"/approve": "No request is waiting",
			"/model x": "There is no such model.",
			"/hlep":    "I do not know the command /hlep.",
		} {
			w.bob.says(command)
			w.bob.gets(reply)
		}
		ada, _, _ := w.inTeam()
		ada.says("/whoami@clawgate_test_bot")
		ada.gets("You are telegram:1, an admin. This chat's id is telegram:-1001.")
		w.wantModelCalls(0)
	})
}

func TestWhatOnlyLooksLikeACommandGoesToTheAgent(t *testing.T) {
	story(t, func(w *world) {
		w.ada.says("/tmp is full")
		w.ada.says("/etc/hosts")
		w.ada.Forward(w.bob.user, "/policy unrestricted confirm")
		w.settle()
		w.ada.says("/policy")
		w.ada.gets("Re: /tmp is full", "Re: /etc/hosts", "Re: /policy unrestricted confirm", "The policy here is workspace.")
		w.has(w.prompt(), "[Forwarded from Bob]")
	})
}

func TestStopCancelsTheModelCallAndWhatIsQueued(t *testing.T) {
	story(t, func(w *world) {
		w.on("work", after(time.Minute, appendsTo("tally")))
		w.bob.says("work")
		w.bob.says("and more")
		w.bob.says("/stop")
		w.wait(time.Hour)
		w.bob.gets("Stopped.")
		w.wantModelCalls(1)
		w.wantFile(w.bob.file("tally"), "")

		w.bob.says("hello")
		w.bob.gets("Re: hello")
		w.has(w.prompt(), "work", "This turn was stopped")
	})
}

func TestOnlyRequesterOrAdminStopsATurn(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, cyd := w.inTeam()
		w.on("work", after(4*time.Minute, answer("Done.")))
		bob.says("work")
		cyd.says("/stop")
		cyd.gets("someone else's")
		cyd.says("/new")
		cyd.gets("Someone else's request is still open")

		cyd.says("hello")
		bob.says("/stop")
		bob.gets("Stopped.", "hello")

		bob.says("work")
		ada.says("/stop")
		w.wait(time.Hour)
		bob.gets("Stopped.")
	})
}

func TestStopCancelsEveryQuestion(t *testing.T) {
	story(t, func(w *world) {
		question := w.twoQuestions()
		w.bob.says("/stop")
		w.bob.gets("Stopped.")
		w.bob.seesOutcome(question, "Cancelled")
		w.bob.presses(question, 0)
		w.bob.gets("That question was cancelled")
		w.bob.says("red")
		w.bob.gets("Re: red")
	})
}

func TestNewForgetsHistoryAndKeepsFilesAndPolicy(t *testing.T) {
	story(t, func(w *world) {
		w.on("count", appendsTo("tally"), asks("Again?"))
		w.ada.says("count")
		w.ada.says("/policy manual")
		w.ada.news()
		w.ada.Say("/new")
		w.ada.says("hello")
		w.ada.says("/status")
		w.ada.gets("Stopped.", "new conversation", "Re: hello", "Policy: manual")
		w.equal("messages in the prompt", len(w.lastRequest().Messages), 2)
		w.wantFile(w.ada.file("tally"), "x")
	})
}

func TestStatusShowsWhatIsOpen(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, cyd := w.inTeam()
		w.on("choose", asks("Which one?"))
		w.on("write", appendsTo(w.outside("f")))
		w.on("think", after(time.Minute, answer("Done.")))
		bob.says("choose")
		cyd.says("write")
		request := cyd.gets("Which one?", "Approval needed")
		ada.says("think")
		cyd.says("hello")
		cyd.says("/status")
		cyd.gets("Waiting for an answer on “choose” (Bob, 40s ago).\n" +
			"Waiting for approval " + idOf(request) + " on “write” (Cyd, 30s ago).\n" +
			"Working on “think” (Ada, 20s ago).\nQueued messages: 1.")
	})
}

func TestMemberCanOnlyTightenThePolicy(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, _ := w.inTeam()
		bob.says("/policy unrestricted confirm")
		bob.says("/policy lax")
		bob.says("/policy Manual")
		bob.says("/policy workspace")
		bob.gets("Only an admin", "no such policy", "now manual", "Only an admin")
		ada.says("/policy unrestricted confirm")
		ada.says("/policy workspace")
		bob.says("/policy")
		bob.gets("only for an admin's direct chat", "now workspace", "is workspace")
	})
}

func TestUnrestrictedTakesAConfirmationAndAnAdmin(t *testing.T) {
	story(t, func(w *world) {
		w.on("write", appendsTo(w.outside("f")))
		w.ada.says("/policy unrestricted")
		w.ada.says("/policy")
		w.ada.says("/policy unrestricted confirm")
		w.ada.says("write")
		w.ada.gets("To go ahead", "is workspace", "now unrestricted", "Result:")
		w.wantFile(w.outside("f"), "x")

		w.config.Channels.Telegram.Admins[0] = "3"
		w.restart()
		w.ada.says("write")
		w.ada.gets("Approval needed")
	})
}

func TestPolicyAppliesFromTheNextCall(t *testing.T) {
	story(t, func(w *world) {
		w.on("count", appendsTo("tally"), after(15*time.Second, appendsTo("tally")))
		w.bob.says("count")
		w.bob.says("/policy manual")
		w.bob.gets("now manual", "Approval needed")
		w.wantFile(w.bob.file("tally"), "x")
	})
}
