package telegram

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/channeltest"
	emulator "github.com/clawgate/clawgate/internal/emulator/telegram"
)

var polls = emulator.On{Method: "getUpdates"}

func TestStartIsUpAtOnceAndKeepsTheBacklog(t *testing.T) {
	for _, backlog := range [][]string{nil, {"1", "2", "3", "4", "5", "6"}} {
		onStage(t, setup{}, func(t *testing.T, s *stage) {
			for _, text := range backlog {
				s.ada.Say(text)
			}
			s.run()
			s.wantStatus("up")
			s.wantStory(backlog...)
			calls := s.Calls()
			if len(calls) != 3 || calls[0].Method != "getMe" || calls[1].Params["offset"] != "" || s.OpenPolls() != 1 {
				t.Fatalf("started with %+v", calls)
			}
			time.Sleep(2 * menuDelay)
			if menu := s.Calls("setMyCommands"); len(menu) != 1 || menu[0].Code != http.StatusOK {
				t.Fatalf("set the menu with %+v", menu)
			}
		})
	}
}

func TestNothingIsAcknowledgedUntilStored(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		stop := s.run()
		s.host.FailStorage(errors.New("disk full"))
		s.ada.PressData(1, "yes")
		time.Sleep(time.Minute)
		s.wantStatus("disk full")
		if s.Unacknowledged() != 1 || len(s.Calls("answerCallbackQuery")) > 0 {
			t.Fatalf("told Telegram too early: %+v", s.Calls())
		}
		s.host.FailStorage(nil)
		time.Sleep(20 * time.Second)
		s.wantStatus("up")
		s.wantStory("yes")

		s.host.FailStorage(errors.New("disk full"))
		s.ada.Say("outlives the run")
		synctest.Wait()
		stop()
		s.host.FailStorage(nil)
		s.run()
		s.wantStory("yes", "outlives the run")
		if s.Unacknowledged() != 0 || s.OpenPolls() != 1 {
			t.Fatalf("%d updates are queued and %d polls open", s.Unacknowledged(), s.OpenPolls())
		}
	})
}

func TestC13StalledPollIsAbandoned(t *testing.T) {
	onStage(t, setup{}, func(_ *testing.T, s *stage) {
		s.run()
		s.Inject(emulator.On{Method: "getUpdates", Times: 1}, emulator.Hang())
		s.ada.Say("before")
		s.wantStory("before")
		s.ada.Say("during")
		s.send(adasChat, hello)

		time.Sleep(defaultPollSeconds*time.Second + stallMargin - time.Millisecond)
		s.wantStory("before")
		time.Sleep(time.Millisecond)
		s.wantStatus("abandoned a poll that had no answer after 35s")
		time.Sleep(time.Second)
		s.wantStatus("up")
		s.wantStory("before", "during")
	})
}

func TestC14ConflictBacksOffAndRecovers(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		lift := s.Inject(polls, emulator.Conflict())
		s.run()
		time.Sleep(45 * time.Second)
		s.wantStatus("another poller may hold the token")
		if n := len(s.Calls("getUpdates")); n < 5 || n > 10 {
			t.Fatalf("polled %d times in 45 s", n)
		}
		lift()
		time.Sleep(24 * time.Second)
		s.wantStatus("up")
		s.ada.Say("hello")
		s.wantStory("hello")
	})
}

func TestRecoveryIsReportedWithoutWaitingOutAPoll(t *testing.T) {
	onStage(t, setup{}, func(_ *testing.T, s *stage) {
		s.run()
		s.Inject(emulator.On{Method: "getUpdates", Times: 1}, emulator.Page(http.StatusBadGateway))
		s.ada.Say("hello")
		s.wantStatus("HTTP 502")
		time.Sleep(time.Second)
		s.wantStatus("up")
	})
}

func TestPollsWaitAsLongAsTheRefusalAsks(t *testing.T) {
	onStage(t, setup{Config: Config{Token: "1:revoked"}}, func(t *testing.T, s *stage) {
		var calls atomic.Int32
		s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			calls.Add(1)
			s.ServeHTTP(w, r)
		})
		s.run()
		time.Sleep(150 * time.Second)
		s.wantStatus("@BotFather")
		if calls.Load() != 3 {
			t.Fatalf("tried a revoked token %d times in 150 s", calls.Load())
		}
	})
	onStage(t, setup{}, func(_ *testing.T, s *stage) {
		s.Inject(emulator.On{Method: "getUpdates", Times: 1}, emulator.Throttle(time.Minute))
		s.run()
		time.Sleep(59 * time.Second)
		s.wantStatus("retry after 60")
		time.Sleep(time.Second)
		s.wantStatus("up")
	})
}

func TestWebhookIsDeletedOnlyWhenAllowed(t *testing.T) {
	for _, allowed := range []bool{false, true} {
		onStage(t, setup{Config: Config{DeleteWebhook: allowed}}, func(_ *testing.T, s *stage) {
			s.SetWebhook(foreignURL)
			s.ada.Say("waiting")
			s.run()
			if allowed {
				s.wantStory("waiting")
			} else {
				s.wantStatus("set delete_webhook")
			}
		})
	}
}

func TestServerThatNeverWaitsIsNotHammered(t *testing.T) {
	for _, batch := range []string{`[]`, `[{"update_id":7}]`} {
		onStage(t, setup{}, func(t *testing.T, s *stage) {
			var calls atomic.Int32
			s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/getUpdates") && calls.Add(1) < 1000 {
					_, _ = io.WriteString(w, `{"ok":true,"result":`+batch+`}`)
					return
				}
				s.ServeHTTP(w, r)
			})
			s.run()
			time.Sleep(10 * time.Second)
			if calls.Load() > 45 {
				t.Fatalf("polled %d times in 10 s for %s", calls.Load(), batch)
			}
		})
	}
}

func TestOddUpdatesBlockNoOthers(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		s.ada.Say("first")
		s.Push("message", `{"message_id":1,"date":31337.5,"text":"private words"}`)
		s.Push("message", `{"text":"no chat"}`)
		s.Push("telepathy", `{"thought":1}`)
		s.ada.Say("last")
		s.Push("message", `"private words"`)
		s.run()
		s.wantStory("first", "last")
		log := s.log()
		if s.Unacknowledged() != 0 || !strings.Contains(log, "field=message.date") || strings.Contains(log, "private") || strings.Contains(log, "31337.5") {
			t.Fatalf("%d updates are queued, and the log is:\n%s", s.Unacknowledged(), log)
		}
	})
}

func TestUpdateIDsMayRestartLower(t *testing.T) {
	onStage(t, setup{}, func(_ *testing.T, s *stage) {
		s.run()
		last := s.ada.Say("old")
		time.Sleep(time.Hour)
		s.RestartUpdateIDs(last.ID - 3)
		s.ada.Say("new")
		s.ada.Say("newer")
		s.wantStory("old", "new", "newer")
	})
}

func TestRedeliveryKeepsTheKey(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		message, press := s.ada.Say("hello"), s.ada.PressData(1, "yes")
		s.Direct(grace).Say("the same message id in another chat")
		s.ada.PressData(1, "yes")
		s.run()
		s.Redeliver(message)
		s.Redeliver(press)
		time.Sleep(time.Second)
		s.wantStory("hello", "yes", "the same message id in another chat", "yes")
		if s.Unacknowledged() != 0 {
			t.Fatal("the updates were not delivered again")
		}
	})
}

// A moveSpy is a channel whose sink names each move after the number of events stored before it.
type moveSpy struct {
	*Channel
	*channeltest.Host
}

func (m moveSpy) Run(ctx context.Context, _ channels.Sink) error { return m.Channel.Run(ctx, m) }

func (m moveSpy) Move(from, to string) error {
	return m.Host.Move(fmt.Sprintf("after %d, %s", len(m.Events()), from), to)
}

func TestMigrationKeepsItsPlaceAmongMessages(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		s.Group(-5, ada).Say("before")
		s.Migrate(-5, groupID)
		s.Group(groupID, ada).Say("after")
		s.host.Run(t, moveSpy{s.channel, &s.host})
		s.wantStory("before", "after")
		if moves := s.host.Moves(); !slices.Equal(moves, slices.Repeat([]string{"after 1, -5 is now -1001"}, 2)) {
			t.Fatalf("moved %q", moves)
		}
	})
}

func TestAnsweringAPressDelaysNoPoll(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		release := s.Inject(emulator.On{Method: "answerCallbackQuery"}, emulator.Hold())
		s.run()
		s.ada.PressData(1, "yes")
		s.wantStory("yes")
		s.ada.Say("next")
		s.wantStory("yes", "next")
		release()
		synctest.Wait()
		if answers := s.Calls("answerCallbackQuery"); len(answers) != 1 || answers[0].Code != http.StatusOK {
			t.Fatalf("answered with %+v", answers)
		}
	})
}

func TestPrivacyModeIsWarnedOfOnce(t *testing.T) {
	for privacy, want := range map[bool]int{false: 0, true: 1} {
		onStage(t, setup{Options: emulator.Options{Privacy: privacy}}, func(t *testing.T, s *stage) {
			s.Inject(emulator.On{Method: "getUpdates", Times: 3}, emulator.Drop())
			s.run()
			time.Sleep(time.Minute)
			if got := strings.Count(s.log(), "/setprivacy"); got != want {
				t.Fatalf("warned %d times, want %d", got, want)
			}
		})
	}
}
