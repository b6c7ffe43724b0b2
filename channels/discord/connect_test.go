package discord

import (
	"errors"
	"fmt"
	"testing"
	"time"

	emulator "github.com/clawgate/clawgate/internal/emulator/discord"
)

var errDisk = errors.New("disk full")

func TestC15UnansweredHeartbeatsTakeTheChannelDownAndBackUp(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		w.wait(10 * time.Minute)
		if w.problems() != "" {
			w.Fatalf("a quiet connection failed: %s", w.problems())
		}
		w.Set(func(c *emulator.Conditions) { c.NoAcks, c.Unreachable = true, true })
		w.wait(emulator.HeartbeatInterval + answerTimeout)
		w.wantDown("went silent")
		dials := w.web.Dials()
		w.wait(time.Minute)
		if tries := w.web.Dials() - dials; tries < 2 || tries > 10 {
			w.Errorf("%d dials in a minute", tries)
		}
		w.DirectSeat(1).Say("meanwhile")
		w.Set(func(c *emulator.Conditions) { *c = emulator.Conditions{} })
		w.wait(20 * time.Second)
		w.wantTexts("meanwhile")
		w.wantCalls(emulator.Identify, 1)
		if !w.host.Up() {
			w.Error("still down")
		}
	})
}

func TestSocketThatNeverGreetsIsAbandoned(t *testing.T) {
	simulate(t, func(w *world) {
		w.Set(func(c *emulator.Conditions) { c.Mute = true })
		w.launch()
		w.wait(answerTimeout)
		w.wantDown("went silent")
	})
}

func TestC16DroppedSocketResumes(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		ann := w.DirectSeat(1)
		ann.Say("one")
		w.wantTexts("one")
		w.Disconnect()
		ann.Say("two")
		w.wait(time.Second)
		w.Redeliver()
		w.wantTexts("one", "two")
		w.wantCalls(emulator.Identify, 1)
		w.wantCalls(emulator.GetMessages, 0)
	})
}

func TestC16RefusedResumeFetchesWhatWasMissed(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		ann := w.DirectSeat(1)
		ann.Say("one")
		w.wantTexts("one")
		w.Disconnect()
		w.ForgetSessions()
		ann.Say("two")
		w.wait(time.Second)
		w.wantTexts("one", "two")
		w.wantCalls(emulator.Identify, 2)
	})
}

func TestEndsOfAConnection(t *testing.T) {
	tests := map[string]struct {
		end        func(*world)
		identifies int
		quietly    bool
	}{
		"op 7":            {func(w *world) { w.SendOp(7, nil) }, 1, true},
		"op 7 for Hello":  {func(w *world) { w.Fail(emulator.Fault{Route: emulator.Hello}); w.SendOp(7, nil) }, 1, true},
		"op 7 for READY":  {func(w *world) { w.Fail(emulator.Fault{Route: emulator.Identify}); w.SendOp(9, false) }, 3, true},
		"op 9, resumable": {func(w *world) { w.SendOp(9, true) }, 1, true},
		"op 9":            {func(w *world) { w.SendOp(9, false) }, 2, true},
		"op 1":            {func(w *world) { w.SendOp(1, nil) }, 1, true},
		"1001":            {func(w *world) { w.CloseWith(1001) }, 1, false},
		"4000":            {func(w *world) { w.CloseWith(4000) }, 1, false},
		"4007":            {func(w *world) { w.CloseWith(4007) }, 2, true},
		"4009":            {func(w *world) { w.CloseWith(4009) }, 2, true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.start()
				seat := w.ChannelSeat(emulator.Text, 1, 1)
				test.end(w)
				seat.Say("hello")
				w.wait(time.Second)
				w.wantTexts("hello")
				w.wantCalls(emulator.Identify, test.identifies)
				if !w.host.Up() || test.quietly != (w.problems() == "") {
					w.Errorf("up is %v, after %q", w.host.Up(), w.problems())
				}
			})
		})
	}
}

func TestFaultsOfTheOperatorAreNamedAndOpenNoSocketUntilMended(t *testing.T) {
	for because, spoil := range map[string]func(*emulator.Conditions){
		"channels.discord.token": func(c *emulator.Conditions) { c.BadToken = true },
		"Message Content intent": func(*emulator.Conditions) {},
	} {
		simulate(t, func(w *world) {
			w.config.RequireMention = new(false)
			w.Set(spoil)
			w.launch()
			w.wait(time.Hour)
			w.wantDown(because)
			w.wantCalls(emulator.GetGateway, 1)
			w.Set(func(c *emulator.Conditions) { *c = emulator.Conditions{ContentIntent: true} })
			w.wait(operatorPause + time.Second)
			w.ChannelSeat(emulator.Text, 1, 1).Chatter("anyone?")
			w.wantTexts("anyone?")
		})
	}
}

func TestFatalCloseIsNeverRetried(t *testing.T) {
	for code, because := range map[int]string{4010: "shards", 4011: "shards", 4012: "update Clawgate", 4013: "update Clawgate"} {
		simulate(t, func(w *world) {
			w.start()
			calls := len(w.Calls())
			w.CloseWith(code)
			w.wait(24 * time.Hour)
			if w.wantDown(because); len(w.Calls()) != calls {
				w.Errorf("after %d, called %v", code, w.Calls()[calls:])
			}
		})
	}
}

func TestRestartResumesAtOnce(t *testing.T) {
	for name, stop := range map[string]func(*world){"stop": func(w *world) { w.stop() }, "kill": (*world).kill} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w *world) {
				thread := w.ChannelSeat(emulator.Text, 1, 1).Thread(emulator.PublicThread, 1)
				w.start()
				stop(w)
				w.DirectSeat(7).Say("a first message, which no search could find")
				w.launch()
				thread.Chatter("<@&" + emulator.BotRoleID + "> hello")
				if in := w.last(); len(w.events()) != 2 || in.Place.Chat != thread.ChatID() || in.Place.Thread != thread.ChannelID() {
					w.Errorf("received %+v", w.events())
				}
				w.wantCalls(emulator.Identify, 1)
			})
		})
	}
}

func TestRestartWithOtherIntentsDoesNotResume(t *testing.T) {
	simulate(t, func(w *world) {
		w.Set(func(c *emulator.Conditions) { c.ContentIntent = true })
		w.start()
		w.stop()
		w.config.RequireMention = new(false)
		w.start()
		w.wantCalls(emulator.Resume, 0)
	})
}

func TestFailedCommitLosesNothing(t *testing.T) {
	for _, then := range []string{"the disk is mended", "a restart", "a restart with a short replay"} {
		t.Run(then, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.Set(func(c *emulator.Conditions) { c.ShortReplay = then == "a restart with a short replay" })
				w.start()
				seat := w.ChannelSeat(emulator.Text, 1, 1)
				w.host.FailStorage(errDisk)
				seat.Say("one")
				seat.Say("two")
				w.wait(2 * time.Minute)
				w.wantDown("check the database")
				if w.wantCalls(emulator.Resume, 0); then == "the disk is mended" {
					w.host.FailStorage(nil)
					w.wait(20 * time.Second)
				} else {
					w.kill()
					w.start()
				}
				if w.wantTexts("one", "two"); !w.host.Up() {
					w.Error("still down")
				}
			})
		})
	}
}

func TestCrashLoopStaysWithinTheIdentifyLimit(t *testing.T) {
	simulate(t, func(w *world) {
		w.env.Commands = nil
		for restart := range 1200 {
			w.launch()
			if restart < identifyBurst && !w.host.Up() {
				w.Fatalf("restart %d had to wait: %s", restart, w.problems())
			}
			w.kill()
			w.ForgetSessions()
			w.wait(6 * time.Second)
		}
		w.wantCalls(emulator.Identify, identifyBurst+int(1199*6*time.Second/identifyCost))
		w.wantDown("holding back a new session")
	})
}

func TestIdentifyTooSoonIsRepeatedLater(t *testing.T) {
	simulate(t, func(w *world) {
		w.launch()
		w.kill()
		w.ForgetSessions()
		w.start()
		w.wantCalls(emulator.Identify, 3)
	})
}

func TestUnreadableEventIsSkipped(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		w.Dispatch("MESSAGE_CREATE", map[string]any{"author": "private words"})
		w.Dispatch("SOMETHING_NEW", 7)
		for i := range 3 {
			w.DirectSeat(1).Say(fmt.Sprint(i))
		}
		w.wantTexts("0", "1", "2")
		w.wantLog("field=author")
	})
}
