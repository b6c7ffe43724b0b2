package gateway_test

import (
	"fmt"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func TestC02BacklogReachesTheAgentOnceAndInOrder(t *testing.T) {
	stories(t, map[string]int{"six": 6, "more than a poll holds": 130}, func(w *world, count int) {
		w.stop()
		var sent []string
		for i := range count {
			sent = append(sent, fmt.Sprintf("note-%03d", i))
			w.bob.Say(sent[i])
		}
		w.wait(time.Hour)
		w.start()
		w.settle()

		var read []string
		for _, m := range withRole(w.lastRequest().Messages, "user") {
			for word := range strings.FieldsSeq(m.Text) {
				if strings.HasPrefix(word, "note-") {
					read = append(read, word)
				}
			}
		}
		w.equal("what the agent read", read, sent)
		w.has(w.prompt(), "[Sent Sat 2000-01-01 00:00")
		w.has(fmt.Sprint(textsOf(w.bob.news())), "Re: "+sent[count-1])
		w.lacks(fmt.Sprint(w.telegram.Calls()), "drop_pending_updates", "offset:-")
	})
}

func TestC03RedeliveredUpdateIsAnsweredOnce(t *testing.T) {
	story(t, func(w *world) {
		first := w.bob.says("one")
		w.bob.gets("Re: one")
		w.stop()
		w.telegram.Redeliver(first)
		w.bob.Say("two")
		w.start()
		w.settle()
		w.bob.gets("Re: two")
		w.wantModelCalls(2)
		w.lacks(w.lastRequest().Last().Text, "one")
	})
}

func TestC07RestartsLeaveOneConnection(t *testing.T) {
	story(t, func(w *world) {
		for range 3 {
			w.restart()
		}
		w.bob.says("hello")
		w.bob.gets("Re: hello")
		w.wantModelCalls(1)
		w.equal("open polls", w.telegram.OpenPolls(), 1)
	})
}

func TestTurnInterruptedByRestartIsAnsweredOnce(t *testing.T) {
	story(t, func(w *world) {
		w.on("count", appendsTo("tally"), after(time.Minute, answer("Counted.")))
		w.bob.says("count")
		for range 7 { // graceful restarts are not crashes, however many
			w.restart()
		}
		w.wait(2 * time.Minute)
		w.bob.gets("Counted.")
		w.wantFile(w.bob.file("tally"), "x")
	})
}

func TestC35IdleGatewayMakesNoModelCalls(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says("hello")
		w.bob.gets("Re: hello")
		w.wait(24 * time.Hour)
		w.wantModelCalls(1)
		w.bob.getsNothing()
	})
}

func admitting(ids ...channels.ID) func(*world) {
	return func(w *world) { w.config.Channels.Telegram.AllowFrom = ids }
}

func TestC45StrangerIsTurnedAway(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says("hello")
		w.bob.gets("give its operator this code: ")
		w.ada.gets("Bob (telegram:2) asks to be let in")
		w.has(w.log(), "id=2", "clawgate people admit")

		w.bob.says("/help")
		w.bob.getsNothing()
		_, _, cyd := w.inTeam()
		cyd.says("hello")
		cyd.getsNothing()
		w.wantModelCalls(0)

		w.ada.says("hello")
		w.ada.gets("Re: hello")
	}, admitting())
}

func TestAdmittedGroupAdmitsItsPeopleOnlyThere(t *testing.T) {
	story(t, func(w *world) {
		w.bob.in(team).says("hello")
		w.bob.in(team).gets("hello")
		w.bob.says("hello")
		w.bob.gets("This bot is private")
		w.wantModelCalls(1)
	}, admitting("-1001"))
}

func TestMalformedUpdatesAreSkipped(t *testing.T) {
	story(t, func(w *world) {
		w.telegram.Push("message", `{"message_id":"seven","chat":[],"text":{}}`)
		w.telegram.Push("message", `{}`)
		w.telegram.Push("callback_query", `17`)
		w.telegram.Push("novelty", `{"a":1}`)
		w.bob.says("hello")
		w.bob.gets("Re: hello")
		w.has(w.log(), "cannot be read")
		w.equal("updates left at Telegram", w.telegram.Unacknowledged(), 0)
	})
}

func TestQuotedReplyReachesTheModel(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		claim := cyd.Say("the moon is cheese")
		bob.says("is that so?", telegram.ReplyTo(claim.MessageID))
		reply := bob.gets("is that so?")
		w.has(w.prompt(), `[In reply to Cyd: "the moon is cheese"]`)

		bob.says("why?", telegram.ReplyTo(reply.ID))
		w.has(w.lastRequest().Last().Text, `[In reply to you: "Re: `)
	})
}

func TestChannelThatIsNotSetUpStartsNothing(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says("hello")
		var stacks strings.Builder
		w.check(pprof.Lookup("goroutine").WriteTo(&stacks, 1))
		w.has(stacks.String(), "channels/telegram.")
		w.lacks(stacks.String(), "channels/feishu", "channels/discord", "channels/maixcam", "channels/xiaoyi", "discordgo", "larksuite")
	})
}
