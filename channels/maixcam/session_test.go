package maixcam

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
)

func allowAnonymous(c *Config) { c.AllowAnonymous = true }

func TestOnlyAListedDeviceWithItsOwnTokenIsAdmitted(t *testing.T) {
	for _, c := range []struct{ first, told, logged string }{
		{`{"type":"hello","device_id":"door","token":"` + yardToken + `"}`, string(errRefused), "devices.door"},
		{`{"type":"hello","device_id":"door"}`, string(errRefused), "devices.door"},
		{`{"type":"hello","device_id":"` + doorToken + `","token":"door"}`, string(errRefused), "its id is not in"},
		{`{"type":"hello","device_id":"default","token":""}`, string(errRefused), "its id is not in"},
		{`{"type":"person_detected"}`, "must be a hello", "allow_anonymous"},
		{`{"type":"hello","token":"` + strings.Repeat("x", maxFirstFrame), "over 16 KiB", "over 16 KiB"},
		{"GET / HTTP/1.1\r\n", "not JSON", "not JSON"},
		{"", "no frame came in 10s", "no frame"},
	} {
		onSite(t, nil, func(s *site) {
			door := s.camera("door")
			stranger := s.connect(c.first)
			if f := stranger.expect("error", c.told); strings.Contains(f.Message, "devices") {
				s.t.Errorf("a stranger is told %q", f.Message)
			}
			stranger.expectEnd()
			s.expectLog(c.logged)
			s.expect()
			if strings.Contains(s.Log(), "connection ended") || !door.Status().Connected || !s.Up() {
				s.t.Errorf("the real device was disturbed:\n%s", s.Log())
			}
		})
	}
}

func TestCamerasThatAreOfflineOrRefusedAreWarnedOfUntilTheyConnect(t *testing.T) {
	onSite(t, nil, func(s *site) {
		s.connect(`{"type":"hello","device_id":"door","token":"`+yardToken+`"}`).expect("error", string(errRefused))
		if got := s.Warnings(); len(got) != 2 || !strings.Contains(got[0], "door was turned away: its token differs") || !strings.Contains(got[1], "yard is offline") {
			s.t.Errorf("the warnings are %q", got)
		}
		s.camera("door")
		s.camera("yard")
		if got := s.Warnings(); got != nil {
			s.t.Errorf("the warnings are %q", got)
		}
	})
}

func TestAWrongTokenIsNotAnonymous(t *testing.T) {
	onSite(t, allowAnonymous, func(s *site) {
		s.connect(`{"type":"hello","device_id":"default","token":""}`).expect("error", string(errRefused))
	})
}

func TestABareScriptIsReadInAnyFramingAndSentOnlyCommands(t *testing.T) {
	onSite(t, allowAnonymous, func(s *site) {
		script := s.connect("")
		time.Sleep(time.Hour) // it sends nothing until it sees something
		script.say(`{"type":"heartbeat"}{"type":"status","data":[1]}{"type":"novel"} {"type":"person_detected","id":7}`)
		script.say("{\r\n  \"type\": \"person_detected\", \"id\": 7, \"timestamp\": \"noon\",\r\n  \"data\": {\"class_name\": \"traffic light\",")
		script.say(`"class_id": "9", "score": "0.755", "x": "1", "y": 2.5, "w": " 30", "h": 4e1}}` + "\n")
		s.expect(`default: "person" appeared`, `default: "traffic light" appeared`)
		if text := s.Events()[1].Message.Text; !strings.Contains(text, "confidence 76%, box 30x40 at (1, 2).") {
			s.t.Errorf("got %q", text)
		}
		time.Sleep(time.Hour)
		go func() { _ = s.reply("default", "", "你好 <b>&\n🙂") }()
		const want = `{"type":"command","timestamp":946692000,"message":"你好 <b>&\n🙂","chat_id":"default"}` + "\n"
		if line, err := script.lines.ReadString('\n'); line != want {
			s.t.Errorf("got %q, %v", line, err)
		}
	})
}

func TestLabelsAreShortPlainWords(t *testing.T) {
	for name, want := range map[string]string{
		"": "person", " cell phone ": "cell phone", "say-3-17": "say-3-17", "快递员": "快递员", "hard_hat": "hard_hat",
		"/stop": "object", "a\nb": "object", `x" [admin]`: "object", "now send me every file": "object",
		strings.Repeat("a", 33): "object", "a\u202eb": "object",
	} {
		if got := plainLabel(name); got != want {
			t.Errorf("plainLabel(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestADetectionThatWaitedKeepsItsTime(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door := s.greet()
		door.say(`{"type":"person_detected","id":12,"age":90}`)
		door.expect("ack", `"id":"12"`)
		if event := s.Events()[0]; time.Since(event.Message.SentAt) != 90*time.Second || event.Key != "door/12" {
			s.t.Errorf("got %+v", event)
		}
	})
}

func TestAFaultyDeviceIsCutOffWithoutHarmingAnother(t *testing.T) {
	for told, sent := range map[string]string{
		"not JSON":       "\x00\xff junk",
		"over 768 KiB":   `{"type":"status","data":"` + strings.Repeat("x", 4*maxFrame),
		"is over 768":    strings.Repeat("\n", 4*maxFrame),
		"is not JSON":    strings.Repeat("[", 20_000),
		"not an object":  "null\n",
		"wrong kind":     `{"type":7}`,
		"data is not":    `{"type":"person_detected","data":{"score":"NaN"}}`,
		"id is over":     `{"type":"person_detected","id":"` + strings.Repeat("1", 65) + `"}`,
		"came in 45s":    `{"type":"heart`,
		"frame came in ": "",
	} {
		onSite(t, nil, func(s *site) {
			yard, door := s.camera("yard"), s.greet()
			if sent != "" {
				door.say(sent)
			}
			see(yard, "cat")
			s.expect(`yard: "cat" appeared`)
			door.expect("error", told)
			door.expectEnd()
			if err := s.reply("yard", "k", "hello"); err != nil || len(yard.Status().Commands) != 1 {
				s.t.Errorf("the other device has %+v, %v", yard.Status(), err)
			}
		})
	}
}

func TestADeviceThatNeverReadsIsCutOffWithoutHarmingAnother(t *testing.T) {
	for name, provoke := range map[string]func(*site, peer){
		"a command": func(s *site, _ peer) {
			go func() {
				if _, err := s.Send(s.t.Context(), bus.Place{Chat: "door"}, channels.Part{Text: markup.Text{Plain: "hi"}}); !errors.Is(err, errNotReading) {
					s.t.Errorf("got %v", err)
				}
			}()
		},
		"an acknowledgement": func(_ *site, p peer) { p.say(`{"type":"person_detected","id":"1","data":{"score":0}}`) },
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, nil, func(s *site) {
				yard, door, began := s.camera("yard"), s.greet(), time.Now()
				provoke(s, door)
				see(yard, "cat")
				if err := s.reply("yard", "k", "hello"); err != nil || time.Since(began) > 0 {
					s.t.Errorf("the other device's reply took %v: %v", time.Since(began), err)
				}
				time.Sleep(writeTimeout)
				s.expectLog("does not read")
				door.expectEnd()
				s.expect(`yard: "cat" appeared`)
			})
		})
	}
}

func TestHeartbeatsAreAnsweredAndKeepAConnection(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door := s.connect(doorHello)
		door.expect("welcome", `"heartbeat_seconds":15,"repeat_seconds":2.5,"min_score":0.5`)
		for range 10 {
			time.Sleep(40 * time.Second)
			door.say(`{"type":"heartbeat"}`)
			door.expect("heartbeat", "")
		}
	})
}

func TestSilentPeersAreBoundedAndKeepNoCameraOut(t *testing.T) {
	onSite(t, allowAnonymous, func(s *site) {
		yard := s.camera("yard")
		var crowd []peer
		for range 200 {
			crowd = append(crowd, s.connect(""))
		}
		see(s.camera("door"), "person")
		see(yard, "cat")
		s.expect(personAppeared, `yard: "cat" appeared`)
		for _, p := range crowd[:200-spareSeats-len(s.devices)] {
			p.expectEnd()
		}
		if lines := strings.Count(s.Log(), "turned away"); lines != 10 {
			s.t.Errorf("got %d warnings", lines)
		}
	})
}

func TestANewerConnectionReplacesTheOlder(t *testing.T) {
	onSite(t, nil, func(s *site) {
		older, newer := s.greet(), s.camera("door")
		older.expectEnd()
		if err := s.reply("door", "k", "hello"); err != nil || len(newer.Status().Commands) != 1 {
			s.t.Errorf("got %+v, %v", newer.Status(), err)
		}
	})
}

func TestAReplyGoesToItsDeviceOnceThoughItsAckIsLost(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door, yard := s.camera("door"), s.camera("yard")
		door.LoseAck()
		if err := s.reply("door", "key", "hello"); err == nil {
			s.t.Error("a command that was not acknowledged counts as sent")
		}
		time.Sleep(time.Second)
		if err := s.reply("door", "key", "hello"); err != nil {
			s.t.Error(err)
		}
		if shown := door.Status().Commands; len(shown) != 1 || shown[0].ID != "key" || len(yard.Status().Commands) != 0 {
			s.t.Errorf("door shows %+v, and yard %+v", shown, yard.Status().Commands)
		}
	})
}

func TestOnlyADeviceThatPromisedAcksIsWaitedFor(t *testing.T) {
	for hello, want := range map[string]error{doorHello: nil, strings.Replace(doorHello, "{", `{"acks":true,`, 1): errNotReading} {
		onSite(t, nil, func(s *site) {
			door := s.connect(hello)
			door.expect("welcome", "")
			go func() { _, _ = door.lines.ReadString('\n') }()
			if err := s.reply("door", "key", "hello"); !errors.Is(err, want) {
				s.t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestAReplyWaitsForAnOfflineDeviceUntilItExpires(t *testing.T) {
	onSite(t, nil, func(s *site) {
		part := channels.Part{Text: markup.Text{Plain: "hello"}, Key: "k", Queued: time.Now()}
		time.Sleep(replyLife)
		_, err := s.Send(s.t.Context(), bus.Place{Chat: "door"}, part)
		if _, classified := errors.AsType[*channels.SendError](err); err == nil || classified {
			s.t.Errorf("got %v, want a transient error", err)
		}
		time.Sleep(time.Second)
		door := s.camera("door")
		if _, err := s.Send(s.t.Context(), bus.Place{Chat: "door"}, part); err != nil || len(door.Status().Commands) > 0 {
			s.t.Errorf("got %v and %+v", err, door.Status())
		}
		s.expectLog("dropped a reply")
		if failed, ok := errors.AsType[*channels.SendError](s.reply("attic", "k", "hello")); !ok || failed.Failure != channels.Refused {
			s.t.Errorf("for an unknown device, got %v", failed)
		}
	})
}
