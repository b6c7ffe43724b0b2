package gateway_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
)

var patient = withModel(func(c *llm.Config) { c.TimeoutSeconds = 3600 })

func TestC27ReasoningGoesBackAndIsNeverShown(t *testing.T) {
	stories(t, map[string]bool{"streamed": true, "whole": false}, func(w *world, stream bool) {
		withModel(func(c *llm.Config) { c.Stream = &stream })(w)
		w.restart()
		w.model.Enforce(model.Rules{Reasoning: true})
		const thought = " I had better ask.\n先问一下。 "
		question := asks("Which one?")
		question.Reasoning, question.Pace = thought, time.Second
		w.on("choose", question, model.Reply{Reasoning: "Now I know.", Text: "Chosen."})

		w.bob.says("choose")
		w.settle()
		w.restart()
		w.bob.says("the red one")
		w.bob.gets("Which one?", "Chosen.")
		w.equal("the reasoning sent back", *w.lastRequest().Open()[1].Reasoning, thought)
		w.lacks(fmt.Sprint(w.telegram.Calls()), "better ask", "Now I know")
	})
}

func TestC29SlowFirstByteIsWaitedFor(t *testing.T) {
	story(t, func(w *world) {
		w.on("hello", after(200*time.Second, answer("At last.")))
		w.bob.says("hello")
		w.wait(200 * time.Second)
		w.bob.gets("At last.")
		w.wantModelCalls(1)
	})
}

func withFallback(w *world) {
	spare := w.config.Models[config.MainModel]
	spare.Model = "reserve"
	w.config.Models["spare"] = spare
	withModel(func(c *llm.Config) { c.Fallback = "spare" })(w)
}

func TestChatIsToldOfTheFallbackOnce(t *testing.T) {
	story(t, func(w *world) {
		w.on("work", looksAround(), answer("Done."))
		w.model.Script(func(request model.Request) model.Reply {
			if request.Model != "reserve" {
				return model.Reply{Status: 503, Error: "overloaded"}
			}
			return w.script(request)
		})
		w.bob.says("work")
		w.settle()
		w.bob.gets("I am using spare", "Done.")
	}, withFallback)
}

func TestRefusedKeyIsReportedAtOnce(t *testing.T) {
	story(t, func(w *world) {
		w.on("hello", model.Reply{Status: 401, Error: "Incorrect API key provided: " + stage.APIKey})
		w.bob.Say("hello")
		w.wait(time.Second)
		w.has(w.bob.gets("refused the API key").Text, "check api_key")
		w.wantModelCalls(1)
	}, withFallback)
}

func TestGatewayWithoutAModelSaysSo(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says("hello")
		w.bob.gets("no model is set up yet")
	}, func(w *world) { w.config.Models = nil })
}

func TestBrokenModelIsReportedWhileOtherChatsWork(t *testing.T) {
	type breakage struct {
		reply  model.Reply
		notice string
	}
	stories(t, map[string]breakage{
		"garbage":      {model.Reply{Fault: model.Garbage}, "not a chat completion"},
		"never ends":   {model.Reply{Text: words(600), Fault: model.Endless, Pace: 200 * time.Millisecond}, "I could not get an answer"},
		"falls silent": {model.Reply{Text: words(600), Fault: model.Stall}, "timed out after 300 s"},
		"always fails": {model.Reply{Status: 500, Error: "oops"}, "had a server error"},
	}, func(w *world, broken breakage) {
		bob := w.bob.in(team)
		w.on("break", broken.reply)
		bob.says("break")
		w.cyd.says("hello")
		w.cyd.gets("Re: hello")
		w.wait(6 * time.Minute)
		w.lacks(bob.gets(broken.notice).Text, "w0000")
		bob.says("again")
		bob.gets("again")
		w.has(w.prompt(), "break", "This turn failed")
	})
}

func TestEveryModelCallIsAccountedFor(t *testing.T) {
	story(t, func(w *world) {
		w.model.Script(model.Replies(
			model.Reply{Status: 500, Error: "oops"}, looksAround(), model.Reply{Text: "Done.", Style: model.NoUsage},
			after(time.Minute, answer("Too late.")),
		))
		w.bob.says("work")
		w.bob.says("more")
		w.bob.says("/stop")

		conversation, err := w.store.CurrentConversation("telegram", "2", "")
		w.check(err)
		rows, err := w.store.Usage(conversation.ID)
		w.check(err)
		var statuses []string
		for _, row := range rows {
			statuses = append(statuses, row.Status)
			w.equal("the call", []any{row.Agent, row.Model, row.Purpose, row.Requester}, "[main scripted loop telegram:2]")
		}
		w.equal("statuses", statuses, "[error ok ok cancelled]")
		w.equal("counted input", []any{rows[1].InputTokens, rows[1].Estimated}, []any{w.model.Requests()[1].Tokens(), false})
		w.equal("estimated output", []any{rows[2].OutputTokens > 0, rows[2].Estimated}, "[true true]")
		w.equal("milliseconds until the stop", rows[3].DurationMS, 10_000)
	})
}
