package gateway_test

import (
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/locale"
)

func (w *world) connections() (n int) {
	for _, call := range w.telegram.Calls() {
		if call.Method == "getMe" {
			n++
		}
	}
	return n
}

func TestNewSettingsLetATurnFinishAndServeTheNext(t *testing.T) {
	story(t, func(w *world) {
		w.on("think", after(time.Minute, answer("thought")))
		w.bob.says("think")
		w.settle()
		withModel(func(m *llm.Config) { m.Model = "another" })(w)
		w.apply()
		w.wait(time.Minute)
		w.bob.gets("thought")
		w.wantModelCalls(1)

		w.on("again", answer("done"))
		w.bob.says("again")
		w.bob.gets("done")
		w.has(string(w.lastRequest().Body), `"model":"another"`)
		w.equal("the channel's connections", w.connections(), 1)
	})
}

func TestChannelReconnectsWithItsNewSettingsAndLosesNothing(t *testing.T) {
	story(t, func(w *world) {
		w.on("think", after(time.Minute, answer("thought")))
		w.on("hello", answer("hi"))
		w.ada.says("think")
		w.settle()
		telegram := *w.config.Channels.Telegram
		telegram.AllowFrom = []channels.ID{"3"}
		w.config.Channels.Telegram = &telegram
		w.apply()
		w.bob.says("hello")
		w.bob.gets("private")
		w.wait(time.Minute)
		w.ada.gets("asks to be let in", "thought")
		w.equal("the connections after an edit of allow_from", w.connections(), 1)

		polling := telegram
		polling.PollTimeoutSeconds, w.config.Channels.Telegram = 7, &polling
		w.apply()
		w.settle()
		w.equal("the connections after an edit of how it polls", w.connections(), 2)

		w.config.Channels.Telegram = nil
		w.apply()
		w.cyd.says("hello")
		w.cyd.getsNothing()
		w.config.Channels.Telegram, w.config.Language = &telegram, locale.Chinese
		w.apply()
		w.cyd.gets("hi")
		w.cyd.says("/help")
		w.cyd.gets("命令")
		w.wantModelCalls(2)
	})
}

func TestMorePlacesStartWaitingTasks(t *testing.T) {
	story(t, func(w *world) {
		w.on("think", after(4*time.Minute, answer("thought")))
		w.on("hello", answer("hi"))
		w.ada.says("think")
		w.settle()
		w.bob.says("hello")
		w.bob.getsNothing()
		w.config.Limits.ParallelTasks = 2
		w.apply()
		w.bob.gets("hi")
	}, func(w *world) { w.config.Limits.ParallelTasks = 1 })
}

func TestServerAddedWhileRunningIsCalledAndOneRemovedIsNot(t *testing.T) {
	story(t, func(w *world) {
		w.addMCP("maps", "", "route").listen()
		w.apply()
		w.ada.approvesCall("maps__route", "route call 1")
		w.config.MCPServers = nil
		w.apply()
		w.on("hello", answer("hi"))
		w.ada.says("hello")
		w.ada.gets("hi")
		w.lacks(string(w.lastRequest().Body), `"name":"maps__route","description"`, `"name":"mcp"`)
	})
}
