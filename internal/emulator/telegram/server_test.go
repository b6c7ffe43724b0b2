package telegram_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

var ada = telegram.User{ID: 1, Name: "Ada"}

const forum = -1001

type answer struct {
	Code        int `json:"error_code"`
	Description string
	Result      json.RawMessage
	Parameters  map[string]int64
}

func serve(s *telegram.Server, method, mediaType string, body io.Reader) (a answer) {
	r := httptest.NewRequest(http.MethodPost, "/bot"+telegram.Token+"/"+method, body)
	r.Header.Set("Content-Type", mediaType)
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	if err := json.Unmarshal(w.Body.Bytes(), &a); err != nil {
		panic(err)
	}
	return a
}

// call takes parameters as names and values in turn.
func call(s *telegram.Server, method string, params ...any) answer {
	form := url.Values{}
	for pair := range slices.Chunk(params, 2) {
		form.Set(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	return serve(s, method, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

// upload sends data under each of the given field names.
func upload(s *telegram.Server, methodAndQuery string, data []byte, fields ...string) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, field := range fields {
		part, _ := form.CreateFormFile(field, "报表.bin")
		_, _ = part.Write(data)
	}
	form.Close()
	return serve(s, methodAndQuery, form.FormDataContentType(), &body)
}

func wantPoll(t *testing.T, s *telegram.Server, offset int64, want ...telegram.Update) {
	t.Helper()
	time.Sleep(3 * time.Second) // past the throttle on repeated offsets
	var got []struct {
		ID int64 `json:"update_id"`
	}
	if err := json.Unmarshal(call(s, "getUpdates", "offset", offset).Result, &got); err != nil {
		t.Fatal(err)
	}
	same := len(got) == len(want)
	for i := 0; same && i < len(got); i++ {
		same = got[i].ID == want[i].ID
	}
	if !same {
		t.Fatalf("offset %d gave %v, want %v", offset, got, want)
	}
}

func TestOnlyALaterOffsetAcknowledges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := telegram.New(telegram.Options{})
		one, two := s.Direct(ada).Say("one"), s.Direct(ada).Say("two")
		wantPoll(t, s, 0, one, two)
		wantPoll(t, s, 0, one, two)
		wantPoll(t, s, two.ID, two)
		s.Redeliver(one)
		wantPoll(t, s, two.ID+1, one)
		wantPoll(t, s, two.ID+1)
		s.RestartUpdateIDs(5)
		wantPoll(t, s, two.ID+1, s.Direct(ada).Say("after a quiet week"))
	})
}

func TestUpdatesExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := telegram.New(telegram.Options{})
		message, press := s.Direct(ada).Say("hello"), s.Direct(ada).PressData(9, "yes")
		wantPoll(t, s, 0, message, press)
		time.Sleep(150 * time.Second)
		wantPoll(t, s, 0, message)
		time.Sleep(24 * time.Hour)
		wantPoll(t, s, 0)
	})
}

func TestOlderPollGetsConflict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := telegram.New(telegram.Options{})
		answers := make(chan answer, 2)
		for range 2 {
			go func() { answers <- call(s, "getUpdates", "timeout", 30) }()
			synctest.Wait()
		}
		if a := <-answers; a.Code != http.StatusConflict || s.OpenPolls() != 1 {
			t.Fatalf("got %+v with %d polls open", a, s.OpenPolls())
		}
		s.Direct(ada).Say("hello")
		if a := <-answers; !bytes.Contains(a.Result, []byte("hello")) {
			t.Fatalf("the newer poll got %+v", a)
		}
	})
}

func TestFiltersHideUpdates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := telegram.New(telegram.Options{Privacy: true})
		call(s, "getUpdates", "allowed_updates", `["message"]`)
		wantPoll(t, s, 0)
		group := s.Group(-5, ada)
		group.PressData(1, "hidden by the earlier allowed_updates")
		group.Say(telegram.Mention + " hello")
		group.Say("/stop")
		group.Say("/stop@other_bot")
		named := group.Say("/stop" + telegram.Mention)
		call(s, "sendMessage", "chat_id", -5, "text", "hello")
		wantPoll(t, s, 0, named, group.Say("/stop"), group.Say("yes", telegram.ReplyTo(group.Messages()[0].ID)))
	})
}

func TestRefusals(t *testing.T) {
	keyboard := func(data string) string { return `{"inline_keyboard":[[{"text":"a","callback_data":"` + data + `"}]]}` }
	link := func(url string) string { return `[{"type":"text_link","offset":0,"length":1,"url":"` + url + `"}]` }
	for _, c := range []struct {
		method string
		params []any
		want   string // empty for success
	}{
		{"sendMessage", []any{"text", strings.Repeat("😀", 4096), "entities", "null"}, ""},
		{"sendMessage", []any{"text", strings.Repeat("a", 4097)}, "message is too long"},
		{"sendMessage", []any{"text", " \n"}, "text is empty"},
		{"sendMessage", []any{"text", "😀", "entities", `[{"type":"bold","offset":0,"length":1}]`}, "can't parse entities"},
		{"sendMessage", []any{"text", "中", "entities", `[{"type":"bold","offset":0,"length":3}]`}, "can't parse entities"},
		{"sendMessage", []any{"entities", link("https://example.com/" + strings.Repeat("a", 9500))}, "ENTITIES_TOO_LONG"},
		{"sendMessage", []any{"entities", link("notes.txt")}, "Wrong HTTP URL"},
		{"sendMessage", []any{"text", "a<br/>b", "parse_mode", "HTML"}, "can't parse entities"},
		{"sendMessage", []any{"text", "<b>a", "parse_mode", "HTML"}, "can't parse entities"},
		{"sendMessage", []any{"reply_markup", keyboard(strings.Repeat("中", 22))}, "BUTTON_DATA_INVALID"},
		{"sendMessage", []any{"reply_markup", `{"inline_keyboard":null}`}, "must be of type Array"},
		{"sendMessage", []any{"reply_parameters", `{"message_id":99}`}, "replied not found"},
		{"sendMessage", []any{"chat_id", 2}, "can't initiate"},
		{"sendMessage", []any{"chat_id", 3}, "chat not found"},
		{"sendMessage", []any{"chat_id", forum, "message_thread_id", 31}, ""},
		{"sendMessage", []any{"chat_id", forum, "message_thread_id", 1}, "thread not found"},
		{"sendChatAction", []any{"chat_id", forum, "message_thread_id", 1, "action", "typing"}, ""},
		{"sendMessageDraft", []any{"draft_id", 1, "text", ""}, ""},
		{"sendMessageDraft", []any{"draft_id", 1, "chat_id", forum}, "PEER_INVALID"},
		{"editMessageText", []any{"message_id", 1}, "not modified"},
		{"editMessageText", []any{"message_id", 99}, "to edit not found"},
		{"editMessageReplyMarkup", []any{"message_id", 1, "reply_markup", keyboard("a")}, ""},
		{"answerCallbackQuery", []any{"callback_query_id", 1}, "too old"},
		{"setMyCommands", []any{"commands", `[{"command":"a-b","description":"c"}]`}, "BOT_COMMAND_INVALID"},
	} {
		s := telegram.New(telegram.Options{})
		s.Direct(ada)
		s.Topic(forum, 31, telegram.User{ID: 2})
		defaults := []any{"chat_id", ada.ID, "text", "hello"}
		call(s, "sendMessage", defaults...)
		got := call(s, c.method, append(defaults, c.params...)...)
		if (got.Code == 0) != (c.want == "") || !strings.Contains(got.Description, c.want) {
			t.Errorf("%s %.60v: got %q, want %q", c.method, c.params, got.Description, c.want)
		}
	}
}

func TestHTMLBecomesEntities(t *testing.T) {
	s := telegram.New(telegram.Options{})
	chat := s.Direct(ada)
	call(s, "sendMessage", "chat_id", ada.ID, "parse_mode", "HTML", "text", `😀<b>&lt;</b><pre><code class="language-go">x</code></pre>`)
	want := []telegram.Entity{{Type: "bold", Offset: 2, Length: 1}, {Type: "pre", Offset: 3, Length: 1, Language: "go"}}
	if got := chat.Messages()[0]; got.Text != "😀<x" || !reflect.DeepEqual(got.Entities, want) {
		t.Fatalf("got %+v", got)
	}
}

func TestSendsAndEditsShareTheRates(t *testing.T) {
	now := time.Now()
	s := telegram.New(telegram.Options{Now: func() time.Time { return now }})
	accepted := func(step time.Duration, try func(i int) answer) int {
		now = now.Add(time.Minute)
		for i := 0; ; i++ {
			if a := try(i); a.Code != 0 {
				if a.Parameters["retry_after"] < 1 {
					t.Fatalf("got %+v", a)
				}
				return i
			}
			now = now.Add(step)
		}
	}
	send := func(chat int64) answer {
		s.Group(chat, ada)
		return call(s, "sendMessage", "chat_id", chat, "text", "hello")
	}
	send(ada.ID)
	got := []int{
		accepted(0, func(i int) answer { return call(s, "editMessageText", "chat_id", ada.ID, "message_id", 1, "text", i) }),
		accepted(time.Second, func(int) answer { return send(-5) }),
		accepted(0, func(i int) answer { return send(int64(i + 1)) }),
	}
	if want := []int{4, 20, 30}; !slices.Equal(got, want) {
		t.Fatalf("a chat, a group and the bot took %v messages, want %v", got, want)
	}
}

func TestUploads(t *testing.T) {
	s := telegram.New(telegram.Options{})
	chat := s.Direct(ada)
	var banner bytes.Buffer
	if err := png.Encode(&banner, image.NewGray(image.Rect(0, 0, 210, 10))); err != nil {
		t.Fatal(err)
	}
	if got := upload(s, "sendPhoto?chat_id=1", banner.Bytes(), "photo"); !strings.Contains(got.Description, "PHOTO_INVALID_DIMENSIONS") {
		t.Errorf("a banner as a photo: %+v", got)
	}
	if got := upload(s, "sendDocument?chat_id=1", nil, "document"); !strings.Contains(got.Description, "non-empty") {
		t.Errorf("an empty document: %+v", got)
	}
	media := url.QueryEscape(`[{"type":"document","media":"attach://a"},{"type":"document","media":"attach://b"}]`)
	got := upload(s, "sendMediaGroup?chat_id=1&media="+media, []byte("data"), "a", "b")
	if shown := chat.Messages(); !bytes.HasPrefix(got.Result, []byte("[")) || len(shown) != 2 || shown[1].File.Name != "报表.bin" {
		t.Errorf("an album gave %+v and shows as %+v", got, shown)
	}
}

func TestFilePathsExpire(t *testing.T) {
	s := telegram.New(telegram.Options{})
	s.Direct(ada).SendDocument("a.txt", []byte("data"), "")
	var updates []struct {
		Message struct{ Document map[string]any }
	}
	var file map[string]any
	_ = json.Unmarshal(call(s, "getUpdates").Result, &updates)
	_ = json.Unmarshal(call(s, "getFile", "file_id", updates[0].Message.Document["file_id"]).Result, &file)
	for _, want := range []int{http.StatusOK, http.StatusNotFound} {
		w := httptest.NewRecorder()
		s.ServeHTTP(w, httptest.NewRequest(http.MethodGet, fmt.Sprint("/file/bot", telegram.Token, "/", file["file_path"]), nil))
		if w.Code != want {
			t.Fatalf("got %d, want %d", w.Code, want)
		}
		s.ExpireFilePaths()
	}
}

func TestFaultsSelectCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := telegram.New(telegram.Options{})
		chat := s.Direct(ada)
		s.Inject(telegram.On{Chat: 2}, telegram.Hang())
		s.Inject(telegram.On{Method: "sendMessage", Times: 1}, telegram.Throttle(30*time.Second))
		s.Inject(telegram.On{Times: 1}, telegram.Delay(time.Second))
		release := s.Inject(telegram.On{Times: 1}, telegram.Hold())
		for _, text := range []string{"throttled", "delayed", "held", "prompt"} {
			go call(s, "sendMessage", "chat_id", ada.ID, "text", text)
			synctest.Wait()
		}
		time.Sleep(time.Minute)
		release()
		if err := s.Wait(t.Context(), func() bool { return len(chat.Messages()) == 3 }); err != nil {
			t.Fatal(err)
		}
		if m := chat.Messages(); m[0].Text != "prompt" || m[1].Text != "delayed" || s.Calls()[0].Code != http.StatusTooManyRequests {
			t.Fatalf("shown %+v after %+v", m, s.Calls())
		}
	})
}
