package feishu

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	emulator "github.com/clawgate/clawgate/internal/emulator/feishu"
)

const tooManyTables = "Failed to create card content, ext=ErrCode: 11310; ErrMsg: card table number over limit"

func (r *rig) file(name, data string) channels.Part {
	part := r.part("")
	part.File = &bus.File{Name: name, Path: filepath.Join(r.t.TempDir(), "copy"), Size: int64(len(data))}
	must(r.t, os.WriteFile(part.File.Path, []byte(data), 0o600))
	return part
}

func TestC18RefusedCardArrivesInAPlainerFormAndIsNotRetried(t *testing.T) {
	r := parallel(t)
	part := r.part(strings.Repeat("| a | b |\n|---|---|\n| 1 | 2 |\n\n**Next** [one](https://example.com) <at user_id=\"all\">\n\n", 7))
	r.server.Fail("send", 400, 230099, tooManyTables)
	r.server.Fail("send", 500, 1500, "internal error")
	_, err := r.Send(t.Context(), annsChat, part)
	equal(t, r.failure(err).Failure, channels.Transient)
	r.send(annsChat, part)
	shown := only(t, r.ann)
	equal(t, []any{strings.Fields(shown.Text), len(shown.Code)}, []any{strings.Fields(part.Text.Plain), 7})
	for i, call := range r.server.Calls("send") {
		equal(t, strings.Contains(call.Body, cardKind), i == 0)
	}
}

func TestPromptShowsItsOutcomeInWhicheverFormItTook(t *testing.T) {
	for refusals, name := range []string{"card", "post", "text"} {
		t.Run(name, func(t *testing.T) {
			r := parallel(t)
			for range refusals {
				r.server.Fail("send", 400, 230099, tooManyTables)
			}
			const words = `Run <at user_id="all">x</at> [a](b) ***c***?`
			prompt := channels.Part{Text: markup.Text{Plain: words}, Key: "prompt", Buttons: []bus.Button{{Label: "Yes", Data: "y"}}}
			id := r.send(annsChat, prompt)
			equal(t, []string{only(t, r.ann).ID, only(t, r.ann).Text}, []string{string(id), words})
			r.rebuild()
			must(t, r.Edit(t.Context(), annsChat, id, r.part("Approved.")))
			equal(t, []any{only(t, r.ann).Text, len(only(t, r.ann).Buttons)}, []any{"Approved.", 0})
			must(t, r.Delete(t.Context(), annsChat, id))
			must(t, r.Delete(t.Context(), annsChat, id))
			equal(t, len(r.ann.Messages()), 0)
		})
	}
}

func TestSendWhoseAnswerIsLostShowsOnce(t *testing.T) {
	r := parallel(t)
	for i, part := range []channels.Part{r.part("plain"), r.part("**card**"), r.file("a.txt", "x")} {
		r.server.LoseAnswer()
		_, err := r.Send(t.Context(), annsChat, part)
		equal(t, r.failure(err).Failure, channels.Transient)
		id := r.send(annsChat, part)
		r.rebuild()
		equal(t, []any{r.send(annsChat, part), len(r.ann.Messages())}, []any{id, i + 1})
	}
	equal(t, len(r.server.Calls("file")), 2) // once in each process
}

func TestRevokedTokenIsReplacedAndTheUploadIsWhole(t *testing.T) {
	r := parallel(t)
	r.send(theGroup, r.part("first"))
	r.server.RevokeToken()
	r.send(annsChat, r.file("a.txt", "content"))
	equal(t, string(only(t, r.ann).FileData), "content")

	for range 2 { // a refusal that quotes the token, which the rig looks for
		r.server.Fail("send", 400, 99991663, "Invalid access token "+r.api.token.Load().value)
	}
	_, err := r.Send(t.Context(), annsChat, r.part("x"))
	equal(t, r.failure(err).Failure, channels.Transient)
}

func TestFailuresAreClassified(t *testing.T) {
	r := parallel(t)
	for _, c := range []struct {
		status, code int
		want         channels.Failure
		wait         time.Duration
	}{
		{400, rateLimited, channels.Throttled, 52 * time.Second},
		{400, chatRateLimited, channels.Throttled, time.Second},
		{429, quotaSpent, channels.Throttled, 15 * time.Minute},
		{400, scopeMissing, channels.Transient, 0},
		{400, botDisabled, channels.Transient, 0},
		{400, stillSending, channels.Transient, 0},
		{504, 0, channels.Transient, 0},
		{403, 0, channels.Transient, 0},
		{400, 230002, channels.Unreachable, 0},
		{400, 230053, channels.Unreachable, 0},
		{400, 230028, channels.Refused, 0},
	} {
		r.server.Fail("send", c.status, c.code, "no")
		_, err := r.Send(t.Context(), annsChat, r.part("x"))
		equal(t, []any{c.code, r.failure(err).Failure, r.failure(err).RetryAfter}, []any{c.code, c.want, c.wait})
	}
	r.server.Throttle(7 * time.Second)
	_, err := r.Send(t.Context(), annsChat, r.part("x"))
	equal(t, r.failure(err).RetryAfter, 7*time.Second)
}

func TestMissingScopeIsNamed(t *testing.T) {
	r := parallel(t).start()
	r.server.Withhold(emulator.ScopeUpload)
	_, err := r.Send(t.Context(), annsChat, r.file("a.txt", "x"))
	equal(t, []any{r.failure(err).Failure, strings.Contains(err.Error(), emulator.ScopeUpload), r.failure(err).Denied}, []any{channels.Refused, true, false})

	grant := r.server.Withhold(emulator.ScopeSend)
	_, err = r.Send(t.Context(), annsChat, r.part("x"))
	equal(t, []any{r.failure(err).Failure, r.failure(err).Denied}, []any{channels.Transient, true})
	equal(t, strings.Contains(err.Error(), emulator.ScopeSend), true)
	grant()
	r.send(annsChat, r.part("x"))
}

func TestReplyToARecalledMessageGoesToTheChat(t *testing.T) {
	r := parallel(t)
	part := r.part("answer")
	part.ReplyTo = bus.MessageID(r.inGroup.Send(unheard("question", 0)))
	r.server.Recall(string(part.ReplyTo))
	r.send(theGroup, part)
	equal(t, []any{only(t, r.inGroup).Text, len(r.server.Calls("reply"))}, []any{"answer", 1})
}

func TestC40ChineseFileNameIsIntactBothWays(t *testing.T) {
	r := parallel(t).start()
	r.ann.SendFile("季度报表.xlsx", []byte("cells"))
	r.texts(1)
	file := r.host.Events()[0].Message.Attachments[0]
	equal(t, file.Name, "季度报表.xlsx")
	r.send(annsChat, r.file(file.Name, r.download(file)))
	equal(t, []string{only(t, r.ann).FileName, string(only(t, r.ann).FileData)}, []string{"季度报表.xlsx", "cells"})
}

func TestPictureIsShownIfItCanBe(t *testing.T) {
	r := parallel(t)
	for _, width := range []int{10, 13000} {
		var data bytes.Buffer
		must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))))
		part := r.file("chart.png", data.String())
		part.Text = markup.Text{Plain: "图"}
		r.send(annsChat, part)
	}
	equal(t, []int{len(r.server.Calls("image")), len(r.server.Calls("file")), len(r.ann.Messages())}, []int{2, 1, 4})
	_, err := r.Send(t.Context(), annsChat, r.file("empty.txt", ""))
	equal(t, r.failure(err).Failure, channels.Refused)
}

func TestReactionComesAndGoes(t *testing.T) {
	r := parallel(t)
	id := r.ann.Send(unheard("work", 0))
	undo, err := r.React(t.Context(), annsChat, bus.MessageID(id))
	must(t, err)
	equal(t, r.server.Reactions(id), 1)
	must(t, undo(t.Context()))
	equal(t, r.server.Reactions(id), 0)

	r.server.Withhold(emulator.ScopeReactions)
	for range 3 {
		_, err = r.React(t.Context(), annsChat, bus.MessageID(id))
		equal(t, r.failure(err).Failure, channels.Refused)
	}
	equal(t, len(r.server.Calls("react")), 2)
}

func TestLongestPartsFitWithButtonsAndAnOutcome(t *testing.T) {
	r := parallel(t)
	buttons := make([]bus.Button, 10)
	for i := range buttons {
		buttons[i] = bus.Button{Label: strings.Repeat("选", 200), Data: strings.Repeat("d", 32)}
	}
	for _, unit := range []string{"汉", "😀", `\"`, `\<`, "`\\\"` ", "**b** ", "a  \n", "[l](https://example.com/" + strings.Repeat("p", 200) + ") "} {
		whole := markup.Render(strings.Repeat(unit, 9000/len([]rune(unit))+100))
		for _, t := range markup.Split(whole, r.Capabilities().Text) {
			r.send(annsChat, channels.Part{Text: t})
			id := r.send(annsChat, channels.Part{Text: t, Buttons: buttons})
			t.Plain += strings.Repeat("*", bus.OutcomeRoom)
			must(r.t, r.Edit(r.t.Context(), annsChat, id, channels.Part{Text: t}))
		}
	}
}

func TestCardShowsTextAsItIs(t *testing.T) {
	r := parallel(t)
	pieces := rapid.SampledFrom([]string{
		"word", "注意", "：", " ", "\n", "\n\n", "*", "**", "_", "~~", "`", "```", "\\", "!", "[", "]", "(", "&amp;", "&#42;", "|", "#", "> ", "- ", "1. ", "    ",
		"**注意：**", "**bold**", "*it*", "~~gone~~", "`<at id=all></at>`", "<at id=all></at>", "![p](https://example.com/p.png)", "[l](https://example.com)", ":OK:", "😀",
	})
	chats := 0
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range markup.Split(markup.Render(strings.Join(rapid.SliceOfN(pieces, 1, 12).Draw(t, "pieces"), "")), r.Capabilities().Text) {
			chats++
			seat := r.server.Seat(0, 0, chats)
			r.send(bus.Place{Chat: seat.ChatID()}, channels.Part{Text: text, Buttons: []bus.Button{{Label: "a", Data: "a"}}})
			squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
			if got := seat.Messages()[0].Text; squeeze(got) != squeeze(text.Plain) {
				t.Fatalf("%q, written as %q, shows as %q", text.Plain, markdown(text), got)
			}
		}
	})
}
