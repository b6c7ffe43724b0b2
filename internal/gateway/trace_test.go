package gateway_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/store"
)

func (w *world) traces() agent.Traces {
	return agent.Traces{Store: w.store.Reader, Mask: w.config.Masker()}
}

func (w *world) trace(id store.TaskID) *agent.Trace {
	trace, err := w.traces().Get(id)
	w.check(err)
	return trace
}

// wantRequestsRebuilt compares the requests in all traces with those that the model received, and returns the recipes.
func (w *world) wantRequestsRebuilt() string {
	w.Helper()
	var received, rebuilt []string
	for _, r := range w.model.Requests() {
		var messages []agent.TracedMessage
		for _, m := range r.Messages {
			traced := agent.TracedMessage{Role: llm.Role(m.Role), Text: m.Text, Images: m.Images, CallID: m.CallID}
			for _, c := range m.Calls {
				traced.Calls = append(traced.Calls, llm.Call{ID: c.ID, Name: c.Name, Arguments: c.Arguments})
			}
			messages = append(messages, traced)
		}
		received = append(received, asSent(r.Tools, messages))
	}
	var recipes []*store.Recipe
	for id := store.TaskID(1); w.trace(id) != nil; id++ {
		for _, call := range w.trace(id).Calls {
			rebuilt = append(rebuilt, asSent(call.Tools, call.Request))
		}
		calls, err := w.store.Calls(id)
		w.check(err)
		for _, call := range calls {
			recipes = append(recipes, call.Recipe)
		}
	}
	slices.Sort(received)
	slices.Sort(rebuilt)
	w.equal("calls", len(rebuilt), len(received))
	for i, want := range received {
		if got := rebuilt[i]; got != want {
			at := 0
			for at < min(len(got), len(want)) && got[at] == want[at] {
				at++
			}
			w.Fatalf("a trace has %.300q where the model received %.300q", got[max(at-100, 0):], want[max(at-100, 0):])
		}
	}
	encoded, err := json.Marshal(recipes)
	w.check(err)
	return string(encoded)
}

// asSent joins neighbours of one role, as the client does.
func asSent(tools []byte, messages []agent.TracedMessage) string {
	var sent strings.Builder
	sent.Write(tools)
	for i, m := range messages {
		if i > 0 && m.Role == messages[i-1].Role && m.Role != llm.Tool {
			sent.WriteString("\n\n")
		} else {
			fmt.Fprint(&sent, "\n<", m.Role, " ", m.CallID, " ", m.Images, ">")
		}
		sent.WriteString(m.Text)
		for _, c := range m.Calls {
			fmt.Fprint(&sent, "<", c.ID, " ", c.Name, " ", c.Arguments, ">")
		}
	}
	return sent.String()
}

func TestTracesRebuildRequestsThroughFoldsAndRecaps(t *testing.T) {
	story(t, func(w *world) {
		w.recapping(listsTopics)
		w.writeFile(w.bob.file("notes"), words(6000))
		w.on("read", calls("read_file", args{"path": "notes"}), answer("Done."))
		for n := 1; n <= 50; n++ {
			if w.bob.says(fmt.Sprint(words(2400), " topic", n, " read")); n == 30 {
				w.restart()
			}
		}
		w.has(w.wantRequestsRebuilt(), "short_results", "without_calls")
		w.has(w.lastTurn(), "[Recap of")
		last, err := w.traces().List(store.TraceFilter{}, 1)
		w.check(err)
		w.has(fmt.Sprint(w.trace(last[0].ID).Timeline), "compression prompt a recap of older turns; turns")
		calls, err := w.store.Calls(last[0].ID)
		w.check(err)
		if recipe, _ := json.Marshal(calls[1].Recipe); len(recipe) > 200 {
			w.Errorf("a call is stored as %s", recipe)
		}
	})
}

func TestTracesRebuildRequestsThatWereCutToFit(t *testing.T) {
	story(t, func(w *world) {
		w.recapping(listsTopics)
		w.writeFile(w.bob.file("notes"), words(7000))
		read := calls("read_file", args{"path": "notes"})
		w.on("read", read, read, read, read, read, read, answer("Done."))
		w.on("ramble", answer(words(16000)))
		for _, said := range []string{"read", "hello", "ramble", "hello", "read", "ramble", "read", "/compact", "hello"} {
			w.bob.says(said)
			w.wait(time.Minute)
		}
		w.has(w.wantRequestsRebuilt(), `"ends":`, `"to":1,"cuts":`, `"stored":14,"cuts":`)
	}, withWindow(12_000))
}

func TestTracesRebuildRequestsThroughPausesChildrenAndFailures(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		w.on("choose", asks("Which?", "red", "blue"), looksAround())
		w.on("look", looksAround())
		w.on("delegate", together(spawns("look"), spawns("think")), answer("Waiting."))
		w.on("dawdle", after(time.Hour, answer("Late.")))
		w.on("break", model.Reply{Status: 400, Error: "no such thing"})
		w.on("be silent", answer(""))
		bob.says("choose")
		question := bob.gets("Which?")
		cyd.says("look")
		bob.presses(question, 0)
		for _, said := range []string{"delegate", "dawdle", "/stop", "break", "be silent", "hello"} {
			cyd.says(said)
		}
		w.bob.SendPhoto(w.picture(), "what is this")
		w.settle()
		w.cyd.says("dawdle")
		w.on("dawdle", answer("Now."))
		w.restart()
		w.settle()
		w.model.Script(model.Replies(model.Reply{Status: 500, Error: "busy"}, answer("There.")))
		w.ada.says("retry")
		w.has(w.wantRequestsRebuilt(), `"retried":true`, `"unstored"`, "no such thing")
	}, withModel(func(c *llm.Config) { c.Vision = true }))
}

func TestTimelineShowsAllThatATurnDid(t *testing.T) {
	story(t, func(w *world) {
		thinking := asks("Which?", "red", "blue")
		thinking.Reasoning = "Ask first."
		w.on("save a file", thinking, appendsTo(w.outside("log")), spawns("look it up", args{"label": "Scout"}), answer("Waiting."))
		w.ada.says(stage.APIKey + " save a file")
		w.ada.presses(w.ada.gets("Which?"), 0)
		w.ada.presses(w.ada.gets("append_file"), reject)
		trace := w.trace(1)
		var kinds []string
		for _, e := range trace.Timeline {
			kinds = append(kinds, strings.TrimSpace(e.Kind+" "+e.Name))
		}
		w.has(strings.Join(kinds, ", "), "message, profile files, thinking, call user_input, question, decision answered, result user_input, call append_file, approval, decision rejected, error append_file, call spawn",
			"Scout", "answer, end completed")
		w.equal("calls with the child's", trace.Summary.Calls, len(w.model.Requests()))
		w.equal("tokens", trace.Summary.InputTokens+trace.Summary.OutputTokens, w.tokensUsed(store.UsageFilter{}))
		w.equal("the response", trace.Calls[0].Response.Reasoning+trace.Calls[0].Response.Calls[0].Name, "Ask first.user_input")
		w.on("muse", model.Reply{Text: "Hm.", Reasoning: "The key is " + stage.APIKey})
		w.bob.says("muse")
		encoded, err := json.Marshal([]any{trace, w.trace(3)})
		w.has(string(encoded), "The key is [secret]", "[secret] save")
		w.check(err)
		w.wantNoSecret("a trace", string(encoded))
	})
}

func TestTracesAreFoundByEachFilterAndOutliveTheirCalls(t *testing.T) {
	story(t, func(w *world) {
		w.on("break", model.Reply{Status: 400, Error: "no such thing"})
		w.on("dawdle", after(time.Hour, answer("Late.")))
		w.on("delegate", spawns("count 100% of 蜜蜂"), answer("Waiting."))
		w.on("count 100% of 蜜蜂", calls("list_dir", args{"path": "hive"}))
		w.bob.says("break") // 1
		second := store.Now()
		w.bob.in(team).says("dawdle") // 2
		w.bob.in(team).says("/stop")
		w.cyd.says("delegate") // 3, with the child 4
		w.ada.says("/agent coder")
		w.ada.says("hello") // 5
		for want, filters := range map[string][]store.TraceFilter{
			"[5 3 2 1]": {{}},
			"[1]":       {{State: store.TaskFailed}, {Keyword: "No Such thing"}, {Until: second}, {Before: 2}, {Chat: w.bob.conversation().ChatID}},
			"[2]":       {{State: store.TaskCancelled}, {Keyword: "dawdle"}, {Person: "telegram:2", Since: second}},
			"[3]":       {{Keyword: "0% of 蜜"}, {Keyword: "list_dir"}},
			"[5]":       {{Agent: "coder"}},
			"[]":        {{Keyword: "d%e"}, {Keyword: "h_llo"}, {Keyword: "arguments"}},
		} {
			for _, filter := range filters {
				found, err := w.traces().List(filter, 10)
				w.check(err)
				ids := []store.TaskID{}
				for _, trace := range found {
					ids = append(ids, trace.ID)
				}
				w.equal(fmt.Sprintf("%+v", filter), ids, want)
			}
		}
		w.equal("the stopped call", w.trace(2).Calls[0].Status, "cancelled")

		used := w.tokensUsed(store.UsageFilter{})
		w.downFor(30*24*time.Hour - time.Hour)
		w.wait(2 * time.Minute)
		w.wantRequestsRebuilt()
		w.wait(6 * time.Hour)
		w.equal("calls after 30 days", len(w.trace(1).Calls), 0)
		w.has(w.trace(1).Summary.Error, "no such thing")
		w.equal("tokens", w.tokensUsed(store.UsageFilter{}), used)
	})
}
