package gateway_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

// requests has the person ask for an "x" in a file outside the workspace, and returns the prompt.
func (p person) requests(name string) telegram.Message {
	p.w.Helper()
	p.w.on("write "+name, appendsTo(p.w.outside(name)))
	p.says("write " + name)
	return p.gets("Approval needed")
}

func TestC22ApprovalSurvivesRestartAndCountsOnce(t *testing.T) {
	story(t, func(w *world) {
		w.on("run it", calls("run_command", args{"command": "echo ran>> tally", "on_host": true}), answer("Done."))
		w.ada.says("run it")
		request := w.ada.gets("on the host")
		w.restart()
		w.ada.presses(request, approve)
		w.ada.gets("Done.")
		w.ada.seesOutcome(request, "Approved by Ada")
		w.ada.presses(request, approve)
		w.ada.gets("already decided")
		tally, err := os.ReadFile(w.ada.file("tally"))
		w.check(err)
		w.equal("runs", strings.Fields(string(tally)), "[ran]")
	})
}

func TestSealedReasoningOutlivesAPauseAndARestart(t *testing.T) {
	story(t, func(w *world) {
		request := w.ada.requests("a")
		w.restart()
		w.ada.presses(request, approve)
		w.wantFile(w.outside("a"), "x")
		sent := w.lastRequest()
		w.equal("the endpoint, and the reasoning sent back", []any{sent.Responses, len(sent.Messages[2].Sealed)}, []any{true, 1})
		w.wantModelCalls(2)
	}, withModel(func(c *llm.Config) { c.Provider, c.Model = "openai", "gpt-6-astra" }))
}

func TestC23ExpiredRequestDoesNotApproveAnother(t *testing.T) {
	story(t, func(w *world) {
		a := w.ada.requests("a")
		w.wait(time.Hour)
		w.ada.gets("nobody approved this call in time")
		w.ada.seesOutcome(a, "Expired")
		b := w.ada.requests("b")

		w.ada.presses(a, approve)
		w.ada.says("/approve " + idOf(a))
		w.ada.gets("has expired", "has expired")
		w.ada.says("/approve", telegram.ReplyTo(a.ID))
		w.ada.gets(idOf(b))
		w.wantFile(w.outside("b"), "")

		w.ada.presses(b, approve)
		w.wantFile(w.outside("a"), "")
		w.wantFile(w.outside("b"), "x")
	})
}

func TestC24OnlyAnApproverApproves(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, cyd := w.inTeam()
		request := bob.requests("f")
		w.has(request.Text, "Requested by Bob (telegram:2)", "The group can see the result")
		cyd.presses(request, approve)
		cyd.presses(request, reject)
		bob.presses(request, approve)
		bob.says("/approve")
		bob.gets("Only an admin", "Only an admin", "Only an admin", "Only an admin")
		w.wantFile(w.outside("f"), "")

		ada.presses(request, approve)
		bob.gets("Result:")
		w.wantFile(w.outside("f"), "x")
	})
}

func TestApprovalCoversOneCall(t *testing.T) {
	story(t, func(w *world) {
		w.on("twice", together(appendsTo(w.outside("f")), appendsTo(w.outside("f"))))
		w.ada.says("twice")
		w.ada.presses(w.ada.gets("Approval needed"), approve)
		w.ada.presses(w.ada.gets("Approval needed"), reject)
		w.ada.gets("this call was rejected")
		w.wantFile(w.outside("f"), "x")
	})
}

func TestRequestsAreDecidedInWriting(t *testing.T) {
	story(t, func(w *world) {
		a, b, c := w.ada.requests("a"), w.ada.requests("b"), w.ada.requests("c")
		w.ada.says("/approve")
		w.ada.gets("Open here: " + idOf(a) + ", " + idOf(b) + ", " + idOf(c))
		w.ada.says("/approve zzzzzz")
		w.ada.gets("no such request")

		w.ada.says("/approve " + strings.ToUpper(idOf(b)))
		w.ada.gets("is approved", "Result:")
		w.ada.says("/reject", telegram.ReplyTo(a.ID))
		w.ada.gets("is rejected", "Refused")
		w.ada.says("/approve")
		w.ada.gets("is approved", "Result:")
		for name, want := range map[string]string{"a": "", "b": "x", "c": "x"} {
			w.wantFile(w.outside(name), want)
		}
	})
}

func TestApprovalShowsItsArgumentsInFull(t *testing.T) {
	story(t, func(w *world) {
		tricky := "```\n**bold** [safe](https://example.com) <b>&amp;</b>\n````\n# rm -rf _x_"
		w.on("write", calls("write_file", args{"path": "../../../outside/f", "content": tricky + "\u202e\n" + words(9000)}))
		w.ada.says("write")
		parts := w.ada.news()
		shown := strings.Join(textsOf(parts), " ")
		w.has(shown, "write_file", w.outside("f"), tricky+"<U+202E>", "it writes outside the workspace")
		w.has(strings.Join(strings.Fields(shown), " "), words(9000))

		last := parts[len(parts)-1]
		w.equal("buttons before the end", len(parts[0].Buttons), 0)
		w.ada.presses(last, approve)
		w.ada.seesOutcome(last, "Approved")
	})
}

func TestMembersRequestReachesEveryAdmin(t *testing.T) {
	story(t, func(w *world) {
		request := w.bob.requests("f")
		adas, cyds := w.ada.gets("Requested by Bob"), w.cyd.gets("Requested by Bob")
		w.cyd.presses(cyds, approve)
		w.bob.gets("Result:")
		w.bob.seesOutcome(request, "Approved by Cyd")
		w.ada.seesOutcome(adas, "Approved by Cyd")
		w.cyd.seesOutcome(cyds, "Approved by Cyd")
		w.cyd.getsNothing()

		w.ada.presses(adas, reject)
		w.ada.gets("already decided")
		w.wantFile(w.outside("f"), "x")
	}, func(w *world) { w.config.Channels.Telegram.Admins = append(w.config.Channels.Telegram.Admins, "3") })
}

func TestAdminWhoWasAwayIsShownOnlyOpenRequests(t *testing.T) {
	story(t, func(w *world) {
		w.telegram.Block(w.ada.chat)
		w.bob.presses(w.bob.requests("a"), reject)
		w.bob.gets("Refused")
		open := w.bob.requests("b")
		w.ada.says("/start")
		w.ada.gets(idOf(open), "Hello!")
	}, provoking(403))
}

func TestBareApproveDecidesOnlyWhatWasShown(t *testing.T) {
	story(t, func(w *world) {
		w.telegram.Block(w.ada.chat)
		request := w.bob.requests("f")
		w.ada.says("/approve")
		w.wantFile(w.outside("f"), "")
		w.ada.gets("Approval needed", idOf(request))
		w.ada.says("/approve")
		w.wantFile(w.outside("f"), "x")
	}, provoking(403))
}

func TestRequesterDecidesUnderManualWhatWorkspaceAllows(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		w.on("count", appendsTo("tally"))
		bob.says("/policy manual")
		bob.says("count")
		request := bob.gets("now manual", "Approval needed")
		cyd.presses(request, approve)
		cyd.gets("Only its requester or an admin")
		bob.presses(request, approve)
		bob.gets("Result:")
		w.wantFile(bob.file("tally"), "x")
		w.ada.getsNothing()

		bob.presses(bob.requests("f"), approve)
		bob.gets("Only an admin")
	})
}

func TestHostRequestLapsesWhenSomeoneElseWrites(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, _ := w.inTeam()
		w.on("build", calls("run_command", args{"command": "echo ran> proof", "on_host": true}))
		w.on("look", looksAround())
		w.on("edit", appendsTo("Makefile"))
		ada.says("build")
		request := ada.gets("Approval needed")
		ada.says("edit")
		bob.says("look")
		ada.gets("Result:", "Result:")
		w.equal("the request", ada.current(request).Text, request.Text)

		bob.inTopic(team, 31).says("edit")
		ada.gets("someone else changed the workspace")
		ada.seesOutcome(request, "Withdrawn")
		ada.presses(request, approve)
		ada.gets("was withdrawn")
		w.wantFile(ada.file("proof"), "")
	})
}

func TestWithoutAnAdminTheCallIsRefused(t *testing.T) {
	story(t, func(w *world) {
		w.on("write", appendsTo(w.outside("f")))
		w.bob.says("write")
		w.bob.gets("the gateway has no admin")
		w.wantFile(w.outside("f"), "")
	}, func(w *world) { w.config.Channels.Telegram.Admins = nil })
}

func TestPathThatNowLeadsElsewhereIsAskedAgain(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(w.outside("precious"), "")
		request := w.ada.requests("f")
		if err := os.Symlink(w.outside("precious"), w.outside("f")); err != nil {
			w.Skip("no symbolic links here:", err)
		}
		w.ada.presses(request, approve)
		w.ada.gets(w.outside("precious"))
		w.wantFile(w.outside("precious"), "")
	})
}

func TestForgedButtonDataDecidesNothing(t *testing.T) {
	story(t, func(w *world) {
		request := w.ada.requests("f")
		id := idOf(request)
		for _, data := range []string{id, id + ":0", id + ":yes", ":y", "' OR 1=1 --:y"} {
			w.ada.PressData(request.ID, data)
			w.settle()
			w.ada.gets("no such request")
		}
		w.bob.PressData(1, request.Buttons[0][0].Data)
		w.bob.says("/approve " + id)
		w.bob.gets("no such request", "no such request")
		w.wantFile(w.outside("f"), "")

		w.on("choose", asks("Which one?", "Red"))
		w.bob.says("choose")
		question := w.bob.gets("Which one?")
		code, _, _ := strings.Cut(question.Buttons[0][0].Data, ":")
		for _, choice := range []string{"-1", "1", "y"} {
			w.bob.PressData(question.ID, code+":"+choice)
			w.settle()
			w.bob.gets("no such request")
		}
	})
}

func TestAnonymousSenderDecidesNothing(t *testing.T) {
	story(t, func(w *world) {
		ada, _, _ := w.inTeam()
		asTheGroup := telegram.With("sender_chat", args{"id": team, "type": "supergroup", "title": "Team"})
		w.on("count", appendsTo("tally"))
		ada.says("/policy manual")
		ada.says("count", asTheGroup)
		request := ada.gets("now manual", "Approval needed")
		ada.says("/approve "+idOf(request), asTheGroup)
		ada.gets("It stays open")
		w.wantFile(ada.file("tally"), "")
		ada.presses(request, approve)
		w.wantFile(ada.file("tally"), "x")
	})
}

func TestBareApproveNeedsARequestThatWasShown(t *testing.T) {
	story(t, func(w *world) {
		w.on("work", appendsTo(w.outside("a")), appendsTo(w.outside("b")))
		w.ada.says("work")
		lift := w.telegram.Inject(telegram.On{Method: "sendMessage"}, telegram.Page(502))
		defer lift()
		w.ada.says("/approve")
		w.ada.says("/approve")
		w.wantFile(w.outside("a"), "x")
		w.wantFile(w.outside("b"), "")
	})
}

func TestOnePersonsOpenRequestsAreBounded(t *testing.T) {
	story(t, func(w *world) {
		w.on("work", appendsTo(w.outside("a")))
		for range 20 {
			w.ada.says("work")
			w.ada.gets("Approval needed")
		}
		w.ada.says("work")
		w.ada.gets("too many requests")
		w.has(w.prompt(), "[17 older requests are paused]")
	})
}
