package feishu

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/bus"
	emulator "github.com/clawgate/clawgate/internal/emulator/feishu"
)

func TestC19RedeliveredMessageIsStoredOnceAndAlwaysAcknowledged(t *testing.T) {
	inBothModes(t, emulator.Options{}, func(t *testing.T, r *rig) {
		r.start()
		d := emulator.Text("hello")
		d.At = time.Now().Add(-7 * time.Hour).Truncate(time.Millisecond)
		in := r.hear(r.ann, d)
		equal(t, in.Place, annsChat)
		equal(t, in.Message.SentAt.UnixMilli(), d.At.UnixMilli())
		r.server.Redeliver()
		r.acks(2)
		r.halt()
		r.start()
		r.server.Redeliver()
		r.server.Redeliver()
		equal(t, r.acks(4), []bool{true, true, true, true})
		equal(t, r.texts(1), []string{"hello"})
	})
}

func TestEventIsAcknowledgedOnlyOnceStored(t *testing.T) {
	inBothModes(t, emulator.Options{Retries: slices.Repeat([]time.Duration{10 * time.Millisecond}, 1000)}, func(t *testing.T, r *rig) {
		r.start().host.FailStorage(errors.New("disk full"))
		r.ann.Say("keep me")
		equal(t, r.acks(2)[:2], []bool{false, false})
		r.host.FailStorage(nil)
		equal(t, r.texts(1), []string{"keep me"})
	})
}

func TestOtherEventsAreAcknowledgedAndIgnored(t *testing.T) {
	inBothModes(t, emulator.Options{}, func(t *testing.T, r *rig) {
		r.start()
		r.server.Announce("im.chat.member.bot.added_v1", object{"chat_id": "oc_group1", "action": "odd"})
		r.server.Announce(messageEvent, object{"message": 7})
		r.server.Announce(pressEvent, object{"operator": object{"open_id": "ou_person1"}, "action": object{"value": "forged"}})
		r.server.Announce(messageEvent, object{
			"sender":  object{"sender_id": object{"open_id": "ou_other"}, "sender_type": "bot"},
			"message": object{"message_id": "om_1", "chat_id": "oc_group1", "message_type": "text", "content": `{"text":"beep"}`},
		})
		equal(t, r.acks(4), []bool{true, true, true, true})
		equal(t, len(r.host.Events()), 0)
	})
}

func TestPressComesBackFromEitherKindOfChat(t *testing.T) {
	inBothModes(t, emulator.Options{}, func(t *testing.T, r *rig) {
		r.start()
		for i, seat := range []*emulator.Seat{r.ann, r.inGroup} {
			part := r.part("May I?")
			part.Buttons = []bus.Button{{Label: "Approve", Data: "ab12:y"}, {Label: "拒绝 <b>", Data: "ab12:n"}}
			r.send(bus.Place{Chat: seat.ChatID()}, part) // as for a chat that has never written
			equal(t, only(t, seat).Buttons[1].Label, "拒绝 <b>")
			seat.Press(only(t, seat), 1)
			seat.Press(only(t, seat), 1)
			r.texts(2*i + 2)
			press := r.host.Events()[2*i]
			equal(t, []any{press.Press, press.Sender.ID, press.Place}, []any{"ab12:n", "ou_person1", []bus.Place{annsChat, theGroup}[i]})
		}
		equal(t, r.acks(4), []bool{true, true, true, true})
	})
}

func TestChatKeepsItsOrderAndDelaysNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, emulator.Options{SplitAt: 100}).start()
	release := r.server.Hold("get")
	reply := emulator.Text("0")
	reply.ReplyTo = string(r.send(annsChat, r.part("earlier")))
	r.ann.Send(reply)
	want := []string{"elsewhere", "0"}
	for i := 1; i < 40; i++ {
		r.ann.Say(fmt.Sprint(i))
		want = append(want, fmt.Sprint(i))
	}
	r.hear(r.server.Seat(0, 0, 2), emulator.Text("elsewhere"))
	release()
	equal(t, r.texts(len(want)), want)
}

func TestSocketPingsAndComesBack(t *testing.T) {
	r := parallel(t).start()
	r.until("it has pinged", func() bool { return len(r.server.Calls("ping")) == 1 })
	r.server.Disconnect()
	r.problem("the long connection broke")
	r.until("it is back", func() bool { return r.host.Up() && r.server.Connected() })
	equal(t, r.hear(r.ann, emulator.Text("again")).Message.Text, "again")
	equal(t, len(r.server.Calls("token")), 1)
}

func TestFaultsOfSetUpAreNamed(t *testing.T) {
	for words, spoil := range map[string]func(*rig){
		"check app_id and app_secret":            func(r *rig) { r.cfg.AppSecret = "wrong-secret" },
		"set base_url to https://open.larksuite": func(r *rig) { r.server.Fail("endpoint", 200, wrongDomain, "Incorrect domain name") },
		"too many long connections":              func(r *rig) { r.server.Fail("connect", 514, 1000040350, "over the limit") },
		"long connection was forbidden":          func(r *rig) { r.server.Fail("connect", 403, 0, "forbidden") },
		"add the Bot feature":                    func(r *rig) { r.server.Fail("bot", 400, botDisabled, "Bot ability is not activated") },
	} {
		t.Run(words, func(t *testing.T) {
			r := parallel(t)
			spoil(r)
			r.launch()
			r.problem(words)
			equal(t, r.failure(r.host.Reports()[1]).RetryAfter, slowRetry)
		})
	}
}

func TestProbeFindsAnAppOfTheOtherPlatform(t *testing.T) {
	r := parallel(t)
	r.rebuild()
	r.server.Fail("endpoint", 200, wrongDomain, "Incorrect domain name")
	if _, err := r.Probe(t.Context(), false); err == nil || !strings.Contains(err.Error(), larkURL) {
		t.Errorf("got %v", err)
	}
	equal(t, len(r.server.Calls("connect")), 0)
}

func TestWebhookTakesOnlyThePlatformsRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t, emulator.Options{Webhook: true}).start()
	post := func(payload, key string, age time.Duration, drop string) string {
		body, header := emulator.Seal([]byte(payload), key, time.Now().Add(-age))
		header.Del(drop)
		request, answer := httptest.NewRequest(http.MethodPost, "/feishu", strings.NewReader(body)), httptest.NewRecorder()
		request.Header = header
		r.Webhook(r.host).ServeHTTP(answer, request)
		return fmt.Sprint(answer.Code, " ", strings.TrimSpace(answer.Body.String()))
	}
	press := func(token, data string) string {
		return encode(object{
			"header": object{"event_id": "1", "event_type": pressEvent, "token": token},
			"event":  object{"operator": object{"open_id": "ou_person1"}, "action": object{"value": buttonValue{data, true}}},
		})
	}
	check := func(token string) string {
		return encode(object{"type": addressCheck, "challenge": "c1", "token": token})
	}
	const key, token, signature = emulator.EncryptKey, emulator.VerificationToken, "X-Lark-Signature"
	for name, answer := range map[string]string{
		"another key":           post(press(token, "x"), "another", 0, ""),
		"another token":         post(press("another", "x"), key, 0, ""),
		"no signature":          post(press(token, "x"), key, 0, signature),
		"no nonce":              post(press(token, "x"), key, 0, "X-Lark-Request-Nonce"),
		"old":                   post(press(token, "x"), key, 9*time.Hour, ""),
		"too large":             post(press(token, strings.Repeat("x", maxEvent)), key, 0, ""),
		"braces reversed":       post("}  {", key, 0, signature),
		"empty":                 post("", key, 0, signature),
		"check with wrong key":  post(check(token), "another", 0, signature),
		"check with wrong word": post(check("another"), key, 0, signature),
	} {
		equal(t, name+": "+answer, name+": 400 refused")
	}
	equal(t, len(r.host.Events()), 0)
	equal(t, strings.Count(r.host.Log(), "a webhook request was refused"), 1)
	equal(t, post(check(token), key, 0, signature), `200 {"challenge":"c1"}`)
	equal(t, post(press(token, "x"), key, 7*time.Hour, ""), "200 {}")
	equal(t, len(r.host.Events()), 1)
	r.stop()
	equal(t, post(press(token, "x"), key, 0, ""), "503 not stored")
}

func TestAnyBytesAreAFrameOrAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		payload := rapid.SliceOf(rapid.Byte()).Draw(t, "payload")
		if f, err := parseFrame(payload); err == nil {
			joiner{}.join(f)
		}
		f, err := parseFrame(frame{envelope: pingFrame(7)}.answered(string(payload), time.Second))
		if err != nil || !slices.Equal(f.payload, payload) || f.headers["type"] != "ping" || f.headers["biz_rt"] != "1000" {
			t.Fatalf("read back %+v, %v", f, err)
		}
	})
}

func TestMessagesThatCouldNotBeStoredKeepTheirOrderAndNeedNoSecondOffer(t *testing.T) {
	inBothModes(t, emulator.Options{}, func(t *testing.T, r *rig) {
		r.start().host.FailStorage(errors.New("disk full"))
		r.ann.Say("first")
		r.inGroup.Say("in a chat that says no more")
		equal(t, r.acks(2), []bool{false, false})
		r.host.FailStorage(nil)
		r.hear(r.ann, emulator.Text("second"))
		if texts := r.texts(1); !slices.Contains(texts[:slices.Index(texts, "second")], "first") {
			t.Fatalf("stored %q", texts)
		}
		equal(t, len(r.texts(3)), 3)
	})
}
