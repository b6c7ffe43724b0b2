package main

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

// limitFiles makes the gateway's writes fail past an offset, as on a full disk, without needing root.
func (s *scene) limitFiles(size uint64) {
	s.t.Helper()
	if err := unix.Prlimit(s.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
		s.t.Fatal(err)
	}
}

func TestFullDiskLosesNothingAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newScene(t, func(r model.Request) model.Reply {
		reply := obedient(r)
		if strings.Contains(reply.Text, "thinking") {
			reply.Hold = release
		}
		return reply
	})
	thinking, sending, arriving := s.member(2), s.member(3), s.member(4)
	deliver := s.Telegram.Inject(telegram.On{Method: "sendMessage", Chat: 3}, telegram.Hold())
	thinking.Say("thinking")
	sending.Say("sending")
	s.start()
	s.until("one reply is with the model and one with Telegram", func() bool {
		return len(s.Model.Requests()) == 2 && len(s.Telegram.Calls("sendMessage")) == 1
	})

	s.limitFiles(16 << 10) // room for the log, but less than the database's journal has
	close(release)
	deliver()
	arriving.Say("arriving")
	s.expect(sending, "echo: sending")
	s.expect(arriving, "It is not lost")
	if code, body := s.health("/readyz"); code != http.StatusServiceUnavailable || !strings.Contains(body, "free space") {
		t.Errorf("/readyz is %d %q", code, body)
	}
	if s.Telegram.Unacknowledged() != 1 || len(thinking.Messages()) != 0 || !strings.Contains(s.Log(), "storage is failing") {
		t.Errorf("something was acknowledged or sent without being stored, or the log is silent")
	}

	s.limitFiles(unix.RLIM_INFINITY)
	s.expect(thinking, "echo: thinking")
	s.expect(arriving, "echo: arriving")
	s.settle()
	if asked := len(s.Model.Requests()); asked != 3 || len(sending.Messages()) != 1 || len(arriving.Messages()) != 2 {
		t.Errorf("the model was asked %d times; the chats show %+v and %+v", asked, sending.Messages(), arriving.Messages())
	}
	s.until("/readyz recovers", func() bool { code, _ := s.health("/readyz"); return code == http.StatusOK })
}

// A preview that cannot be recorded would stay beside the answer after a crash.
func TestFullDiskStartsNoPreview(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newScene(t, model.Replies(model.Reply{Text: "The answer.", Hold: release}))
	group := s.Telegram.Topic(-1005, 0, telegram.User{ID: 2, Name: "Bob"}) // which has no drafts
	group.Say(telegram.Mention + " hello")
	s.start()
	s.until("the model is asked", func() bool { return len(s.Model.Requests()) == 1 })
	s.limitFiles(16 << 10)
	close(release)
	time.Sleep(1500 * time.Millisecond) // twice what a preview waits
	s.Kill()
	s.start()
	s.settle()
	if shown := group.Messages(); len(shown) != 1 {
		t.Errorf("the chat shows %+v", shown)
	}
}
