package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func TestC04StoredReplyOutlivesOutageAndRestart(t *testing.T) {
	story(t, func(w *world) {
		w.on("hello", after(15*time.Second, answer("Hello, Bob.")))
		w.bob.says("hello")
		plugIn := w.unplugTelegram()
		w.wait(time.Minute)
		w.restart()
		w.wait(time.Hour)
		w.bob.getsNothing()
		plugIn()
		w.wait(time.Minute)
		w.bob.gets("Hello, Bob.")
		w.wantModelCalls(1)
	})
}

func TestC05ThrottledChatIsLeftAlone(t *testing.T) {
	stories(t, map[string]bool{"in one process": false, "across a restart": true}, func(w *world, restart bool) {
		w.telegram.Inject(telegram.On{Method: "sendMessage", Chat: w.bob.chat, Times: 1}, telegram.Throttle(30*time.Second))
		w.on("more", slowly(5*time.Second, answer(words(600))))
		throttled := time.Now()
		w.bob.says("hello")
		if restart {
			w.restart()
		}
		w.bob.Say("more")
		w.cyd.says("hello")
		w.cyd.gets("Re: hello")

		w.wait(11 * time.Second)
		w.bob.gets("Re: hello", "w0099")
		for _, call := range w.telegram.Calls() {
			if since := call.At.Sub(throttled); call.Chat == w.bob.chat && since > time.Second && since < 30*time.Second {
				w.Errorf("%s went to the chat after %v", call.Method, since)
			}
		}
	}, provoking(429))
}

func TestC06FilesAndAnswerKeepTheirOrder(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(w.bob.file("a.txt"), "first")
		w.writeFile(w.bob.file("b.txt"), "second")
		w.on("send both",
			calls("send_file", args{"path": "a.txt", "caption": "A"}),
			calls("send_file", args{"path": "b.txt", "caption": "B"}),
			appendsTo("b.txt"),
			answer("C"))
		w.telegram.Inject(telegram.On{Method: "sendDocument", Times: 1}, telegram.Delay(8*time.Second))
		w.bob.says("send both")
		w.bob.gets("A", "B", "C")
		w.equal("the file as it was at the call", string(w.bob.Messages()[1].File.Data), "second")

		left, err := os.ReadDir(filepath.Join(w.dir, "spool"))
		w.check(err)
		w.equal("copies left in the spool", len(left), 0)
	})
}

func TestC09CodeBlockIsReopenedAcrossParts(t *testing.T) {
	story(t, func(w *world) {
		var code []string
		for i := range 250 {
			code = append(code, fmt.Sprintf("print('line %03d')", i))
		}
		w.on("code", answer(words(3000)+"\n\n```python\n"+strings.Join(code, "\n")+"\n```\n\n"+words(1500)))
		w.bob.says("code")

		var blocks []string
		for _, m := range w.bob.news() {
			for _, entity := range m.Entities {
				w.equal("the style", entity.Type+" "+entity.Language, "pre python")
				blocks = append(blocks, strings.TrimSpace(entity.In(m.Text)))
			}
		}
		if len(blocks) < 2 {
			w.Fatalf("the code came in %d blocks", len(blocks))
		}
		w.equal("the code", strings.Join(blocks, "\n"), strings.Join(code, "\n"))
	})
}

func TestRestartRepeatsNoPartOfALongReply(t *testing.T) {
	story(t, func(w *world) {
		w.on("essay", answer(words(20_000)))
		w.bob.Say("essay")
		w.wait(2900 * time.Millisecond)
		w.equal("parts before the restart", len(w.bob.Messages()), 3)
		w.restart()
		w.settle()
		w.equal("the text", strings.Join(textsOf(w.bob.news()), " "), words(20_000))
	})
}

func TestBlockedChatGetsItsRepliesWhenItWrites(t *testing.T) {
	story(t, func(w *world) {
		w.on("report", after(15*time.Second, answer("The report.")))
		w.bob.says("report")
		w.telegram.Block(w.bob.chat)
		w.wait(time.Hour)
		w.restart()
		w.wait(time.Hour)
		w.equal("attempts", len(w.telegram.Calls("sendMessage")), 1)
		w.bob.says("back again")
		w.bob.gets("The report.", "Re: back again")
	}, provoking(403))
}

func TestChatThatLetsTheBotBackInGetsItsReplies(t *testing.T) {
	story(t, func(w *world) {
		w.on("report", after(15*time.Second, answer("The report.")))
		first, second := w.bob.inTopic(team, 7), w.cyd.inTopic(team, 9)
		first.Say(telegram.Mention + " report")
		second.says("report")
		w.telegram.Block(team)
		w.wait(time.Hour)
		w.has(w.log(), "blocked, muted or removed")
		w.telegram.Push("my_chat_member", `{"chat":{"id":-1001},"new_chat_member":{"status":"restricted","is_member":true}}`)
		w.telegram.Unblock(-1009) // a group that has never written
		w.settle()
		w.equal("attempts", len(w.telegram.Calls("sendMessage")), 2)
		w.stop()
		w.telegram.Unblock(team)
		w.start()
		w.settle()
		first.gets("The report.")
		second.gets("The report.")
	}, provoking(403))
}

func TestRefusedFileIsReportedAndHoldsNothingUp(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(w.bob.file("a_b.txt"), "text")
		w.on("send", calls("send_file", args{"path": "a_b.txt"}), after(time.Second, answer("Sent.")))
		w.telegram.Inject(telegram.On{Method: "sendDocument"}, telegram.Fail(400, "Bad Request: not enough rights to send documents to the chat"))
		w.bob.says("send")
		w.bob.gets("I could not deliver the file a_b.txt: sendDocument: Bad Request: not enough rights", "Sent.")
	}, provoking(400))
}

func TestRefusedMarkupIsSentPlain(t *testing.T) {
	story(t, func(w *world) {
		w.telegram.Inject(telegram.On{Method: "sendMessage", Times: 1}, telegram.Fail(400, "Bad Request: can't parse entities"))
		w.bob.says("**bold**")
		w.equal("styles", len(w.bob.gets("Re: bold").Entities), 0)
	}, provoking(400))
}

func TestCrowdIsServedWithinTheRatesPastAStuckChat(t *testing.T) {
	story(t, func(w *world) {
		w.telegram.Inject(telegram.On{Chat: w.bob.chat}, telegram.Hang())
		w.bob.Say("hello")
		crowd := make([]person, 300)
		for i := range crowd {
			crowd[i] = w.direct(int64(1000+i), "Someone")
			crowd[i].Say(fmt.Sprint("I am ", i, "."))
		}
		w.wait(11 * time.Second) // at 30 a second
		for i, someone := range crowd {
			someone.gets(fmt.Sprint("Re: I am ", i, "."))
		}
	})
}

func TestBusyGroupIsServedWithinItsRate(t *testing.T) {
	story(t, func(w *world) {
		var want []string
		for i := range 45 {
			want = append(want, fmt.Sprint("I am ", i, "."))
			w.direct(int64(1000+i), "Someone").in(team).Say(telegram.Mention + " " + want[i])
		}
		w.wait(3 * time.Minute)
		w.bob.in(team).gets(want...)
	})
}

func TestParkedReplyGoesAheadOfTheNext(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		w.on("one", after(15*time.Second, answer("first")))
		w.on("two", after(time.Minute, answer("second")))
		bob.says("one")
		cyd.Say(telegram.Mention + " two")
		lift := w.telegram.Inject(telegram.On{Method: "sendMessage"}, telegram.Fail(400, "Bad Request: not enough rights to send text messages to the chat"))
		w.wait(20 * time.Second)
		lift()
		w.wait(time.Hour)
		bob.gets("first", "second")
	}, provoking(400))
}

func TestFileIsGivenUpOnlyIfTextGetsThrough(t *testing.T) {
	stories(t, map[string]string{"uploads fail": "sendDocument", "all fails": ""}, func(w *world, failing string) {
		w.writeFile(w.bob.file("a.txt"), "x")
		w.on("send", calls("send_file", args{"path": "a.txt", "caption": "Here."}), answer("Sent."))
		lift := w.telegram.Inject(telegram.On{Method: failing, Chat: w.bob.chat}, telegram.Page(502))
		w.bob.says("send")
		w.wait(2 * time.Hour)
		if failing != "" {
			w.bob.gets("once more", "Sent.", "could not deliver the file a.txt")
			return
		}
		lift()
		w.wait(time.Minute)
		w.bob.gets("Here.", "Sent.")
	})
}
