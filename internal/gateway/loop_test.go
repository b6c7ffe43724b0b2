package gateway_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

func TestMessageSteersTheTurnAtItsNextStep(t *testing.T) {
	story(t, func(w *world) {
		w.on("paint it", after(15*time.Second, looksAround()))
		w.bob.says("paint it")
		w.bob.says("in blue")
		w.bob.gets("Re: in blue")
		w.wantModelCalls(2)
		w.equal("messages of the turn", len(w.lastRequest().Open()), 4)
	})
}

func TestMessageTooLateToSteerStartsTheNextTurn(t *testing.T) {
	story(t, func(w *world) {
		w.on("paint it", after(15*time.Second, answer("Painted.")))
		w.bob.says("paint it")
		w.bob.says("in blue")
		w.bob.gets("Painted.", "Re: in blue")
		w.has(w.prompt(), "assistant: Painted.")
	})
}

func TestOtherPeopleQueueInOrder(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, cyd := w.inTeam()
		w.on("paint it", after(25*time.Second, looksAround()), answer("Painted."))
		bob.says("paint it")
		cyd.says("me next")
		ada.says("then me")
		bob.gets("Painted.", "me next", "then me")
		w.lacks(string(w.model.Requests()[1].Body), "me next")
	})
}

func TestTurnsBeyondTheLimitWaitForASlot(t *testing.T) {
	story(t, func(w *world) {
		w.on("think", after(25*time.Second, asks("Go on?")))
		w.bob.says("think")
		w.cyd.says("hello")
		w.cyd.getsNothing()
		w.settle()
		w.bob.gets("Go on?")
		w.cyd.gets("Re: hello")
	}, func(w *world) { w.config.Limits.ParallelTasks = 1 })
}

func TestIterationLimitEndsInASummary(t *testing.T) {
	story(t, func(w *world) {
		w.model.Script(func(request model.Request) model.Reply {
			if request.Tools == nil {
				return answer("Half done.")
			}
			return appendsTo("tally")
		})
		w.bob.says("never stop")
		w.bob.gets("Half done.")
		w.wantModelCalls(31)
		w.has(w.lastRequest().Last().Text, "what is unfinished")
	})
}

func TestFailedSummaryStillSaysWhatWasDone(t *testing.T) {
	closings := map[string]model.Reply{"error": {Status: 400, Error: "no"}, "blank": answer(""), "more calls": appendsTo("tally")}
	stories(t, closings, func(w *world, closing model.Reply) {
		w.on("work", appendsTo("tally"), appendsTo("tally"), closing)
		w.bob.says("work")
		w.bob.gets("I used all 2 steps of this turn before finishing. So far I have called append_file ×2.")
		w.wantFile(w.bob.file("tally"), "xx")
		w.bob.says("go on")
		w.bob.gets("Re: go on")
	}, func(w *world) { w.config.Limits.Iterations = 2 })
}

func TestFinalAnswerEndsTheTurn(t *testing.T) {
	story(t, func(w *world) {
		w.on("finish", together(calls("final_answer", args{"text": "All done."}), appendsTo("tally")))
		w.bob.says("finish")
		w.bob.gets("All done.")
		w.wantModelCalls(1)
		w.wantFile(w.bob.file("tally"), "")
		w.bob.says("thanks")
		w.has(w.prompt(), "tool: Not run", "assistant: All done.")
	})
}

func TestBadCallsBecomeErrorResults(t *testing.T) {
	story(t, func(w *world) {
		w.on("try", together(
			calls("teleport", args{}),
			model.Reply{Calls: []model.Call{{Name: "read_file", Arguments: `{"path": oops`}}},
			calls("write_file", args{"content": "x"}),
			calls("read_file", args{"path": "missing.txt"}),
			appendsTo("tally"),
		), answer("Carried on."))
		w.bob.says("try")
		w.bob.gets("Carried on.")
		results := withRole(w.lastRequest().Messages, "tool")
		for i, want := range []string{`no tool "teleport"`, "JSON", "path", "missing.txt"} {
			w.has(results[i].Text, "Error: ", want)
		}
		w.wantFile(w.bob.file("tally"), "x")
	})
}

func TestWorkingDirectoryLastsForLaterTurns(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(w.bob.file("notes/tally"), "")
		w.on("move", calls("cd", args{"path": "notes"}))
		w.on("count", appendsTo("tally"))
		w.bob.says("move")
		w.restart()
		w.bob.says("count")
		w.wantFile(w.bob.file("notes/tally"), "x")
		w.has(w.prompt(), "cwd "+w.bob.file("notes")+"]")
	})
}

func TestC28NoVisibleTextGivesANotice(t *testing.T) {
	replies := map[string]model.Reply{
		"nothing":               {},
		"white space":           answer(" \n\t"),
		"zero-width space":      answer("\u200b\n"),
		"only thinking":         {Reasoning: "Hmm."},
		"only inline thinking":  {Reasoning: "Hmm.", Style: model.InlineThinking},
		"cut off while at that": {Reasoning: "Hmm.", Finish: "length"},
	}
	stories(t, replies, func(w *world, reply model.Reply) {
		w.on("hello", reply)
		w.bob.says("hello")
		w.has(w.bob.gets("The model").Text, " an answer. ")
		w.bob.says("again")
		w.bob.gets("Re: again")
	})
}

func TestC28MarkupThatShowsNothingIsNotSilence(t *testing.T) {
	story(t, func(w *world) {
		for i, blank := range []string{"```\n```", "[a]: https://example.com", "<br>", "#", ">", "\u200b", "&nbsp;", "[]()"} {
			w.on(fmt.Sprint("answer ", i), answer(blank))
			w.bob.says(fmt.Sprint("answer ", i))
			w.equal("messages for the answer "+blank, len(w.bob.news()), 1)

			w.on(fmt.Sprint("ask ", i), asks(blank), answer("Noted."))
			w.bob.says(fmt.Sprint("ask ", i))
			w.equal("messages for the question "+blank, len(w.bob.news()), 1)
			w.bob.says("yes")
			w.bob.gets("Noted.")
		}
	})
}

func TestAnswerCutAtTheOutputLimitSaysSo(t *testing.T) {
	story(t, func(w *world) {
		w.on("essay", model.Reply{Text: "Once upon a", Finish: "length"})
		w.bob.says("essay")
		w.bob.gets("Once upon a", "cut off at the model's output limit")
	})
}
