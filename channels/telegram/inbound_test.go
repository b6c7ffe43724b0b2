package telegram

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	emulator "github.com/clawgate/clawgate/internal/emulator/telegram"
)

const mention = emulator.Mention

type object = map[string]any

var with = emulator.With

// sketch puts an event on one line, leaving out what is empty.
func sketch(in bus.Inbound) string {
	m := in.Message
	out := in.Sender.Name + " in " + in.Place.Chat
	add := func(present bool, text string) {
		if present {
			out += " " + text
		}
	}
	add(in.Place.Thread != "", "topic "+in.Place.Thread)
	add(in.Sender.Anonymous, "as "+in.Sender.ID)
	add(m.Overheard, "overheard")
	add(m.ForwardedFrom != "", "from "+m.ForwardedFrom)
	add(m.Album != "", "album "+m.Album)
	if m.Quote != nil {
		out += fmt.Sprintf(" re #%s %s %q", m.Quote.ID, cmp.Or(m.Quote.Author, "bot"), m.Quote.Text)
	}
	for _, a := range m.Attachments {
		out += " <" + a.Name + " " + a.MediaType + ">"
	}
	add(in.Press != "", "pressed "+in.Press)
	add(m.Text != "", "says "+m.Text)
	return out
}

func TestMessageBecomesAnEvent(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		s.ada.Say("hello")
		sentAt := time.Unix(time.Now().Unix(), 0)
		time.Sleep(time.Hour)
		s.run()
		want := []bus.Inbound{{
			Key:     fmt.Sprint(emulator.BotID, ":1:1"),
			Place:   adasChat,
			Sender:  bus.Sender{ID: "1", Name: "Ada"},
			Message: bus.Message{ID: "1", Text: "hello", SentAt: sentAt},
		}}
		if got := s.received(); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestGroupTextIsAddressedOrOverheard(t *testing.T) {
	for _, c := range []struct{ said, want, wantWithoutMentions string }{
		{"lunch?", "overheard says lunch?", "says lunch?"},
		{mention + " yes", "says yes", ""},
		{strings.ToUpper(mention) + "，你好", "says 你好", ""},
		{mention, "says " + mention, ""},
		{mention + "'s turn", "says " + mention + "'s turn", ""},
		{"😀 ask " + mention + " now", "says 😀 ask " + mention + " now", ""},
		{mention + "_two hi", "overheard says " + mention + "_two hi", "says " + mention + "_two hi"},
		{"/stop", "says /stop", ""},
		{"/approve" + mention + " 3", "says /approve 3", ""},
		{mention + " /stop" + mention, "says /stop", ""},
		{"try /stop", "overheard says try /stop", "says try /stop"},
		{"/stop@other_bot", "overheard says /stop@other_bot", ""},
		{"/ban@other_bot " + mention, "overheard says /ban@other_bot " + mention, ""},
	} {
		for required, want := range map[*bool]string{nil: c.want, new(false): cmp.Or(c.wantWithoutMentions, c.want)} {
			onStage(t, setup{Config: Config{RequireMention: required}}, func(t *testing.T, s *stage) {
				s.Group(groupID, ada).Say(c.said)
				s.run()
				if got := sketch(s.received()[0]); got != "Ada in -1001 "+want {
					t.Errorf("%q gave %q, want %q", c.said, got, want)
				}
			})
		}
	}
}

func TestContentBecomesTextOrAttachments(t *testing.T) {
	clip := object{"file_id": "f"}
	for _, c := range []struct {
		field string
		value any
		want  string
	}{
		{"voice", clip, "<voice-1.ogg audio/ogg>"},
		{"audio", object{"file_id": "f", "mime_type": "audio/mp4"}, "<audio-1.m4a audio/mp4>"},
		{"video", object{"file_id": "f", "file_name": "clip.mov", "mime_type": "video/quicktime"}, "<clip.mov video/quicktime>"},
		{"video_note", clip, "<video-note-1.mp4 video/mp4>"},
		{"document", clip, "<document-1 >"},
		{"sticker", object{"emoji": "👍"}, "says [sticker 👍]"},
		{"sticker", object{}, "says [sticker]"},
		{"location", object{"latitude": 31.23, "longitude": -0.00005}, "says [location: 31.230000, -0.000050]"},
		{"contact", object{"first_name": "Grace", "last_name": "H", "phone_number": "+15550100"}, "says [contact: Grace H, +15550100]"},
		{"poll", object{"question": "Tea?", "options": []object{{"text": "yes"}, {"text": "no"}}}, "says [poll: Tea? (yes / no)]"},
		{"dice", object{"emoji": "🎲", "value": 4}, "says [dice 🎲: 4]"},
		{"story", object{"id": 1}, "says [story, which the bot cannot read]"},
		{"hologram", object{}, "says [a kind of message that the bot cannot read]"},
	} {
		onStage(t, setup{}, func(t *testing.T, s *stage) {
			s.ada.Say("", with(c.field, c.value))
			s.run()
			if got := sketch(s.received()[0]); got != "Ada in 1 "+c.want {
				t.Errorf("%s gave %q, want %q", c.field, got, c.want)
			}
		})
	}
}

func TestStoriesBecomeEvents(t *testing.T) {
	group, topic := bus.Place{Chat: "-1001"}, bus.Place{Chat: "-1002", Thread: "31"}
	for name, c := range map[string]struct {
		act  func(s *stage, group, topic emulator.Seat)
		want string // of the last event; empty for no events
	}{
		"a topic's creation is no quote": {
			func(_ *stage, _, topic emulator.Seat) { topic.Say(mention + " hi") },
			"Ada in -1002 topic 31 says hi",
		},
		"a reply chain is no topic": {
			func(s *stage, in, _ emulator.Seat) {
				s.send(group, hello)
				in.Say("done", emulator.ReplyTo(1))
			},
			`Ada in -1001 re #1 bot "hello" says done`,
		},
		"a reply to a person, quoting a part": {
			func(s *stage, group, _ emulator.Seat) {
				earlier := s.Group(groupID, grace).Say("one two three")
				group.Say("why?", emulator.ReplyTo(earlier.MessageID), with("quote", object{"text": "two"}))
			},
			`Ada in -1001 overheard re #1 Grace "two" says why?`,
		},
		"a reply brings the quoted file": {
			func(s *stage, group, _ emulator.Seat) {
				earlier := s.Group(groupID, grace).SendDocument("季度报表.pdf", []byte("x"), "Q3")
				group.Say(mention+" summarise this", emulator.ReplyTo(earlier.MessageID))
			},
			`Ada in -1001 re #1 Grace "Q3" <季度报表.pdf application/pdf> says summarise this`,
		},
		"a reply to another chat": {
			func(s *stage, _, _ emulator.Seat) {
				s.ada.Say("true?", with("quote", object{"text": "news"}),
					with("external_reply", object{"message_id": 9, "origin": object{"chat": object{"title": "Daily"}}}))
			},
			`Ada in 1 re # Daily "news" says true?`,
		},
		"a forward addresses nobody": {
			func(_ *stage, group, _ emulator.Seat) { group.Forward(grace, "/approve"+mention) },
			"Ada in -1001 overheard from Grace says /approve" + mention,
		},
		"a caption addresses the bot": {
			func(_ *stage, group, _ emulator.Seat) {
				group.SendPhoto([]byte("x"), mention+" what?", emulator.InAlbum("7"))
			},
			"Ada in -1001 album 7 <photo-1.jpg image/jpeg> says what?",
		},
		"an album's other items are overheard": {
			func(_ *stage, group, _ emulator.Seat) {
				group.SendAlbum(mention, emulator.File{Name: "a.pdf"}, emulator.File{Name: "b.pdf"})
			},
			"Ada in -1001 overheard album 1 <b.pdf application/pdf>",
		},
		"an animation counts once": {
			func(s *stage, _, _ emulator.Seat) {
				s.ada.Say("", with("animation", object{"file_id": "f"}), with("document", object{"file_id": "f"}))
			},
			"Ada in 1 <animation-1.mp4 video/mp4>",
		},
		"links and code survive": {
			func(s *stage, _, _ emulator.Seat) {
				s.ada.Say("😀 看这里 a`b x := 1 end", with("entities", []emulator.Entity{
					{Type: "bold", Length: 6},
					{Type: "text_link", Offset: 3, Length: 3, URL: "https://example.com"},
					{Type: "code", Offset: 7, Length: 3},
					{Type: "pre", Offset: 11, Length: 6, Language: "go"},
					{Type: "code", Offset: 20, Length: 99},
				}))
			},
			"Ada in 1 says 😀 [看这里](https://example.com) `` a`b `` \n```go\nx := 1\n```\n end",
		},
		"a mention by id": {
			func(_ *stage, group, _ emulator.Seat) {
				group.Say("Claw: hi", with("entities", []object{{"type": "text_mention", "length": 4, "user": object{"id": emulator.BotID}}}))
			},
			"Ada in -1001 says hi",
		},
		"an anonymous admin": {
			func(_ *stage, group, _ emulator.Seat) {
				group.Say("/approve", with("sender_chat", object{"id": groupID, "title": "Team"}), with("from", object{"id": 1087968824, "is_bot": true}))
			},
			"Team in -1001 as -1001 says /approve",
		},
		"a press is the presser's, in the prompt's topic": {
			func(s *stage, _, _ emulator.Seat) {
				prompt := hello
				prompt.Buttons = []bus.Button{{Label: "Approve", Data: "a"}, {Label: "Reject", Data: "r"}}
				s.send(topic, prompt)
				s.Topic(forumID, 31, grace).Press(s.Messages(forumID)[0], -1)
			},
			"Grace in -1002 topic 31 pressed r",
		},
		"a press on a message that is gone": {
			func(_ *stage, _, topic emulator.Seat) { topic.PressData(99, "a") },
			"Ada in -1002 pressed a",
		},
		"a press without a message": {
			func(s *stage, _, _ emulator.Seat) {
				s.Push("callback_query", `{"id":"5","from":{"id":2,"username":"grace"},"data":"a"}`)
			},
			"grace in 2 pressed a",
		},
		"what no person said is dropped": {
			func(s *stage, group, _ emulator.Seat) {
				fromBot := s.ada.Say("beep", with("from", object{"id": 9, "is_bot": true}))
				s.ada.Edit(fromBot.MessageID, "boop")
				s.ada.Say("", with("pinned_message", object{"message_id": 1}))
				s.Block(ada.ID)
				group.Say("", with("new_chat_members", []object{{"id": 2}}))
				group.Say(mention, with("is_automatic_forward", true), with("sender_chat", object{"id": -1009}))
			},
			"",
		},
		"an edit is no new message": {
			func(s *stage, _, _ emulator.Seat) { s.ada.Edit(s.ada.Say("first").MessageID, "second") },
			"Ada in 1 says first",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, setup{}, func(t *testing.T, s *stage) {
				c.act(s, s.Group(groupID, ada), s.Topic(forumID, 31, ada))
				s.run()
				got := ""
				for _, event := range s.received() {
					got = sketch(event)
				}
				if got != c.want {
					t.Fatalf("got  %q\nwant %q", got, c.want)
				}
			})
		})
	}
}
