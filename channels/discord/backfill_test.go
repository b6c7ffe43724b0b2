package discord

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	emulator "github.com/clawgate/clawgate/internal/emulator/discord"
)

func TestFirstRunStartsFromNow(t *testing.T) {
	simulate(t, func(w *world) {
		w.listed = []string{emulator.UserID(1)}
		w.DirectSeat(1).Say("old")
		w.ChannelSeat(emulator.Text, 1, 1).Say("old")
		w.wait(2 * time.Second)
		w.start()
		w.away(func() {})
		w.wantTexts()
	})
}

func TestBackfillFindsKnownAndListedPeopleAndChannelsThatMoved(t *testing.T) {
	simulate(t, func(w *world) {
		general, quiet, hidden := w.ChannelSeat(emulator.Text, 1, 3), w.ChannelSeat(emulator.Text, 2, 3), w.ChannelSeat(emulator.Text, 3, 3)
		w.listed = []string{emulator.UserID(2), emulator.StaffID, emulator.GuildID, quiet.ChannelID()}
		hidden.Deny(emulator.ViewChannel)
		w.Hire(3)
		w.start()
		w.DirectSeat(1).Say("before")
		w.wantTexts("before")
		searches := w.count(emulator.GetMessages)
		w.away(func() {
			w.DirectSeat(1).Say("known")
			w.DirectSeat(2).Say("listed")
			general.Chatter("not for the bot")
			general.Say("channel")
			general.Thread(emulator.PublicThread, 1).Say("new thread")
			hidden.Say("unseen")
		})
		if got := slices.Sorted(slices.Values(w.texts())); !slices.Equal(got, []string{"before", "channel", "known", "listed", "new thread"}) {
			w.Errorf("received %q", got)
		}
		for _, in := range w.events() {
			if inServer := in.Sender.ID == emulator.UserID(3); inServer == in.Place.Direct || inServer != slices.Contains(in.Sender.Groups, emulator.StaffID) {
				w.Errorf("received %+v", in)
			}
		}
		w.wantCalls(emulator.GetMessages, searches+5)
		w.wantCalls(emulator.OpenDirect, 1)
		if w.host.Log() != "" {
			w.Errorf("logged %s", w.host.Log())
		}
	})
}

func TestBackfillFindsThreadsThatWereArchivedMeanwhile(t *testing.T) {
	simulate(t, func(w *world) {
		general, forum, hidden := w.ChannelSeat(emulator.Text, 1, 1), w.ChannelSeat(emulator.Forum, 2, 1), w.ChannelSeat(emulator.Text, 3, 1)
		hidden.Deny(emulator.ViewChannel)
		fill := func(kind emulator.Kind, from, count int) {
			for n := range count {
				general.Thread(kind, from+n).Archive()
				w.wait(time.Millisecond)
			}
		}
		fill(emulator.PublicThread, 1000, 700) // long ago, and so never paged through
		w.wait(time.Hour)
		w.start()
		w.wantCalls(emulator.GetArchived, 0)
		w.away(func() {
			for text, thread := range map[string]*emulator.Seat{
				"public": general.Thread(emulator.PublicThread, 1), "private": general.Thread(emulator.PrivateThread, 2), "post": forum.Thread(emulator.PublicThread, 1),
			} {
				thread.Say(text)
				thread.Archive()
			}
			w.wait(time.Second)
			fill(emulator.PublicThread, 2000, 120)
			fill(emulator.PrivateThread, 3000, 120)
		})
		if got := slices.Sorted(slices.Values(w.texts())); !slices.Equal(got, []string{"post", "private", "public"}) || w.host.Log() != "" {
			w.Errorf("received %q, and logged %s", got, w.host.Log())
		}
		w.wantCalls(emulator.GetArchived, 4)
		w.wantCalls(emulator.GetJoinedArchived, 2)
	})
}

func TestArchivedThreadIsCaughtUpAcrossACrashOrItsRevival(t *testing.T) {
	for _, revived := range []bool{false, true} {
		simulate(t, func(w *world) {
			thread := w.ChannelSeat(emulator.Text, 1, 1).Thread(emulator.PublicThread, 1)
			w.start()
			w.kill()
			thread.Say("missed")
			thread.Archive()
			w.wait(time.Hour)
			w.Set(func(c *emulator.Conditions) { c.Outage = emulator.GetArchived })
			w.launch()
			if revived {
				thread.Say("live")
				w.wantTexts("missed", "live")
				return
			}
			w.DirectSeat(2).Say("live")
			w.wantTexts("live")
			w.kill()
			w.Set(func(c *emulator.Conditions) { c.Outage = "" })
			w.start()
			w.wantTexts("live", "missed")
		})
	}
}

func TestLiveMessagesWaitBehindTheBackfillAndDoNotCloseItsGap(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		seat := w.ChannelSeat(emulator.Text, 1, 1)
		w.kill()
		seat.Say("missed")
		w.wait(time.Hour)
		w.Set(func(c *emulator.Conditions) { c.Outage = emulator.GetMessages })
		w.launch()
		seat.Say("held")
		w.wait(time.Minute)
		w.DirectSeat(2).Say("elsewhere")
		w.wantTexts("elsewhere")
		w.wantDown("fetch missed messages")
		w.stop()
		w.Set(func(c *emulator.Conditions) { c.Outage = "" })
		w.start()
		w.wantTexts("elsewhere", "missed", "held")
	})
}

func TestLiveMessageDoesNotWaitForOtherChatsBackfills(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		for person := range 100 {
			w.DirectSeat(person).Say("hello")
		}
		w.events()
		w.kill()
		w.wait(time.Hour)
		w.launch()
		for _, person := range []int{0, 50, 99} {
			w.DirectSeat(person).Say("now")
		}
		if got := len(w.events()); got != 103 {
			w.Errorf("%d events", got)
		}
	})
}

func TestServerOutageIsAGap(t *testing.T) {
	for _, restart := range []bool{false, true} {
		simulate(t, func(w *world) {
			w.start()
			seat := w.ChannelSeat(emulator.Text, 1, 1)
			w.Set(func(c *emulator.Conditions) { c.GuildDown = true })
			seat.Say("missed")
			w.wait(time.Hour)
			w.DirectSeat(2).Say("later")
			if w.wantTexts("later"); restart {
				w.away(func() {})
			}
			w.Set(func(c *emulator.Conditions) { c.GuildDown = false })
			w.wantTexts("later", "missed")
		})
	}
}

func TestBackfillIsCappedAndSaysSo(t *testing.T) {
	for _, sent := range []int{99, 100, 101, 230, 620} {
		simulate(t, func(w *world) {
			w.start()
			var want []string
			w.away(func() {
				for i := range sent {
					w.ChannelSeat(emulator.Text, 1, 1).Say(fmt.Sprint(i))
					want = append(want, fmt.Sprint(i))
				}
			})
			w.wantTexts(want[max(0, sent-maxMissed):]...)
			if strings.Contains(w.host.Log(), "only the latest 500") != (sent > maxMissed) {
				w.Errorf("after %d messages, logged %q", sent, w.host.Log())
			}
		})
	}
}

func TestC16GapThatCannotBeFilledIsReportedOnce(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		old, barred := w.ChannelSeat(emulator.Text, 1, 1), w.ChannelSeat(emulator.Text, 2, 1)
		barred.Deny(emulator.ReadHistory)
		w.away(func() {
			old.Say("stale")
			barred.Say("unreadable")
			w.wait(maxAge)
			old.Say("fresh")
		})
		w.away(func() {})
		w.wantTexts("fresh")
		w.wantLog("over a day old")
		w.wantLog("Read Message History")
		if lines := strings.Count(w.host.Log(), "\n"); lines != 2 {
			w.Errorf("logged %s", w.host.Log())
		}
	})
}

func TestEveryMessageArrivesOnceAndInOrderWhateverHappens(t *testing.T) {
	for seed := range uint64(25) {
		simulate(t, func(w *world) {
			random := rand.New(rand.NewPCG(seed, 0))
			w.listed = []string{emulator.UserID(0)}
			channel := w.ChannelSeat(emulator.Text, 1, 1)
			seats := []*emulator.Seat{w.DirectSeat(0), channel, w.ChannelSeat(emulator.Text, 1, 2).Thread(emulator.PublicThread, 1)}
			w.start()
			want, got := map[string][]string{}, map[string][]string{}
			for step := range 80 {
				switch n := random.IntN(12); n {
				case 0, 1, 2:
					seats[n].Say(fmt.Sprint(step))
					want[emulator.UserID(n)] = append(want[emulator.UserID(n)], fmt.Sprint(step))
				case 3:
					w.Disconnect()
				case 4:
					w.Disconnect()
					w.ForgetSessions()
				case 5:
					w.kill()
					w.launch()
				case 6:
					w.stop()
					w.launch()
				case 7:
					w.host.FailStorage([]error{nil, errDisk}[random.IntN(2)])
				case 8:
					w.Set(func(c *emulator.Conditions) {
						c.Outage, c.Lenient = []string{"", emulator.GetMessages, emulator.GetChannel}[random.IntN(3)], true
						c.ShortReplay = random.IntN(2) == 0
					})
				default:
					w.wait(time.Duration(random.IntN(60_000)) * time.Millisecond)
				}
			}
			w.host.FailStorage(nil)
			w.Set(func(c *emulator.Conditions) { c.Outage = "" })
			w.wait(2 * time.Minute)
			for _, in := range w.events() {
				got[in.Sender.ID] = append(got[in.Sender.ID], in.Message.Text)
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				w.Errorf("seed %d: received\n%v, want\n%v", seed, got, want)
			}
		})
	}
}
