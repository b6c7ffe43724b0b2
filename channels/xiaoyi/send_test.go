package xiaoyi

import (
	"flag"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	emulator "github.com/clawgate/clawgate/internal/emulator/xiaoyi"
)

// openPushes starts the channel, and has one exchange in which Ada's push id arrives.
func (s *stage) openPushes() {
	s.ada.AllowPush()
	s.start()
	s.say("hello")
	s.send(resting("hi"))
}

func TestTaskStaysOpenUntilTheReplyRests(t *testing.T) {
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.start()
		s.say("hello")
		s.send(partial("one"))
		for range 2 {
			if err := s.channel.Typing(t.Context(), adasChat); err != nil {
				t.Fatal(err)
			}
		}
		s.wantScreen("working[one]")
		s.send(resting("two"))
		if err := s.channel.Typing(t.Context(), adasChat); err != nil || s.ada.Tasks()[0].Working != 3 {
			t.Fatalf("got %v and %+v", err, s.ada.Tasks())
		}
		s.wantScreen("completed[one\n\ntwo].")
	})
}

func TestPushIDMayComeInAnArray(t *testing.T) {
	var c Channel
	r := c.decode([]byte(`{"method":"message/stream","sessionId":"s","params":{"id":"t","message":{"parts":[{"kind":"text","text":"hello"},
		{"kind":"data","data": [7,{"events":[]},{"variables":{"systemVariables":{"push_id":"p"}}}]}]}}}`))
	if got := r.pushID(); got != "p" {
		t.Fatalf("got the push id %q", got)
	}
}

func TestFailureEndsItsTaskAsFailed(t *testing.T) {
	onStage(t, Config{}, func(_ *testing.T, s *stage) {
		s.start()
		s.say("hello")
		notice := resting("no answer")
		notice.Failed = true
		s.send(notice)
		s.wantScreen("failed[no answer].")
	})
}

func TestNewerMessageTakesOver(t *testing.T) {
	onStage(t, Config{}, func(_ *testing.T, s *stage) {
		s.start()
		s.say("first")
		late := resting("to the first")
		s.say("second")
		s.wantScreen("completed[].", "working[]")
		s.send(late)
		s.send(resting("to the second"))
		s.wantScreen("completed[].", "completed[to the first\n\nto the second].")
	})
}

func TestRestartKnowsWhetherATaskIsOpen(t *testing.T) {
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.start()
		s.say("hello")
		s.stop()
		wantFailure(t, s.try(resting("answer")), channels.Transient, "no socket")
		s.start()
		s.send(resting("answer"))
		s.start()
		s.wantScreen("completed[answer].")
		wantFailure(t, s.try(resting("unprompted")), channels.Unreachable, "api_id")
	})
}

func TestReplyIntoADeadSocketIsNotTakenForSent(t *testing.T) {
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.start()
		s.say("hello")
		s.Deafen()
		answer := resting("answer")
		wantFailure(t, s.try(answer), channels.Transient, "no answer")
		time.Sleep(2 * firstRedial)
		s.send(answer)
		s.wantScreen("completed[answer].")
	})
}

func TestPushShowsOnceAndServesAnExpiredTask(t *testing.T) {
	onStage(t, pushing, func(t *testing.T, s *stage) {
		s.start()
		wantFailure(t, s.try(resting("too early")), channels.Unreachable, "push_id")
		s.openPushes()
		s.say("take your time")
		time.Sleep(taskLife)
		long := strings.Repeat("长", 100)
		part := resting(long)
		s.send(part)
		s.start()
		s.send(part)
		s.wantScreen("completed[hi].", "working[]", "push["+long+"]")
		if got := s.ada.Texts()[1].Notification; utf8.RuneCountInString(got) > 57 || !strings.HasSuffix(got, "长…") {
			t.Fatalf("the notification is %q", got)
		}
	})
}

func TestPushAnswersAreClassified(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   channels.Failure
		words  string // empty for success
	}{
		{status: 200},
		{status: 200, body: `{"code":200,"result":{"code":"0000000000"}}`},
		{status: 200, body: `{"code":"OK","result":"done"}`},
		{429, ``, channels.Throttled, "429"},
		{200, `{"error":{"code":99911113}}`, channels.Throttled, "99911113"},
		{503, `<html>`, channels.Transient, "503"},
		{401, ``, channels.Unreachable, "api_id"},
		{307, ``, channels.Unreachable, "307"},
		{200, `{"result":{"code":"99911114","message":"rejected"}}`, channels.Unreachable, "rejected"},
		{200, `{"code":7}`, channels.Unreachable, "code 7"},
	} {
		onStage(t, pushing, func(t *testing.T, s *stage) {
			s.openPushes()
			synctest.Wait()
			s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				w.Header().Set("Location", baseURL+"/elsewhere")
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			})
			if c.words == "" {
				s.send(resting("news"))
			} else {
				wantFailure(t, s.try(resting("news")), c.want, c.words)
			}
		})
	}
}

func TestLongAnswerFitsItsFrames(t *testing.T) {
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.start()
		s.say("hello")
		for _, text := range markup.Split(markup.Text{Plain: strings.Repeat("*四😀_", 3000)}, s.channel.Capabilities().Text) {
			part := partial("")
			part.Text = text
			s.send(part)
		}
		var all string
		for _, text := range s.ada.Texts() {
			plain, _ := text.Shown()
			all += plain
		}
		if all != strings.Repeat("*四😀_", 3000) {
			t.Fatalf("%d characters show", utf8.RuneCountInString(all))
		}
	})
}

func TestTextShowsAsItIs(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	pieces := strings.Fields("a 四 😀 * ** _ ` ``` [ ] (b) ! < > <b> # - + = ~~ | & &amp; \\ : ---")
	line := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6), func(words []string) string { return strings.Join(words, "") })
	rapid.Check(t, func(t *rapid.T) {
		plain := strings.Join(rapid.SliceOfN(line, 1, 4).Draw(t, "lines"), "\n")
		link := markup.Span{Style: markup.Link, Start: len(plain), End: len(plain) + len("link"), Detail: "http://127.0.0.1/"}
		written := markdown(markup.Text{Plain: plain + "link", Spans: []markup.Span{link}})
		if shown, _ := (emulator.Text{Markdown: written}).Shown(); shown != plain+"link" {
			t.Fatalf("%q is written %q, and shows as %q", plain, written, shown)
		}
	})
}
