package feishu

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	emulator "github.com/clawgate/clawgate/internal/emulator/feishu"
)

const bot = emulator.BotID

func replying(to string, d emulator.Draft) emulator.Draft {
	d.ReplyTo = to
	return d
}

func (r *rig) download(file bus.Attachment) string {
	r.t.Helper()
	body, err := r.Open(r.t.Context(), file)
	must(r.t, err)
	defer body.Close()
	data, err := io.ReadAll(body)
	must(r.t, err)
	return string(data)
}

func TestC20OnlyTheBotsOwnMentionCounts(t *testing.T) {
	r := parallel(t).start()
	ten := []string{bot, "ou_person2", "ou_person3", "ou_person4", "ou_person5", "ou_person6", "ou_person7", "ou_person8", "ou_person9", "ou_person10"}
	for _, c := range []struct {
		draft     emulator.Draft
		text      string
		overheard bool
	}{
		{emulator.Text("@_all lunch"), "@all lunch", true},
		{emulator.Text("@Clawgate typed"), "@Clawgate typed", true},
		{emulator.Text("@_user_1 hi", "ou_person2"), "@Person 2 hi", true},
		{emulator.Text("@_user_1 /stop", bot), "/stop", false},
		{emulator.Text("/stop @_user_1 ", bot), "/stop", false},
		{emulator.Text("@_user_1", bot), "@Clawgate", false},
		{emulator.Text("@_user_10 ask @_user_1 now", ten...), "@Person 10 ask @Clawgate now", false},
	} {
		in := r.hear(r.inGroup, c.draft)
		equal(t, []any{in.Message.Text, in.Message.Overheard, in.Place}, []any{c.text, c.overheard, theGroup})
	}
	r.halt()
	r.cfg.RequireMention = new(false)
	// In a group that is new to the bot, where no catching up can come upon the message first.
	equal(t, r.start().hear(r.server.Seat(2, 0, 1), emulator.Text("anyone?")).Message.Overheard, false)
}

func TestEachKindOfMessageIsRead(t *testing.T) {
	r := parallel(t).start()
	const lines = `[[{"tag":"at","user_id":"@_user_1","user_name":"Clawgate"},{"tag":"text","text":" see "},{"tag":"a","text":"this","href":"https://example.com"}],
		[{"tag":"img","image_key":"$KEY"}],[{"tag":"code_block","language":"GO","text":"x := 1\n"}]]`
	const read = "see [this](https://example.com)\n\n```go\nx := 1\n```"
	for _, c := range []struct{ kind, content, text, file string }{
		{"post", `{"title":"","content":` + lines + `}`, read, "image.jpg image/jpeg"},
		{"post", `{"zh_cn":{"content":` + lines + `}}`, read, "image.jpg image/jpeg"},
		{"post", `{"title":"T","content":[],"content_v2":[[{"tag":"md","text":"**b** <at user_id=\"ou_x\">Bo</at>![p]($KEY)"}]]}`, "T\n**b** @Bo", "image.jpg image/jpeg"},
		{"image", `{"image_key":"$KEY"}`, "", "image.jpg image/jpeg"},
		{"file", `{"file_key":"$KEY","file_name":"Scan.PNG"}`, "", "Scan.PNG image/png"},
		{"audio", `{"file_key":"$KEY","duration":2000}`, "", "voice.ogg audio/ogg"},
		{"media", `{"file_key":"$KEY","image_key":"img_cover","file_name":"a.mp4","duration":1}`, "", "a.mp4 video/mp4"},
		{"interactive", `{"title":"Alert","elements":[[{"tag":"text","text":"disk full"}]]}`, "Alert\ndisk full", ""},
		{"sticker", `{"file_key":"$KEY"}`, "[sticker, which the bot cannot read]", ""},
		{"location", `{"name":"西湖","latitude":"30.2","longitude":"120.1"}`, "[location: 西湖 (30.2, 120.1)]", ""},
		{"vote", `{"topic":"Lunch?","options":["a"]}`, `[vote "Lunch?", which the bot cannot read]`, ""},
		{"share_hologram", `not JSON`, "[share hologram, which the bot cannot read]", ""},
	} {
		m := r.hear(r.ann, emulator.Draft{Kind: c.kind, Content: c.content, Data: []byte(c.kind), Mentions: []string{bot}}).Message
		var files []string
		for _, file := range m.Attachments {
			files = append(files, file.Name, file.MediaType)
			equal(t, r.download(file), c.kind)
		}
		equal(t, []string{m.Text, strings.Join(files, " ")}, []string{c.text, c.file})
	}
	_, err := r.Open(t.Context(), bus.Attachment{Ref: resourceRef("om_gone", "file", "file_gone")})
	equal(t, r.failure(err).Failure, channels.Refused)
}

func TestThrottledDownloadWaitsAsItIsTold(t *testing.T) {
	r := parallel(t).start()
	r.server.Fail("download", 429, 99991400, "request trigger frequency limit")
	_, err := r.Open(t.Context(), bus.Attachment{Ref: resourceRef("om_any", "file", "file_any")})
	equal(t, r.failure(err).RetryAfter.Seconds(), 52.0)
}

func TestReplyBringsWhatItQuotes(t *testing.T) {
	r := parallel(t).start()
	report := r.hear(r.server.Seat(1, 0, 2), emulator.Draft{Kind: "file", Content: `{"file_key":"$KEY","file_name":"q3.pdf"}`, Data: []byte("figures")})
	equal(t, r.hear(r.inGroup, replying(report.Key, emulator.Text("thanks"))).Message.Overheard, true)
	equal(t, len(r.server.Calls("get")), 0)

	m := r.hear(r.inGroup, replying(report.Key, emulator.Text("@_user_1 sum up", bot))).Message
	equal(t, *m.Quote, bus.Quote{ID: report.Message.ID, Author: "Person 2", Text: "[file: q3.pdf]"})
	r.server.RevokeToken()
	equal(t, r.download(m.Attachments[0]), "figures")

	question := r.send(theGroup, r.part("**Which** of a_b < c?"))
	m = r.hear(r.inGroup, replying(string(question), emulator.Text("the first"))).Message
	equal(t, []any{*m.Quote, m.Overheard}, []any{bus.Quote{ID: question, Text: "**Which** of a_b < c?"}, false})
}

func TestSlowLookUpDoesNotCostTheAcknowledgement(t *testing.T) {
	r := parallel(t).start()
	defer r.server.Hold("get")()
	question := r.send(annsChat, r.part("Which?"))
	m := r.hear(r.ann, replying(string(question), emulator.Text("the first"))).Message
	equal(t, []any{m.Text, m.Quote.ID}, []any{"the first", question})
	equal(t, r.acks(1), []bool{true})
}

func TestMergedForwardIsSpelledOut(t *testing.T) {
	r := parallel(t).start()
	elsewhere := r.server.Seat(9, 0, 2)
	quiet := func(d emulator.Draft) string { d.Unheard = true; return elsewhere.Send(d) }
	merged := func(ids ...string) emulator.Draft {
		return emulator.Draft{Kind: mergedForward, Content: "Merged and Forwarded Message", Holds: ids}
	}
	inner := quiet(merged(quiet(emulator.Draft{Kind: "file", Content: `{"file_key":"k","file_name":"a.txt"}`})))
	m := r.hear(r.ann, merged(quiet(emulator.Text("/approve")), inner)).Message
	equal(t, m.Text, "Person 2: /approve\nPerson 2: \n  Person 2: [file: a.txt]")
	equal(t, []any{m.ForwardedFrom, len(m.Attachments)}, []any{"another chat", 0})
}

func TestNameIsLearntOnceAndOffTheMessagesPath(t *testing.T) {
	r := parallel(t).start()
	release := r.server.Hold("get")
	equal(t, r.hear(r.ann, emulator.Text("one")).Sender.Name, "ou_person1")
	release()
	r.until("the name is known", func() bool { return r.hear(r.ann, emulator.Text("more")).Sender.Name == "Person 1" })
	equal(t, len(r.server.Calls("get")), 1)
}

func TestTopicIsAPlaceThatOutlivesRestartsAndRecalls(t *testing.T) {
	r := parallel(t).start()
	topic := r.server.Seat(1, 1, 1)
	first, second := r.hear(topic, emulator.Text("@_user_1 a", bot)), r.hear(topic, emulator.Text("@_user_1 b", bot))
	if first.Place != second.Place || first.Place.Thread == "" || first.Place == r.hear(r.server.Seat(1, 2, 1), emulator.Text("c")).Place {
		t.Fatalf("places %v and %v", first.Place, second.Place)
	}
	equal(t, []any{first.Message.Quote.Text, second.Message.Quote}, []any{"Topic 1", nil})
	r.halt()
	r.rebuild()
	r.send(first.Place, r.part("without a message to reply to"))
	r.send(first.Place, r.file("a.txt", "x"))
	r.server.Recall(second.Key)
	part := r.part("to one that is recalled")
	part.ReplyTo = second.Message.ID
	r.send(first.Place, part)
	equal(t, []int{len(topic.Messages()), len(r.inGroup.Messages())}, []int{3, 0})
}

func TestMessageWithoutATimeHasNone(t *testing.T) {
	r := parallel(t).start()
	r.server.Announce(messageEvent, object{
		"sender":  object{"sender_id": object{"open_id": "ou_person1"}, "sender_type": "user"},
		"message": object{"message_id": "om_1", "chat_id": "oc_group1", "message_type": "text", "content": `{"text":"hi"}`},
	})
	r.texts(1)
	equal(t, r.host.Events()[0].Message.SentAt, time.Time{})
}

func TestReplyThatMayBeToTheBotIsLeftForAnotherOfferIfItsLookUpFails(t *testing.T) {
	inBothModes(t, emulator.Options{Retries: []time.Duration{10 * time.Millisecond}}, func(t *testing.T, r *rig) {
		question := r.start().send(theGroup, r.part("Which one?"))
		r.server.Fail("get", 500, 1500, "internal error")
		m := r.hear(r.inGroup, replying(string(question), emulator.Text("the first"))).Message
		equal(t, []any{m.Overheard, m.Quote.Text}, []any{false, "Which one?"})
	})
}
