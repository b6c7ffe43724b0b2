package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func TestFloodsAreRefusedAndStarveNobody(t *testing.T) {
	t.Parallel()
	const refusal = "I have not taken this message"
	never := make(chan struct{})
	s := newScene(t, func(r model.Request) model.Reply {
		if strings.HasSuffix(r.Last().Text, "slowly") {
			return model.Reply{Hold: never}
		}
		return obedient(r)
	})
	s.Config.Limits.ParallelTasks = 64
	s.start()
	talker, commander, other := s.member(2), s.member(3), s.member(4)
	long := strings.Repeat("word ", 800) + "slowly"
	for topic := range int64(1000) {
		talker.Say(long)
		commander.Say("/whoami")
		s.Telegram.Topic(-1005, 1+topic, telegram.User{ID: 5, Name: "Rover"}).Say(telegram.Mention + " slowly")
	}
	// Each question is in a group of its own, so that no reply waits.
	for group := int64(0); group < 300 && !strings.Contains(s.Log(), "person=telegram:6"); group++ {
		s.Telegram.Topic(-1006000-group, 0, telegram.User{ID: 6, Name: "Asker"}).Say(telegram.Mention + ` call user_input {"question": "Which?"}`)
		if group%20 == 19 {
			s.until("the questions are open", func() bool {
				return s.totals().Questions > int(group) || strings.Contains(s.Log(), "person=telegram:6")
			})
		}
	}

	other.Say("hello")
	s.expect(other, "echo: hello")
	s.expect(talker, refusal)
	totals := s.totals()
	if totals.Queued > 310 || totals.Running > 51 || totals.Questions < 100 || totals.Questions > 140 || totals.Pending > 200 || len(s.Model.Requests()) > 200 {
		t.Errorf("after %d model calls there is %+v", len(s.Model.Requests()), totals)
	}
	for person := 2; person <= 6; person++ {
		if refused := strings.Contains(s.Log(), fmt.Sprint(`a minute" person=telegram:`, person)); refused != (person != 4) {
			t.Errorf("person %d is refused: %v", person, refused)
		}
	}
	talker.Say("/stop")
	s.expect(talker, "Stopped.")
}
