package xiaoyi

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	emulator "github.com/clawgate/clawgate/internal/emulator/xiaoyi"
)

func TestOddFramesBlockNoOthers(t *testing.T) {
	message := func(fields, parts string) string {
		return `{"method":"message/stream","id":7,` + fields + `,"params":{"id":"t","message":{"parts":[` + parts + `]}}}`
	}
	const private = `{"kind":"text","text":"private words"}`
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.start()
		for _, frame := range []string{
			`private words`, `[]`, `{"msgType":"heartbeat","msgDetail":"{}"}`, `{"method":"telepathy","sessionId":"ada"}`,
			message(`"sessionId":"ada","agentId":"another"`, private),
			message(`"sessionId":""`, private),
			message(`"sessionId":"`+strings.Repeat("x", maxIDs)+`"`, private),
			message(`"sessionId":"ada"`, `"private words"`),
			message(`"sessionId":"ada"`, `{"kind":"data","data":[{"variables":{"systemVariables":{"push_id":"p"}}}]}`),
			message(`"sessionId":"ada"`, `{"kind":"text","text":"`+strings.Repeat("x", maxFrame)+`"}`),
		} {
			s.Send(frame)
		}
		s.ada.Send(emulator.Part{"kind": "text", "text": "one"}, emulator.Part{"kind": "data", "data": []int{1}}, emulator.Part{"kind": "text", "text": "two"})
		s.wantStored("ada: one\ntwo")
		if log := s.host.Log(); s.web.Dials() != 1 || strings.Contains(log, "private") || !strings.Contains(log, "over 4 MiB") {
			t.Fatalf("dialled %d times, and logged:\n%s", s.web.Dials(), log)
		}
	})
}

func TestOtherSpellingsOfARequestAreRead(t *testing.T) {
	var c Channel
	for frame, want := range map[string]string{
		`{"method":"message/stream","id":7,"sessionId":"app","params":{"id":"t"}}`:                                               "message/stream 7 app",
		`{"action":"clear","id":"r","sessionId":"app"}`:                                                                          "clearContext r app",
		`{"msgDetail":` + strconv.Quote(`{"action":"tasks/cancel","id":"r","sessionId":"app","params":{"sessionId":"s"}}`) + `}`: "tasks/cancel r s",
	} {
		if r := c.decode([]byte(frame)); r == nil || fmt.Sprint(r.Method, " ", r.ID, " ", r.session()) != want {
			t.Errorf("read %s as %+v", frame, r)
		}
	}
}

func TestRepeatOpensNoTaskAgain(t *testing.T) {
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.start()
		s.say("hello")
		s.ada.Cancel(false) // so that the session no longer names the task
		time.Sleep(time.Second)
		s.start()
		s.Redeliver()
		s.wantStored("ada: hello", "ada: /stop")
		wantFailure(t, s.try(resting("unprompted")), channels.Unreachable, "api_id")
	})
}

func TestCancelAndClearBecomeCommandsWithoutNotices(t *testing.T) {
	for _, byApp := range []bool{false, true} {
		for command, ending := range map[string]string{"/stop": "working[].", "/new": "canceled[]."} {
			onStage(t, pushing, func(t *testing.T, s *stage) {
				s.openPushes()
				s.ada.Reopen()
				s.say("work")
				waiting := resting("waiting since before")
				s.start()
				time.Sleep(time.Second)
				map[string]func(bool){"/stop": s.ada.Cancel, "/new": s.ada.Clear}[command](byApp)
				s.wantStored("ada: hello", "ada: work", "ada: "+command)
				notice := resting("Stopped.")
				s.start()
				s.send(waiting)
				s.send(notice)
				time.Sleep(time.Millisecond)
				s.send(resting("later"))
				s.wantScreen("completed[hi].", ending, "push[waiting since before]", "push[later]")
				if apps, _ := s.host.Notes("app:"); s.ada.Unanswered() != 0 || len(apps) != 1 {
					t.Fatalf("%d calls are unanswered, and the apps are %v", s.ada.Unanswered(), apps)
				}
			})
		}
	}
}

// A noticeSink does what the gate does with a message that it does not keep: it sends one notice, without waiting.
type noticeSink struct {
	channels.Sink
	stage  *stage
	admits bool
	told   bool
}

func (n *noticeSink) Receive(ctx context.Context, events []bus.Inbound) (err error) {
	if n.admits {
		err = n.Sink.Receive(ctx, events)
	}
	if (err != nil || !n.admits) && !n.told {
		n.told = true
		go func() { _ = n.stage.try(resting("not stored")) }() // the screen shows whether it worked
	}
	return err
}

func TestStrangerIsToldAndLeavesNoNote(t *testing.T) {
	onStage(t, pushing, func(t *testing.T, s *stage) {
		s.sink = &noticeSink{Sink: &s.host, stage: s}
		s.ada.AllowPush()
		s.start()
		s.say("let me in")
		s.wantScreen("completed[not stored].")
		s.ada.Send()
		s.ada.Clear(false)
		synctest.Wait()
		if notes, _ := s.host.Notes(""); len(notes) > 0 {
			t.Fatalf("noted %v", notes)
		}
	})
}

func TestMessagesOutwaitAStorageOutage(t *testing.T) {
	onStage(t, Config{}, func(_ *testing.T, s *stage) {
		s.sink = &noticeSink{Sink: &s.host, stage: s, admits: true}
		s.start()
		s.host.FailStorage(errors.New("disk full"))
		s.say("first")
		s.Session("grace").Say("second")
		time.Sleep(5 * time.Minute)
		s.wantDown("disk full")
		s.wantScreen("[not stored]")
		s.host.FailStorage(nil)
		time.Sleep(20 * time.Second)
		s.wantStored("ada: first", "grace: second")
		s.wantUp()
		s.send(resting("answer"))
		s.wantScreen("completed[not stored\n\nanswer].")
	})
}

func TestPushIDMayComeWithoutAMessage(t *testing.T) {
	onStage(t, pushing, func(_ *testing.T, s *stage) {
		s.start()
		s.say("hello")
		s.send(resting("hi"))
		s.ada.AllowPush()
		s.ada.Send()
		s.wantStored("ada: hello")
		s.send(resting("news"))
		s.wantScreen("completed[hi].", "[]", "push[news]")
	})
}
