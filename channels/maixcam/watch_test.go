package maixcam

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/bus"
	emulator "github.com/clawgate/clawgate/internal/emulator/maixcam"
)

const personAppeared, personGone = `door: "person" appeared`, `door: "person" is gone`

func TestFirstDetectionIsAnEventAtOnce(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door := s.camera("door")
		see(door, "person")
		s.expect(personAppeared)
		event := s.Events()[0]
		const want = `Camera door: "person" appeared, confidence 87%, box 80x180 at (120, 60). ` +
			`Your reply goes only to the camera's small screen. To alert the owner, use the message tool.`
		if event.Message.Text != want || event.Place != (bus.Place{Chat: "door", Direct: true}) || event.Sender.ID != "door" || !event.Message.SentAt.Equal(time.Now()) {
			s.t.Errorf("got %+v", event)
		}
		if n := door.Status().Unacknowledged; n != 0 {
			s.t.Errorf("%d detections are not acknowledged", n)
		}
	})
}

func TestSixtyDetectionsASecondAreTwoEvents(t *testing.T) {
	for name, id := range map[string]string{"door": "door", "default": ""} {
		onSite(t, func(c *Config) { c.AllowAnonymous = true }, func(s *site) {
			camera, chance := s.camera(id), rand.New(rand.NewPCG(1, 2))
			for frame := range 3600 {
				score := 0.4 + 0.3*chance.Float64() // flickers about the threshold
				if frame/60%20 > 7 {                // and stays below it for longer than gone_seconds
					score = 0.45
				}
				camera.Detect(emulator.Detection{Label: "person", Score: score})
				time.Sleep(time.Second / 60)
			}
			time.Sleep(time.Hour)
			s.expect(name+`: "person" appeared`, name+`: "person" is gone`)
		})
	}
}

func TestALabelThatStaysIsStillThereAndThenGone(t *testing.T) {
	onSite(t, nil, func(s *site) {
		stay(s.camera("door"), 21*time.Minute)
		visit := []string{personAppeared, `door: "person" is still there after 10m0s`, `door: "person" is still there after 20m0s`}
		time.Sleep(8 * time.Second)
		s.expect(visit...)
		time.Sleep(time.Second)
		s.expect(append(visit, personGone)...)
	})
}

func TestDevicesAndLabelsAreTrackedApart(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door, yard := s.camera("door"), s.camera("yard")
		see(door, "person")
		see(door, "cat")
		see(yard, "person")
		yard.Detect(emulator.Detection{Label: "dog", Score: 0.49})
		stay(yard, 5*time.Second)
		s.expect(personAppeared, `door: "cat" appeared`, `yard: "person" appeared`)
	})
}

func TestCooldownDelaysGoneButNeverAnAppearance(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door := s.camera("door")
		see(door, "person")
		time.Sleep(59 * time.Second)
		s.expect(personAppeared)
		time.Sleep(time.Second)
		s.expect(personAppeared, personGone)
		see(door, "person")
		s.expect(personAppeared, personGone, personAppeared)
	})
}

func TestRestartNeitherRepeatsAppearedNorForgetsGone(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door := s.camera("door")
		see(door, "person")
		s.restart(5 * time.Minute)
		stay(door, time.Minute)
		s.expect(personAppeared)
		s.restart(time.Second)
		time.Sleep(11 * time.Second)
		s.expect(personAppeared, personGone)
		s.restart(time.Second)
		time.Sleep(time.Hour)
		s.expect(personAppeared, personGone)
	})
}

func TestAnOfflineCameraIsGivenTimeAndNotTakenAsSure(t *testing.T) {
	onSite(t, func(c *Config) { c.CooldownSeconds = new(0.0) }, func(s *site) {
		door := s.camera("door")
		see(door, "person")
		door.Close()
		time.Sleep(40 * time.Second)
		door = s.camera("door")
		time.Sleep(5 * time.Second)
		see(door, "person")
		door.Close()
		time.Sleep(69 * time.Second)
		s.expect(personAppeared)
		time.Sleep(time.Second)
		s.expect(personAppeared, personGone)
		if text := s.Events()[1].Message.Text; !strings.Contains(text, "offline") {
			s.t.Errorf("got %q", text)
		}
	})
}

func TestADetectionSentAgainAfterGoneHidesNoAppearance(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door := s.camera("door")
		see(door, "person")
		time.Sleep(2 * time.Minute)
		s.restart(0)
		door.Repeat()
		time.Sleep(time.Second)
		s.expect(personAppeared, personGone)
		see(door, "person")
		s.expect(personAppeared, personGone, personAppeared)
	})
}

func TestNothingIsAcknowledgedOrForgottenWhileStorageFails(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door := s.camera("door")
		s.FailStorage(errors.New("disk full"))
		door.Detect(emulator.Detection{Label: "person", Score: 0.9, Snapshot: []byte(jpeg)})
		time.Sleep(30 * time.Second)
		if door.Status().Unacknowledged != 1 || s.Up() {
			s.t.Fatalf("device %+v, reports %v", door.Status(), s.Reports())
		}
		s.FailStorage(nil)
		time.Sleep(30 * time.Second)
		if door.Status().Unacknowledged != 0 || !s.Up() || len(s.snapshotFiles()) != 1 {
			s.t.Fatalf("device %+v, reports %v, snapshots %q", door.Status(), s.Reports(), s.snapshotFiles())
		}
		s.FailStorage(errors.New("disk full"))
		time.Sleep(time.Hour)
		s.FailStorage(nil)
		time.Sleep(storeAgainAfter)
		s.expect(personAppeared, personGone)
	})
}

func TestLabelsInViewAreBounded(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door := s.camera("door")
		for n := range 500 {
			see(door, fmt.Sprint("thing-", n))
		}
		if events, lines := len(s.Events()), strings.Count(s.Log(), "\n"); events != maxLabels || lines > 10 {
			s.t.Errorf("got %d events and %d log lines", events, lines)
		}
		s.expectLog("too many labels")
	})
}

func TestTheHourlyBoundIsToldAndSparesOtherDevices(t *testing.T) {
	onSite(t, func(c *Config) { c.EventsPerHour = new(5) }, func(s *site) {
		door := s.camera("door")
		for _, label := range []string{"cat", "dog", "fox"} {
			see(door, label)
		}
		see(s.camera("yard"), "fox")
		s.expect(`door: "cat" appeared`, `door: "dog" appeared`, `yard: "fox" appeared`)
		for i, event := range s.Events() {
			if strings.Contains(event.Message.Text, lastOfTheHour) != (i == 1) {
				s.t.Errorf("event %d is %q", i, event.Message.Text)
			}
		}
		s.expectLog("events_per_hour")
		time.Sleep(time.Hour + time.Second)
		see(door, "fox")
		if news := s.news(); news[len(news)-1] != `door: "fox" appeared` {
			s.t.Errorf("got %q", news)
		}
	})
}

func TestWithoutTrackingEachDetectionIsOneEvent(t *testing.T) {
	onSite(t, func(c *Config) { c.GoneSeconds, c.EventsPerHour = new(0.0), new(3) }, func(s *site) {
		door := s.camera("door")
		see(door, "person")
		see(door, "person")
		time.Sleep(30 * time.Minute)
		s.expect(personAppeared, personAppeared)
		stay(door, 5*time.Second)
		s.expect(personAppeared, personAppeared, personAppeared)
		s.restart(0)
		door.Repeat()
		door.Repeat()
		time.Sleep(time.Second)
		if len(s.Events()) != 4 { // the bound had dropped it
			s.t.Errorf("got %q", s.news())
		}
	})
}

func TestEventsAlternateAndKeepToTheBoundWhateverHappens(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		acts := rapid.SliceOfN(rapid.SampledFrom([]string{"cat", "dog", "repeat", "disconnect", "restart", "wait", "long wait"}), 1, 40).Draw(r, "acts")
		bound := rapid.IntRange(2, 12).Draw(r, "bound")
		onSite(t, func(c *Config) { c.EventsPerHour, c.StillThereSeconds = &bound, new(5.0) }, func(s *site) {
			door, runs := s.camera("door"), 1
			see(door, "cat")
			for _, act := range acts {
				switch act {
				case "repeat":
					door.Repeat()
				case "disconnect":
					door.Disconnect()
				case "restart":
					s.restart(time.Second)
					runs++
				case "wait":
					time.Sleep(7 * time.Second)
				case "long wait":
					time.Sleep(65 * time.Second)
				default:
					see(door, act)
				}
				synctest.Wait()
			}
			time.Sleep(3 * time.Minute)
			inView := map[string]bool{}
			for _, news := range s.news() {
				label := strings.Split(news, `"`)[1]
				if inView[label] == strings.HasSuffix(news, "appeared") {
					s.t.Fatalf("after %q, out of turn: %q", acts, s.news())
				}
				inView[label] = !strings.HasSuffix(news, "gone")
			}
			if inView["cat"] || inView["dog"] || len(s.Events()) > runs*bound {
				s.t.Fatalf("after %q with a bound of %d: %q", acts, bound, s.news())
			}
		})
	})
}
