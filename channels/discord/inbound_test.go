package discord

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	emulator "github.com/clawgate/clawgate/internal/emulator/discord"
)

type object = map[string]any

func TestPlainMessageAndItsReplyMakeOneCall(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		for _, seat := range []*emulator.Seat{w.DirectSeat(1), w.ChannelSeat(emulator.Text, 1, 1).Thread(emulator.PublicThread, 1)} {
			before := len(w.Calls())
			seat.Say("hello")
			in := w.last()
			if in.Place.Chat != seat.ChatID() || !in.Message.SentAt.Equal(time.Now()) || in.Sender.Name != "Person 1" {
				w.Errorf("received %+v", in)
			}
			w.send(in.Place, say("hi"))
			if calls := w.Calls()[before:]; !slices.Equal(calls, []string{emulator.CreateMessage}) {
				w.Errorf("called %q", calls)
			}
		}
	})
}

func TestC17OnlyWhatAddressesTheBotIsTakenFromAThread(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		thread := w.ChannelSeat(emulator.Text, 1, 1).Thread(emulator.PublicThread, 1)
		thread.Say("first")
		w.send(w.last().Place, say("an answer"))
		other := thread.Post(emulator.Post{Content: "<@" + emulator.UserID(2) + "> what do you think?"})
		thread.Chatter("<@" + emulator.UserID(emulator.OtherBot) + "> and you?")
		thread.Chatter("@everyone <@&" + emulator.StaffID + "> look")
		thread.Post(emulator.Post{Content: "agreed", ReplyTo: other})
		thread.Post(emulator.Post{Content: mention + " forwarded", Forward: true})
		thread.Post(emulator.Post{Content: mention, Extra: object{"type": 6}})
		thread.Post(emulator.Post{Content: mention, Extra: object{"webhook_id": "5"}})
		w.ChannelSeat(emulator.Text, 1, emulator.OtherBot).Say("from a bot")
		thread.Say("second")
		w.wantTexts("first", "second")
		w.send(w.last().Place, say("another"))
		if got := thread.Messages(); len(got) != 2 {
			w.Errorf("the thread shows %+v", got)
		}
	})
}

func TestPlacesAndGroups(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		w.Hire(1)
		text, forum := w.ChannelSeat(emulator.Text, 1, 1), w.ChannelSeat(emulator.Forum, 2, 1)
		public, private, post := text.Thread(emulator.PublicThread, 1), text.Thread(emulator.PrivateThread, 2), forum.Thread(emulator.PublicThread, 1)
		for _, test := range []struct {
			seat   *emulator.Seat
			place  bus.Place
			groups []string
		}{
			{text, bus.Place{Chat: text.ChannelID()}, nil},
			{public, bus.Place{Chat: text.ChannelID(), Thread: public.ChannelID()}, []string{text.ChannelID(), public.ChannelID()}},
			{private, bus.Place{Chat: private.ChannelID()}, []string{text.ChannelID(), private.ChannelID()}},
			{post, bus.Place{Chat: post.ChannelID()}, []string{forum.ChannelID(), post.ChannelID()}},
		} {
			test.seat.Say("hello")
			want := bus.Sender{ID: emulator.UserID(1), Name: "Staff 1", Groups: append([]string{emulator.GuildID, emulator.StaffID}, test.groups...)}
			if in := w.last(); in.Place != test.place || !reflect.DeepEqual(in.Sender, want) {
				w.Errorf("received %+v from %+v, want %+v from %+v", in.Place, in.Sender, test.place, want)
			}
			if w.send(test.place, say("hi")); len(test.seat.Messages()) != 1 {
				w.Errorf("the reply to %+v went astray", test.place)
			}
		}
	})
}

func TestWhatEventsOutdateIsLookedUpAgain(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		thread := w.ChannelSeat(emulator.Text, 1, 1).Thread(emulator.PrivateThread, 1)
		w.Dispatch("THREAD_UPDATE", object{"id": thread.ChannelID(), "thread_metadata": object{"archived": true}})
		w.Dispatch("GUILD_ROLE_UPDATE", object{"guild_id": emulator.GuildID})
		for range 2 {
			thread.Say("tell <@&" + emulator.StaffID + ">")
		}
		w.wantTexts("tell @staff", "tell @staff")
		w.wantCalls(emulator.GetChannel, 1)
		w.wantCalls(emulator.GetRoles, 1)
	})
}

func TestWhatTheAgentReads(t *testing.T) {
	simulate(t, func(w *world) {
		w.config.RequireMention = new(false)
		w.Set(func(c *emulator.Conditions) { c.ContentIntent = true })
		w.start()
		seat := w.ChannelSeat(emulator.Text, 1, 1)
		poll := object{"question": object{"text": "Lunch?"}, "answers": []object{{"poll_media": object{"text": "yes"}}, {"poll_media": object{"text": "no"}}}}
		for want, post := range map[string]emulator.Post{
			"hello":                            {Content: "<@!" + emulator.BotID + ">，hello"},
			"by role":                          {Content: "<@&" + emulator.BotRoleID + "> by role"},
			"@Clawgate":                        {Content: mention},
			"@Clawgate's idea":                 {Content: mention + "'s idea"},
			"/stop":                            {Content: "/stop " + mention},
			"ask @Person 2 or @staff":          {Content: "ask <@" + emulator.UserID(2) + "> or <@&" + emulator.StaffID + ">"},
			"in #channel-1, not <#5> <b> 1<2":  {Content: "in <#" + seat.ChannelID() + ">, not <#5> <b> 1<2"},
			":wave: at 2026-01-01 00:00 UTC":   {Content: "<a:wave:123> at <t:1767225600:R>"},
			"[sticker Wumpus]":                 {Extra: object{"sticker_items": []object{{"name": "Wumpus"}}}},
			"[poll: Lunch? (yes / no)]":        {Extra: object{"poll": poll}},
			"with components of a future kind": {Content: "with components of a future kind", Extra: object{"components": []object{{"type": 17}}}},
			unreadable:                         {},
		} {
			if seat.Post(post); w.last().Message.Text != want {
				w.Errorf("read %q, want %q", w.last().Message.Text, want)
			}
		}
		seat.Post(emulator.Post{Content: "/new", Forward: true})
		if m := w.last().Message; m.Text != "/new" || m.ForwardedFrom == "" {
			w.Errorf("a forward was read as %+v", m)
		}
	})
}

func TestReplies(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		thread := w.ChannelSeat(emulator.Text, 1, 1).Thread(emulator.PublicThread, 1)
		thread.Say("ask me")
		question := w.send(w.last().Place, say("Which one?"))
		thread.Reply(thread.Messages()[0], "this one")
		if m := w.last().Message; m.Text != "this one" || *m.Quote != (bus.Quote{ID: question, Text: "Which one?"}) {
			w.Errorf("read %q in reply to %+v", m.Text, m.Quote)
		}
		// Without the intent, Discord leaves these two empty.
		thread.Post(emulator.Post{Content: "softly", ReplyTo: thread.Messages()[0].ID, NoPing: true})
		thread.Chatter("<@&" + emulator.BotRoleID + "> hello")
		w.wantTexts("ask me", "this one", withheld, withheld)
	})
}

func TestPressIsStoredAndThenAcknowledged(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		for _, seat := range []*emulator.Seat{w.DirectSeat(1), w.ChannelSeat(emulator.Text, 1, 1).Thread(emulator.PublicThread, 1)} {
			seat.Say("hello")
			said := w.last()
			id := seat.Click("", "p:1")
			if in := w.last(); in.Press != "p:1" || in.Place != said.Place || !reflect.DeepEqual(in.Sender, said.Sender) {
				w.Errorf("received %+v", in)
			}
			if answer := w.AnswerTo(id); answer == nil || answer.Type != 6 {
				w.Errorf("answered %+v", answer)
			}
		}
	})
}

func TestPressThatCannotBeStoredIsAnsweredInTimeAndKept(t *testing.T) {
	simulate(t, func(w *world) {
		w.start()
		w.host.FailStorage(errDisk)
		id := w.DirectSeat(1).Click("", "p:1")
		w.wait(time.Minute)
		if answer := w.AnswerTo(id); answer == nil || !answer.Ephemeral || !strings.Contains(answer.Text, "try again") {
			w.Errorf("answered %+v", answer)
		}
		w.host.FailStorage(nil)
		w.Fail(emulator.Fault{Route: emulator.Callback, Done: true})
		w.DirectSeat(1).Click("", "p:2")
		w.wait(time.Minute)
		if events := w.events(); len(events) != 2 || events[0].Press != "p:1" {
			w.Errorf("received %+v", events)
		}
		w.wantLog("could not answer")
	})
}

func TestSlashCommands(t *testing.T) {
	simulate(t, func(w *world) {
		w.env.Commands = append(w.env.Commands, bus.CommandInfo{Name: "long", Usage: "[NAME]", Help: strings.Repeat("很长", 80)})
		w.Fail(emulator.Fault{Route: emulator.PutCommands, Status: 502})
		w.start()
		seat := w.ChannelSeat(emulator.Text, 1, 1)
		seat.Command("stop", "")
		id := seat.Command("approve", "@everyone")
		w.wantTexts("/stop", "/approve @everyone")
		if answer := w.AnswerTo(id); answer == nil || *answer != (emulator.Answer{Type: 4, Text: "/approve @everyone", Ephemeral: true}) {
			w.Errorf("answered %+v", answer)
		}
		w.away(func() {})
		w.wantCalls(emulator.PutCommands, 2)
		w.away(func() { w.env.Commands[0].Help = "Halt" })
		w.wantCalls(emulator.PutCommands, 3)
	})
}
