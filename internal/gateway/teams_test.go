package gateway_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/store"
)

func spawns(task string, more ...args) model.Reply {
	with := args{"task": task}
	for _, extra := range more {
		maps.Copy(with, extra)
	}
	return calls("spawn", with)
}

var awaited = args{"wait": true}

func byChild(r model.Request) bool {
	return strings.Contains(r.Messages[0].Text, "one part of a larger job")
}

// childRequests returns those of children whose task holds some text.
func (w *world) childRequests(task string) []model.Request {
	return slices.DeleteFunc(w.model.Requests(), func(r model.Request) bool { return !byChild(r) || !strings.Contains(r.Messages[1].Text, task) })
}

// wantNothingLeft checks that no task or pause is open.
func (w *world) wantNothingLeft() {
	w.Helper()
	totals, err := w.store.Totals()
	w.check(err)
	pause, err := w.store.NextToExpire()
	w.check(err)
	w.equal("open work", []any{totals.Queued, totals.Running, totals.Questions, totals.Approvals, pause}, []any{0, 0, 0, 0, (*store.Pause)(nil)})
}

// finds returns the one message among the news that holds some text.
func (p person) finds(text string) telegram.Message {
	p.w.Helper()
	news := p.news()
	found := slices.DeleteFunc(slices.Clone(news), func(m telegram.Message) bool { return !strings.Contains(m.Text, text) })
	if len(found) != 1 {
		p.w.Fatalf("%d messages hold %q: %q", len(found), text, textsOf(news))
	}
	return found[0]
}

func TestC08ResultWaitsForABusyConversationAndReachesTheParentOnce(t *testing.T) {
	story(t, func(w *world) {
		w.on("delegate it", spawns("count the sheep"), answer("On it."))
		w.on("count the sheep", after(time.Minute, answer("42 sheep")))
		w.on("think hard", after(4*time.Minute, answer("Thought.")))
		w.bob.says("delegate it")
		w.bob.gets("Sub-agents: 0 done, 0 failed, 1 remaining")
		w.bob.says("think hard")
		w.has(w.prompt(), "Under way")
		w.wait(3 * time.Minute)
		w.bob.getsNothing()
		w.wait(2 * time.Minute)
		w.bob.gets("Thought.", "Re: 42 sheep")
		w.bob.says("and?")
		w.equal("results in the history", strings.Count(w.prompt(), `[Sub-agent "#1 count the sheep"]`), 1)
		w.has(w.bob.Messages()[0].Text, "✅ Sub-agents: 1 done")
		w.wantNothingLeft()
	}, withoutDrafts)
}

func TestChildSeesOnlyItsTaskAndSharesTheWorkspace(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says("my secret is tulips")
		w.on("go", spawns("leave a mark", awaited, args{"role": "Coder"}))
		w.on("leave a mark", appendsTo("mark"), spawns("go deeper"), answer("marked"))
		w.bob.says("go")
		w.bob.gets("tulips", "1 done", "Result: marked")
		w.wantFile(w.bob.file("mark"), "x")
		last := w.childRequests("")[2]
		w.has(last.Messages[0].Text, "software engineer")
		w.has(last.Last().Text, `there is no tool "spawn"`)
		w.lacks(string(last.Body), "tulips", `"collaborate"`, `"agent_catalog"`)
		w.bob.says("thanks")
		w.lacks(w.prompt(), "go deeper")
	})
}

func TestFourChildrenRunAtOnceAndOneFailureSparesTheRest(t *testing.T) {
	story(t, func(w *world) {
		var all []model.Reply
		for n := range 6 {
			all = append(all, spawns(fmt.Sprint("job ", n), args{"timeout": 100}))
			w.on(fmt.Sprint("job ", n), after(time.Minute, answer(fmt.Sprint("result ", n))))
		}
		w.on("job 1", after(time.Minute, model.Reply{Status: 400, Error: "no way"}))
		w.on("job 2", after(time.Hour, answer("too late")))
		w.on("go", together(all...), answer("")) // it has nothing to say while it waits
		w.bob.says("go")
		w.equal("children begun", len(w.childRequests("job")), 4)
		w.bob.says("/status")
		w.bob.gets("6 remaining", "6 remaining")
		w.wait(3 * time.Minute)
		w.bob.gets("Re: result 5") // which had its 100 seconds after a minute in the queue
		w.has(w.prompt(), "result 0", "[It ended as failed.]", "no way", "[It ended as timed_out.]", "result 3", "result 4")
		w.has(w.bob.Messages()[0].Text, "4 done, 2 failed, 0 remaining")
		w.wantNothingLeft()
	}, withoutDrafts)
}

func TestTurnCanStartOnlySoManyChildren(t *testing.T) {
	stories(t, map[string]args{"at once": nil, "one by one": awaited}, func(w *world, how args) {
		w.on("go", together(slices.Repeat([]model.Reply{spawns("a job", how)}, 22)...))
		w.bob.says("go")
		w.equal("children", len(w.childRequests("")), 20)
		w.equal("refusals", strings.Count(w.prompt(), "tool: Error: this turn has handed out work 20 times"), 2)
	})
}

func TestLongResultOfAChildBecomesAReference(t *testing.T) {
	stories(t, map[string]args{"handed over": nil, "awaited": awaited}, func(w *world, how args) {
		w.on("go", spawns("write a lot", how))
		w.on("write a lot", after(time.Second, answer(words(4200))))
		w.bob.says("go")
		w.has(w.prompt(), "ref-2-0 holds the 4199 characters")
		w.lacks(w.prompt(), "w0400")
		read := calls("context_ref", args{"action": "search", "ref_id": "ref-2-0", "query": "w0400"})
		w.on("read it", read)
		w.bob.says("read it")
		w.has(w.prompt(), "w0399 w0400 w0401")
		w.cyd.says("read it")
		w.has(w.prompt(), "was not found")
	})
}

func TestChildsQuestionSurvivesARestartAndStopsItsClock(t *testing.T) {
	story(t, func(w *world) {
		w.on("go", spawns("pick one", awaited, args{"label": "Picker", "timeout": 60}))
		w.on("pick one", asks("Which colour?"))
		w.bob.says("go")
		w.has(w.bob.gets("1 remaining", "Which colour?").Text, "For #1 Picker")
		w.restart()
		w.wait(5 * time.Hour)
		w.bob.says("green")
		w.bob.gets("Result: Result: green")
		w.wantNothingLeft()
	})
}

func TestChildsApprovalSurvivesARestartAndIsNotTheMembersToGive(t *testing.T) {
	story(t, func(w *world) {
		w.on("go", spawns("write outside", args{"timeout": 60}), answer("Waiting."))
		w.on("write outside", appendsTo(w.outside("note")), answer("written"))
		w.bob.says("go")
		own, request := w.bob.finds("Approval needed"), w.ada.gets("Approval needed")
		w.has(request.Text, "For #1 write outside", "Requested by Bob")
		w.restart()
		w.wait(30 * time.Minute)
		w.bob.says("/approve " + idOf(own))
		w.bob.gets("admin")
		w.wantFile(w.outside("note"), "")
		w.ada.presses(request, approve)
		w.bob.gets("Re: written")
		w.wantFile(w.outside("note"), "x")
	})
}

func TestEndingTheParentLeavesNothingBehind(t *testing.T) {
	stories(t, map[string]string{"stop": "/stop", "new": "/new", "switch": "/agent coder", "expiry": ""}, func(w *world, command string) {
		w.on("go", together(spawns("ask first"), spawns("ask next"), spawns("write outside"), spawns("ask last"), spawns("wait in line"),
			calls("collaborate", args{"task": "ask all"})))
		for _, task := range []string{"ask first", "ask next", "ask last", "ask all"} {
			w.on(task, asks("Well?"))
		}
		w.on("write outside", slices.Repeat([]model.Reply{appendsTo(w.outside("note"))}, 30)...)
		w.ada.says("go")
		w.ada.finds("Well?")
		if command == "" {
			w.wait(24*time.Hour + time.Minute)
			w.ada.finds("unanswered for 24 hours")
		} else {
			w.ada.says(command)
			w.ada.finds("Stopped.")
		}
		w.wantNothingLeft()
		for _, m := range w.ada.Messages() {
			w.equal("buttons on "+m.Text, len(m.Buttons), 0)
		}
		w.equal("questions shown", strings.Count(fmt.Sprint(textsOf(w.ada.Messages())), "Well?"), 1)
		asked := len(w.model.Requests())
		w.restart()
		w.wait(48 * time.Hour)
		w.wantModelCalls(asked)
		w.equal("requests of the queued child", len(w.childRequests("wait in line")), 0)
	})
}

func TestNoChildCanDoWhatItsRequesterCouldNot(t *testing.T) {
	ways := map[string]model.Reply{
		"sub-agent":    spawns("try it", awaited, args{"agent": "mighty"}),
		"collaborator": calls("collaborate", args{"mode": "sequential", "task": "try it", "roles": []args{{"agent": "mighty"}}}),
		"step":         calls("plan", args{"goal": "try it", "steps": []string{"one"}}),
	}
	stories(t, ways, func(w *world, delegate model.Reply) {
		w.writeFile(w.dir+"/policies/lax.json", `{"defaultDecision": "allow"}`)
		w.writeFile(w.dir+"/policies/strict.json", `{"defaultDecision": "allow", "rules": [{"tools": ["append_file"], "action": "deny"}]}`)
		w.manage("create mighty Does anything", "set mighty policy lax", "allow mighty *", "set main executor plan")
		w.on("go", delegate)
		w.on("try it", appendsTo("mark"))
		outcome := func() string { requests := w.childRequests(""); return requests[len(requests)-1].Last().Text }

		w.manage("set main allowed_tools spawn collaborate read_file")
		w.bob.says("go")
		w.has(outcome(), `there is no tool "append_file"`)

		w.manage("set main allowed_tools *", "set main policy strict")
		w.bob.says("go")
		w.has(outcome(), "the policy denies")

		w.manage("set main policy default")
		w.bob.says("/policy manual")
		w.bob.news()
		w.bob.says("go")
		w.bob.presses(w.bob.gets("Approval needed"), approve)
		w.bob.presses(w.bob.finds("append_file"), reject)
		w.has(outcome(), "was rejected")
		w.wantFile(w.bob.file("mark"), "")

		ada, _, cyd := w.inTeam() // where an admin's own children would be let out
		w.on("try it", appendsTo(w.outside("mark")))
		cyd.says("go")
		w.has(ada.finds("append_file").Text, "An admin must decide", "Requested by Cyd")
	})
}

// castAs scripts children by their first words, and leaves the rest to the story's cues.
func (w *world) castAs(play func(persona, task string, r model.Request) model.Reply) {
	w.model.Script(func(r model.Request) model.Reply {
		if !byChild(r) {
			return w.script(r)
		}
		persona, _, _ := strings.Cut(r.Messages[0].Text, ".")
		return play(persona[strings.LastIndex(persona, " ")+1:], r.Messages[1].Text, r)
	})
}

func TestTeamWorksInParallelAndAWriterMergesTheBoard(t *testing.T) {
	story(t, func(w *world) {
		w.castAs(func(who, task string, r model.Request) model.Reply {
			switch {
			case strings.Contains(task, "Merge what follows"):
				return answer("the merged answer")
			case who == "engineer":
				return after(time.Hour, answer("too late"))
			case who == "researcher" && len(r.Messages) == 2:
				return after(20*time.Second, together(
					calls("board_write", args{"title": "Tides", "content": "twice a day"}),
					calls("board_write", args{"entry_type": "risk", "content": "the writer is slow", "visibility": "master_only"})))
			case who == "writer" && len(r.Messages) == 2:
				return after(time.Minute, calls("board_read", nil))
			}
			return after(time.Minute, answer("by the "+who))
		})
		w.on("go", calls("collaborate", args{"task": "explain tides", "timeout": 200}), calls("board_read", args{"board_id": "board-2"}), answer("Done."))
		w.bob.says("go")
		w.equal("members begun", len(w.childRequests("")), 3)
		progress := w.bob.gets("Team: 0 done, 0 failed, 4 remaining")
		w.wait(30 * time.Second)
		w.has(w.bob.current(progress).Text, "📌 researcher: Tides", "▶️ coder", "⬜ Merging")
		w.wait(4 * time.Minute)
		w.bob.gets("Done.")
		w.has(w.bob.current(progress).Text, "3 done, 1 failed", "❌ coder")
		w.has(w.childRequests("Merge what")[0].Last().Text, "explain tides", "by the researcher", "by the writer", "[coder: timed_out]", "twice a day")
		results := withRole(w.lastRequest().Messages, "tool")
		w.has(results[0].Text, "the merged answer", "[coder: timed_out]", "the writer is slow", "board-2")
		w.has(results[1].Text, `[task, by "Team"`, `[risk, by "coder"`, `[conclusion, by "writer"`, `[summary, by "Merging"`, "risk, master_only")
		w.equal("entries", strings.Count(results[1].Text, ", by \""), 7)
		for _, r := range w.childRequests("") {
			if !strings.HasPrefix(r.Messages[0].Text, "You are a researcher") {
				w.lacks(string(r.Body), "the writer is slow")
			}
		}
		w.lacks(fmt.Sprint(w.telegram.Calls()), "the writer is slow")
		w.wantNothingLeft()
	}, withoutDrafts)
}

func TestTeamWhoseMembersAllFailHasNothingToMerge(t *testing.T) {
	story(t, func(w *world) {
		w.castAs(func(who, _ string, _ model.Request) model.Reply { return answer("FAILED: the " + who + " is lost") })
		w.on("go", calls("collaborate", args{"task": "x", "roles": []string{"tester", "tester"}}))
		w.bob.says("go")
		w.has(w.prompt(), "[It ended as failed.]", "[tester: failed]", "[tester 2: failed]", "[Not started: Merging]")
	})
}

func TestChainPassesEachResultOnAndStopsAtAFailure(t *testing.T) {
	story(t, func(w *world) {
		long := words(40_000)
		replies := map[string]model.Reply{"planner": answer(long), "engineer": answer("the code"), "reviewer": answer("the review")}
		w.castAs(func(who, _ string, _ model.Request) model.Reply { return replies[who] })
		w.on("go", calls("collaborate", args{"mode": "SEQUENTIAL", "task": "build it"}))
		w.bob.says("go")
		links := w.childRequests("build it")
		w.has(links[1].Last().Text, long[:30_000], "ref-3-0 holds all of it")
		w.has(string(links[1].Tools), "context_ref")
		w.has(links[2].Last().Text, "the code")
		w.lacks(links[2].Last().Text, "w0001")
		w.has(w.prompt(), long[:13_000], "the code", "the review")

		replies = map[string]model.Reply{"planner": answer("the plan"), "engineer": {Status: 400, Error: "no way"}}
		w.cyd.says("go")
		w.has(w.prompt(), "[It ended as failed.]", "the plan", "[coder: failed]", "no way", "[Not started: reviewer]")
		w.equal("links", len(w.childRequests("build it")), 5)
	})
}

func TestDebatersTakeTurnsAndAWriterConcludes(t *testing.T) {
	story(t, func(w *world) {
		w.castAs(func(who, _ string, _ model.Request) model.Reply {
			return answer(fmt.Sprint(who, " says ", len(w.childRequests(""))))
		})
		w.on("go", calls("collaborate", args{"mode": "debate", "task": "tabs or spaces"}))
		w.bob.says("go")
		speeches := w.childRequests("tabs or spaces")
		w.equal("speeches", len(speeches), 7)
		for n, r := range speeches[1:6] {
			w.has(r.Last().Text, fmt.Sprint([]string{"researcher", "reviewer"}[n%2], " says ", n+1), fmt.Sprint("round ", (n+1)/2+1, " of 3"))
		}
		w.has(speeches[6].Last().Text, "researcher says 1", "reviewer says 6")
		w.has(w.prompt(), "writer says 7")
	})
}

func TestBadCallsOfTheTeamToolsNameTheirCause(t *testing.T) {
	story(t, func(w *world) {
		for want, call := range map[string]model.Reply{
			"agent_catalog defines others":    calls("collaborate", args{"task": "x", "roles": []args{{"role": "wizard"}}}),
			"persona with agent_catalog":      calls("collaborate", args{"task": "x", "roles": []args{{"role": "coder", "system_prompt": "Be bold"}}}),
			"must name one role or agent":     calls("collaborate", args{"task": "x", "roles": []args{{"role": "coder", "agent": "main"}}}),
			"mode must be":                    calls("collaborate", args{"task": "x", "mode": "PLAN"}),
			"a debate takes two":              calls("collaborate", args{"task": "x", "mode": "DEBATE", "roles": []string{"coder"}}),
			"max_rounds must be":              calls("collaborate", args{"task": "x", "mode": "DEBATE", "max_rounds": 99}),
			"timeout must be":                 spawns("x", args{"timeout": -1}),
			"task is empty":                   spawns(" "),
			`there is no tool "plan"`:         calls("plan", args{"goal": "x", "steps": []string{"y"}}),
			"content is empty":                calls("board_write", args{"content": " "}),
			"at most 8000 characters":         calls("board_write", args{"content": words(9000)}),
			"entry_type must be":              calls("board_write", args{"content": "x", "entry_type": "gossip"}),
			`the board "mine" was not found`:  calls("board_write", args{"content": "x", "board_id": "mine"}),
			`it has no parameter "policy"`:    calls("agent_catalog", args{"action": "update", "name": "main", "policy": "manual"}),
			"give at least one field to chan": calls("agent_catalog", args{"action": "update", "name": "main"}),
		} {
			w.on("go", call)
			w.ada.says("go")
			w.has(w.lastRequest().Last().Text, want)
		}
		w.equal("children", len(w.childRequests("")), 0)
	})
}

func TestBoardsAreDurableBoundedAndOnlyTheirConversations(t *testing.T) {
	story(t, func(w *world) {
		w.on("post", together(calls("board_write", args{"content": "first"}), spawns("add yours", awaited), calls("collaborate", args{"task": "x"})))
		w.on("add yours", calls("board_write", args{"content": "second", "entry_type": "Decision"}))
		w.on("read", calls("board_read", nil))
		w.on("read one", calls("board_read", args{"limit": 1}))
		w.on("read the team's", calls("board_read", args{"board_id": "board-3"}))
		result := func(p person, cue string) string { p.says(cue); return w.lastRequest().Last().Text }
		w.bob.says("post")
		w.restart()
		w.has(result(w.bob, "read"), "[fact, by \"main\", 2000-01-01 00:00:00: \"first\"]\nfirst\n\n[decision, by \"#1 add yours\"")
		w.has(result(w.bob, "read one"), "older entries.]\n[decision")
		w.has(result(w.bob, "read the team's"), "[summary")
		w.has(result(w.cyd, "read"), "empty")
		w.has(result(w.cyd, "read the team's"), "not found")

		w.check(w.store.Write(func(tx *store.Tx) (err error) {
			for n := 0; n < 998 && err == nil; n++ {
				_, err = tx.Post(store.BoardEntry{Board: store.Board{ConversationID: 1, Name: "conversation"}, Content: strconv.Itoa(n)})
			}
			return err
		}))
		w.on("one more", calls("board_write", args{"content": "third"}))
		w.has(result(w.bob, "one more"), "the board is full")
		w.bob.says("/new")
		w.has(result(w.bob, "read the team's"), "not found")
	})
}

func TestPlanShowsItsStepsAndIsRevisedAfterAFailure(t *testing.T) {
	story(t, func(w *world) {
		w.manage("set main executor plan")
		w.castAs(func(_, task string, r model.Request) model.Reply {
			switch {
			case strings.Contains(task, "no other: fetch *it*"):
				return after(time.Minute, answer("**FAILED**: the shop is shut"))
			case strings.Contains(task, "no other: list") && len(r.Messages) == 2:
				return appendsTo("list")
			}
			return answer("Failed: 0. All is well.")
		})
		plans := func(steps ...string) model.Reply { return calls("plan", args{"goal": "a cake", "steps": steps}) }
		w.on("go", plans("list", "fetch *it*", "bake"), plans("borrow", "bake"), answer("Cake!"))
		w.bob.says("go")
		progress := w.bob.gets("Plan: 1 done, 0 failed, 2 remaining\n\n✅ 1. list\n▶️ 2. fetch *it*\n⬜ 3. bake")
		w.wait(2 * time.Minute)
		w.bob.gets("Cake!")
		w.has(w.bob.current(progress).Text, "✅ 1. borrow\n✅ 2. bake")
		w.has(w.lastRequest().Messages[0].Text, "You work by plan", "cannot start a managed batch")
		w.has(w.prompt(), "[1. list: completed]", "[2. fetch *it*: failed]", "the shop is shut", "[Not started: 3. bake]")
		bake := w.childRequests("no other: bake")
		w.equal("times baked", len(bake), 1)
		w.has(bake[0].Last().Text, "a cake", "[1. borrow: completed]")
		w.lacks(string(bake[0].Body), "You work by plan", `"plan"`)
		w.wantFile(w.bob.file("list"), "x")
	}, withoutDrafts)
}

func TestAgentWithoutToolsIsNeitherOfferedNorToldOfAny(t *testing.T) {
	stories(t, map[string]string{"naive": "executor naive", "chatbot": "allowed_tools none"}, func(w *world, setting string) {
		w.on("write", appendsTo("mark"))
		w.bob.says("write") // so that the history holds a call
		w.check(os.Remove(w.bob.file("mark")))
		w.manage("set main " + setting)
		stubborn := appendsTo("mark")
		stubborn.Text = "Writing."
		w.on("write a file", stubborn)
		w.bob.says("write a file")
		w.equal("tools", w.offered(), "")
		w.lacks(strings.ToLower(w.lastRequest().Messages[0].Text), "tool", "send_file", "approval")
		w.wantFile(w.bob.file("mark"), "")
		if setting == "executor naive" {
			w.wantModelCalls(3)
			w.bob.gets("Result", "Writing.")
		}
	})
}

func TestChildrenWhoChangeOneFileAtOnceLoseNothing(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(w.bob.file("form"), "a b c d")
		var all []model.Reply
		for _, letter := range []string{"a", "b", "c", "d"} {
			all = append(all, spawns("fill in "+letter))
			edit := calls("edit_file", args{"path": "form", "old_text": letter, "new_text": strings.ToUpper(letter)})
			w.on("fill in "+letter, after(time.Second, edit), after(time.Second, appendsTo("new")))
		}
		w.on("go", together(all...))
		w.bob.says("go")
		w.wantFile(w.bob.file("form"), "A B C D")
		w.wantFile(w.bob.file("new"), "xxxx")
	})
}

func TestParentIsToldOfAChildThatFellShort(t *testing.T) {
	story(t, func(w *world) {
		w.on("essay", model.Reply{Text: "It beg", Finish: "length"})
		w.on("search", looksAround(), looksAround(), looksAround(), answer("So far, nothing."))
		w.on("go", together(spawns("essay", awaited), spawns("search", awaited)), answer("Done."))
		w.bob.says("go")
		w.has(w.prompt(), "It beg\n[This answer was cut off", "[It ended as failed.]\n[It used up its steps, and may not have finished.]\nSo far, nothing.")
	}, func(w *world) { w.config.Limits.Iterations = 3 })
}
