package discord

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	emulator "github.com/clawgate/clawgate/internal/emulator/discord"
)

var ann = bus.Place{Chat: emulator.UserID(1), Direct: true}

func say(markdown string) channels.Part {
	return channels.Part{Text: markup.Render(markdown), Key: rand.Text()[:24]}
}

func (w *world) send(to bus.Place, part channels.Part) bus.MessageID {
	w.Helper()
	id, err := w.bot.Send(w.Context(), to, part)
	if err != nil {
		w.Fatal(err)
	}
	return id
}

func (w *world) try(to bus.Place, part channels.Part) error {
	_, err := w.bot.Send(w.Context(), to, part)
	return err
}

func (w *world) wantFailure(err error, want channels.Failure, phrase string) {
	w.Helper()
	if err == nil || channels.FailureOf(err) != want || !strings.Contains(err.Error(), phrase) || strings.Contains(fmt.Sprintf("%+v", err), emulator.Token) {
		w.Errorf("got %v (class %d), want class %d with %q", err, channels.FailureOf(err), want, phrase)
	}
}

func (w *world) file(name string, data []byte) channels.Part {
	path := filepath.Join(w.TempDir(), "copy")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		w.Fatal(err)
	}
	return channels.Part{File: &bus.File{Name: name, Path: path, Size: int64(len(data))}}
}

func TestRepeatedSendShowsOnce(t *testing.T) {
	for _, fault := range []emulator.Fault{{Done: true}, {Done: true, Status: 502}} {
		simulate(t, func(w *world) {
			seat, part := w.DirectSeat(1), say("once")
			fault.Route = emulator.CreateMessage
			w.Fail(fault)
			w.wantFailure(w.try(ann, part), channels.Transient, "send a message")
			w.wantCalls(emulator.CreateMessage, 1)
			w.build()
			id := w.send(ann, part)
			if shown := seat.Messages(); len(shown) != 1 || shown[0].ID != string(id) {
				w.Fatalf("shown: %+v", shown)
			}
			seat.Delete(string(id))
			if w.send(ann, part); len(seat.Messages()) != 0 {
				w.Error("a deleted message came back")
			}
			w.wantCalls(emulator.OpenDirect, 1)
		})
	}
}

func TestNothingPings(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		seat := w.ChannelSeat(emulator.Text, 1, 1)
		asked := seat.Post(emulator.Post{Content: mention + " hello"})
		in := w.last()
		plain := "@everyone @here <@" + emulator.UserID(1) + "> <@&" + emulator.StaffID + "> https://example.com/a_b"
		part := say(plain + " `@everyone`")
		part.ReplyTo = in.Message.ID
		id := w.send(in.Place, part)
		if err := w.bot.Edit(w.Context(), in.Place, id, say(plain)); err != nil {
			w.Fatal(err)
		}
		if got := seat.Messages()[0].Text; got != plain || seat.Raw(string(id)).ReplyTo != asked {
			w.Errorf("shown: %q, as %+v", got, seat.Raw(string(id)))
		}
	})
}

func TestReplyIsSentEvenIfItCannotQuote(t *testing.T) {
	simulate(t, func(w *world) {
		seat, part := w.ChannelSeat(emulator.Text, 1, 1), say("one")
		part.ReplyTo = "12345"
		w.send(bus.Place{Chat: seat.ChatID()}, part)
		seat.Deny(emulator.ReadHistory)
		part.Key = "another"
		if w.send(bus.Place{Chat: seat.ChatID()}, part); len(seat.Messages()) != 2 {
			w.Errorf("shown: %+v", seat.Messages())
		}
	})
}

func TestChatThatNeverWroteIsTriedAsAUser(t *testing.T) {
	simulate(t, func(w *world) {
		for range 2 {
			w.send(bus.Place{Chat: ann.Chat}, say("hello"))
		}
		if w.wantCalls(emulator.CreateMessage, 3); len(w.DirectSeat(1).Messages()) != 2 {
			w.Error("the messages went astray")
		}
		w.wantFailure(w.try(bus.Place{Chat: "77"}, say("hello")), channels.Unreachable, "no channel or user")
		w.wantFailure(w.try(bus.Place{Chat: "../users/@me"}, say("hello")), channels.Refused, "not the id")
	})
}

func TestButtonsWrapAndAreRemovedByAnEdit(t *testing.T) {
	simulate(t, func(w *world) {
		thread, part := w.ChannelSeat(emulator.Text, 1, 1).Thread(emulator.PublicThread, 1), say("Which?")
		chat := bus.Place{Chat: thread.ChatID()}
		for i := range 27 {
			part.Buttons = append(part.Buttons, bus.Button{Label: strings.Repeat("😀", 1+i*4), Data: fmt.Sprint(i)})
		}
		id := w.send(bus.Place{Chat: chat.Chat, Thread: thread.ChannelID()}, part)
		if got := thread.Messages()[0].Buttons; len(got) != 25 || got[7].Data != "7" {
			w.Errorf("buttons: %+v", got)
		}
		if err := w.bot.Edit(w.Context(), chat, id, say("Done")); err != nil || thread.Messages()[0].Buttons != nil {
			w.Errorf("after the edit: %v, %+v", err, thread.Messages())
		}
		thread.Archive()
		w.wantFailure(w.bot.Edit(w.Context(), chat, id, say("Late")), channels.Refused, "archived")
		if err := errors.Join(w.bot.Delete(w.Context(), chat, id), w.bot.Delete(w.Context(), chat, id), w.bot.Typing(w.Context(), ann)); err != nil || len(thread.Messages()) > 0 {
			w.Errorf("after deleting: %v, %+v", err, thread.Messages())
		}
	})
}

func TestRefusalsAreClassified(t *testing.T) {
	simulate(t, func(w *world) {
		w.Set(func(c *emulator.Conditions) { c.Lenient = true })
		seat := w.ChannelSeat(emulator.Text, 1, 1)
		chat, thread := bus.Place{Chat: seat.ChatID()}, seat.Thread(emulator.PublicThread, 1)
		for fault, want := range map[emulator.Fault]channels.Failure{
			{Status: 500, Code: 1}: channels.Transient, {Status: 403}: channels.Transient, {Status: 302}: channels.Transient,
			{Status: 413}: channels.Refused, {Status: 400, Code: 200000}: channels.Refused, {Status: 403, Code: 50278}: channels.Unreachable,
		} {
			fault.Route = emulator.CreateMessage
			w.Fail(fault)
			w.wantFailure(w.try(chat, say("hello")), want, "send a message")
		}
		seat.Deny(emulator.AttachFiles)
		w.wantFailure(w.try(chat, w.file("a.txt", []byte("a"))), channels.Refused, "Attach Files")
		seat.Deny(emulator.SendMessages)
		w.wantFailure(w.try(chat, say("hello")), channels.Unreachable, "Send Messages")
		thread.Deny(emulator.SendMessages)
		w.wantFailure(w.try(bus.Place{Chat: chat.Chat, Thread: thread.ChannelID()}, say("hello")), channels.Refused, "in Threads")
		w.DirectSeat(1).Deny(emulator.SendMessages)
		w.wantFailure(w.try(ann, say("hello")), channels.Unreachable, "50007")
		w.Set(func(c *emulator.Conditions) { c.BadToken = true })
		w.wantFailure(w.try(ann, say("hello")), channels.Transient, "channels.discord.token")
	})
}

func TestRefusedTokenIsNotTriedByEveryChat(t *testing.T) {
	simulate(t, func(w *world) {
		chat := bus.Place{Chat: w.ChannelSeat(emulator.Text, 1, 1).ChatID()}
		w.Set(func(c *emulator.Conditions) { c.BadToken = true })
		for range 100 {
			_, err := w.bot.Send(w.Context(), chat, say("hello"))
			w.wantFailure(err, channels.Transient, "channels.discord.token")
		}
		w.wantCalls(emulator.CreateMessage, 1)
		w.Set(func(c *emulator.Conditions) { c.BadToken = false })
		if w.wait(tokenPause); w.try(chat, say("hello")) != nil {
			w.Error("the token is still taken to be refused")
		}
	})
}

func TestRateLimitsAreKept(t *testing.T) {
	simulate(t, func(w *world) {
		bob := bus.Place{Chat: emulator.UserID(2), Direct: true}
		throttled := func(to bus.Place, want time.Duration) {
			w.Helper()
			if failed, ok := errors.AsType[*channels.SendError](w.try(to, say("hello"))); !ok || failed.Failure != channels.Throttled || failed.RetryAfter != want {
				w.Errorf("got %#v, want a wait of %v", failed, want)
			}
		}
		for range 5 {
			w.send(ann, say("hello"))
		}
		throttled(ann, 5*time.Second)
		w.wantCalls(emulator.CreateMessage, 5)
		w.send(bob, say("hello"))

		w.Throttle(1250 * time.Millisecond)
		throttled(bob, 1250*time.Millisecond)
		throttled(bob, 1250*time.Millisecond)
		w.wait(5 * time.Second)

		w.Fail(emulator.Fault{Route: emulator.CreateMessage, Status: 429, Wait: time.Minute, Global: true})
		throttled(ann, time.Minute)
		throttled(bob, time.Minute)
		w.wantCalls(emulator.CreateMessage, 8)
		w.wait(time.Minute)

		w.Fail(emulator.Fault{Route: emulator.CreateMessage, Status: 429})
		throttled(ann, 5*time.Second)
	})
}

func TestFilesGoBothWays(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		seat, data := w.DirectSeat(1), []byte("\x00 figures \r\n")
		files := []emulator.File{{Name: "other.png", Data: []byte("x")}, {Name: "季度报表.xlsx", Data: data}}
		id := seat.Post(emulator.Post{Files: files})
		seat.Post(emulator.Post{Content: "summarise this", ReplyTo: id})
		seat.Post(emulator.Post{Files: files, Forward: true})
		w.wantTexts("", "summarise this", "")
		w.stop()
		w.wait(48 * time.Hour)
		for _, in := range w.events() {
			ref := in.Message.Attachments[1]
			content, err := w.bot.Open(w.Context(), ref)
			if err != nil {
				w.Fatal(err)
			}
			got, err := io.ReadAll(content)
			if content.Close(); err != nil || string(got) != string(data) || ref.Name != "季度报表.xlsx" {
				w.Errorf("read %q from %+v: %v", got, ref, err)
			}
		}
		seat.Delete(id)
		_, err := w.bot.Open(w.Context(), w.events()[0].Message.Attachments[0])
		w.wantFailure(err, channels.Refused, "deleted")

		w.send(ann, w.file("季度\r\n\"报表\".xlsx", data))
		if m := seat.Messages()[0]; m.FileName != `季度 "报表".xlsx` || string(m.FileData) != string(data) {
			w.Errorf("shown: %+v", m)
		}
	})
}

func TestFileThatIsTooBigIsNotFetched(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		w.DirectSeat(1).Post(emulator.Post{Extra: object{"attachments": []object{{"id": "5", "filename": "Ubersicht.mp4", "title": "Übersicht", "size": maxDownload + 1}}}})
		ref := w.last().Message.Attachments[0]
		_, err := w.bot.Open(w.Context(), ref)
		if w.wantFailure(err, channels.Refused, "50 MB"); ref.Name != "Übersicht.mp4" {
			w.Errorf("named %q", ref.Name)
		}
	})
}
