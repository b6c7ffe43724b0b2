package telegram

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	emulator "github.com/clawgate/clawgate/internal/emulator/telegram"
)

var unlimited = setup{Options: emulator.Options{NoRateLimits: true}}

func TestSendEditDelete(t *testing.T) {
	onStage(t, unlimited, func(t *testing.T, s *stage) {
		seat, topic := s.Topic(forumID, 31, ada), bus.Place{Chat: "-1002", Thread: "31"}
		seat.Say("question")
		id := s.send(topic, channels.Part{
			Text:    markup.Text{Plain: "<b>*is*</b> text", Spans: []markup.Span{{Style: markup.Pre, End: 3, Detail: "html"}}},
			Buttons: []bus.Button{{Label: "Approve", Data: "a"}, {Label: "Reject", Data: "r"}},
			ReplyTo: "32",
		})
		want := []emulator.Message{{
			ID: 33, Chat: forumID, Thread: 31, ReplyTo: 32, Changed: time.Now(), Text: "<b>*is*</b> text",
			Entities: []emulator.Entity{{Type: "pre", Length: 3, Language: "html"}},
			Buttons:  [][]emulator.Button{{{Label: "Approve", Data: "a"}, {Label: "Reject", Data: "r"}}},
		}}
		if got := seat.Messages(); id != "33" || !reflect.DeepEqual(got, want) {
			t.Fatalf("message %s shows as %+v", id, got)
		}

		want[0].Text, want[0].Entities, want[0].Buttons = "hello", nil, nil
		for range 2 {
			if err := s.channel.Edit(t.Context(), topic, id, hello); err != nil || !reflect.DeepEqual(seat.Messages(), want) {
				t.Fatalf("edit gave %v and %+v", err, seat.Messages())
			}
		}
		for range 2 {
			if err := s.channel.Delete(t.Context(), topic, id); err != nil || len(seat.Messages()) > 0 {
				t.Fatalf("delete gave %v and %+v", err, seat.Messages())
			}
		}
		wantFailure(t, s.channel.Edit(t.Context(), topic, id, hello), channels.Refused, "not found")
		s.send(topic, channels.Part{Text: hello.Text, ReplyTo: id})

		for _, call := range s.Calls("sendMessage", "editMessageText") {
			if call.Params["link_preview_options"] != `{"is_disabled":true}` {
				t.Errorf("previews are on in %+v", call)
			}
		}
	})
}

func TestEntitiesCoverTheirSpans(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "\n", "é", "中", "文", "😀", "👩‍👩‍👧", "𠀀", "<", "&"})
	texts := rapid.Custom(func(t *rapid.T) markup.Text {
		text := markup.Text{Plain: "x"}
		var grow func(depth int)
		grow = func(depth int) {
			for range rapid.IntRange(1, 4).Draw(t, "pieces") {
				if depth == 3 || rapid.Bool().Draw(t, "plain") {
					text.Plain += pieces.Draw(t, "piece")
					continue
				}
				at := len(text.Spans)
				text.Spans = append(text.Spans, markup.Span{Style: markup.Bold + markup.Style(depth), Start: len(text.Plain)})
				grow(depth + 1)
				text.Spans[at].End = len(text.Plain)
			}
		}
		grow(0)
		return text
	})
	onStage(t, unlimited, func(t *testing.T, s *stage) {
		for seed := range 200 {
			text := texts.Example(seed)
			s.send(adasChat, channels.Part{Text: text})
			shown := s.ada.Messages()[seed]
			if !slices.EqualFunc(text.Spans, shown.Entities, func(span markup.Span, e emulator.Entity) bool {
				before := emulator.Entity{Length: e.Offset}
				return before.In(shown.Text) == text.Plain[:span.Start] && e.In(shown.Text) == text.Plain[span.Start:span.End]
			}) {
				t.Fatalf("seed %d: %+v shows as %+v", seed, text, shown)
			}
		}
	})
}

func TestPartAtEveryLimitIsAccepted(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		limits := s.channel.Capabilities().Text
		text := markup.Text{Plain: strings.Repeat("中", limits.Length)}
		for i := range limits.Spans {
			address := "https://example.com/" + strings.Repeat("a", limits.DetailBytes)
			text.Spans = append(text.Spans, markup.Span{Style: markup.Link, Start: 3 * i, End: 3*i + 3, Detail: address[:limits.DetailBytes/limits.Spans]})
		}
		s.send(adasChat, channels.Part{Text: text})
		if got := len(s.ada.Messages()[0].Entities); got != limits.Spans {
			t.Fatalf("%d entities show", got)
		}
	})
}

func TestAddressThatCannotBeLinkedIsSpelledOut(t *testing.T) {
	full := strings.Repeat("a", 4096)
	for _, c := range []struct{ label, address, want string }{
		{"the app", "http://localhost:3000", "the app\nthe app: http://localhost:3000"},
		{"ada@example.com", "mailto:ada@example.com", "ada@example.com"},
		{full, "http://localhost", full},
	} {
		onStage(t, setup{}, func(t *testing.T, s *stage) {
			spans := []markup.Span{{Style: markup.Bold, End: 3}, {Style: markup.Link, End: len(c.label), Detail: c.address}}
			s.send(adasChat, channels.Part{Text: markup.Text{Plain: c.label, Spans: spans}})
			if got := s.ada.Messages()[0]; got.Text != c.want || len(got.Entities) != 1 {
				t.Errorf("%s shows as %+v", c.address, got)
			}
		})
	}
}

func TestButtonsShareARowOnlyIfTheyFit(t *testing.T) {
	for labels, want := range map[string][]int{
		"Approve once|Reject":              {2},
		"1|2|3|4|5|6|7|8|9|10":             {5, 5},
		"Keep the old figures for now|New": {1, 1},
		"保留上个季度的旧数据|更新":                    {1, 1},
	} {
		onStage(t, setup{}, func(t *testing.T, s *stage) {
			prompt := hello
			for label := range strings.SplitSeq(labels, "|") {
				prompt.Buttons = append(prompt.Buttons, bus.Button{Label: label, Data: "d"})
			}
			s.send(adasChat, prompt)
			rows := s.ada.Messages()[0].Buttons
			if !slices.EqualFunc(rows, want, func(row []emulator.Button, n int) bool { return len(row) == n }) {
				t.Errorf("%s is laid out as %v", labels, rows)
			}
		})
	}
}

func TestFailuresAreClassified(t *testing.T) {
	bad := func(text string) emulator.Fault { return emulator.Fail(http.StatusBadRequest, "Bad Request: "+text) }
	for _, c := range []struct {
		fault emulator.Fault
		want  channels.Failure
		words string
	}{
		{emulator.Drop(), channels.Transient, "EOF"},
		{emulator.Hang(), channels.Transient, "deadline"},
		{emulator.Page(http.StatusBadGateway), channels.Transient, "HTTP 502"},
		{emulator.Page(http.StatusForbidden), channels.Transient, "HTTP 403"},
		{emulator.Page(http.StatusBadRequest), channels.Transient, "HTTP 400"},
		{emulator.Fail(http.StatusUnauthorized, "Unauthorized"), channels.Transient, "401"},
		{emulator.Page(http.StatusTooManyRequests), channels.Throttled, "429"},
		{emulator.Page(http.StatusRequestEntityTooLarge), channels.Refused, "50 MB"},
		{emulator.Fail(http.StatusForbidden, "Forbidden: bot was blocked by the user"), channels.Unreachable, "blocked"},
		{bad("chat not found"), channels.Unreachable, ""},
		{bad("not enough rights to send text messages to the chat"), channels.Unreachable, ""},
		{bad("not enough rights to send documents to the chat"), channels.Refused, ""},
		{bad("can't parse entities: unclosed"), channels.BadMarkup, ""},
		{bad("ENTITIES_TOO_LONG"), channels.BadMarkup, ""},
		{bad("message thread not found"), channels.Refused, ""},
		{bad("TOPIC_CLOSED"), channels.Refused, ""},
		{bad("message is too long"), channels.Refused, ""},
	} {
		onStage(t, setup{}, func(t *testing.T, s *stage) {
			s.Inject(emulator.On{}, c.fault)
			for _, part := range []channels.Part{hello, {File: keep(t, "a.txt", []byte("a"))}} {
				_, err := s.channel.Send(t.Context(), adasChat, part)
				wantFailure(t, err, c.want, c.words)
			}
		})
	}
}

func TestFailuresSayWhenAndWhereToRetry(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		s.Inject(emulator.On{Chat: ada.ID}, emulator.Throttle(30*time.Second))
		s.Migrate(-5, groupID)
		for _, part := range []channels.Part{hello, {File: keep(t, "a.txt", []byte("a"))}} {
			_, err := s.channel.Send(t.Context(), adasChat, part)
			if got := wantFailure(t, err, channels.Throttled, "").RetryAfter; got != 30*time.Second {
				t.Errorf("retry after %v", got)
			}
			_, err = s.channel.Send(t.Context(), bus.Place{Chat: "-5"}, part)
			if got := wantFailure(t, err, channels.Moved, "").MovedTo; got != "-1001" {
				t.Errorf("moved to %q", got)
			}
		}
	})
}

func TestDraftsAreTriedOnlyWhereTheyCanWork(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		wantFailure(t, s.channel.Draft(t.Context(), bus.Place{Chat: "-5"}, 7, hello.Text), channels.Refused, "")
		err := s.channel.Draft(t.Context(), adasChat, 7, hello.Text)
		if want := []emulator.Draft{{ID: 7, Text: "hello", At: time.Now()}}; err != nil || len(s.Calls()) != 1 || !reflect.DeepEqual(s.Drafts(ada.ID), want) {
			t.Fatalf("got %v after %+v", err, s.Calls())
		}
	})
	onStage(t, setup{Options: emulator.Options{NoDrafts: true}}, func(t *testing.T, s *stage) {
		for range 3 {
			wantFailure(t, s.channel.Draft(t.Context(), adasChat, 7, hello.Text), channels.Refused, "")
		}
		if calls := s.Calls(); len(calls) != 1 {
			t.Fatalf("asked an older server %d times", len(calls))
		}
	})
}

func TestTypingShowsInEveryTopic(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		s.Topic(forumID, 31, ada).Say(mention)
		s.Group(forumID, ada).Say(mention)
		s.Group(groupID, ada).Say(mention)
		s.run()
		for _, event := range s.received() {
			if err := s.channel.Typing(t.Context(), event.Place); err != nil {
				t.Fatal(err)
			}
		}
		now := time.Now()
		want := []emulator.Typing{{Thread: 31, At: now}, {Thread: 1, At: now}, {At: now}}
		if got := append(s.Typings(forumID), s.Typings(groupID)...); !slices.Equal(got, want) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestConnectionIsReusedWhenAnswersAreChunked(t *testing.T) {
	onStage(t, unlimited, func(t *testing.T, s *stage) {
		s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.ServeHTTP(w, r)
			w.(http.Flusher).Flush()
			time.Sleep(time.Second)
		})
		for range 5 {
			s.send(adasChat, hello)
			synctest.Wait()
		}
		if s.web.Dials() != 1 {
			t.Fatalf("five sends opened %d connections", s.web.Dials())
		}
	})
}
