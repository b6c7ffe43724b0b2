package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/discord"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func (s *scene) scrape(token string) (status int, page string) {
	s.t.Helper()
	request, _ := http.NewRequest(http.MethodGet, s.url("/metrics"), nil)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func TestMetricsShowWaitingWorkToWhoeverHasAToken(t *testing.T) {
	t.Parallel()
	script, asked, letGo := slowAt("take your time")
	defer letGo()
	s := serving(t, script, func(s *scene) {
		main := s.Config.Models["main"]
		main.Model = `odd "name" \ 模型`
		s.Config.Models["main"], s.Config.Limits.ParallelTasks = main, 1
	})
	token := s.caller("prometheus").token
	s.admin.Say(command("true"))
	s.expect(s.admin, "Approval needed")
	s.Telegram.Inject(telegram.On{Method: telegram.AnySend, Chat: 2}, telegram.Fail(500, "Internal Server Error"))
	s.member(2).Say("hello")
	s.until("a reply is stuck", func() bool { return len(s.Telegram.Calls("sendMessage")) > 1 })
	s.member(3).Say("take your time")
	s.until("a turn is under way", func() bool { return asked.Load() == 1 })
	s.member(4).Say("hello")
	s.until("one waits behind it", func() bool { totals := s.totals(); return totals.Queued == 1 && totals.Pending == 1 })

	for _, wrong := range []string{"", "cg-not-a-token"} {
		if status, page := s.scrape(wrong); status != http.StatusUnauthorized || strings.Contains(page, "clawgate_") {
			t.Errorf("with the token %q: %d %s", wrong, status, page)
		}
	}
	var page string
	sample := func(name string) float64 {
		_, rest, found := strings.Cut(page, "\n"+name+" ")
		line, _, _ := strings.Cut(rest, "\n")
		value, err := strconv.ParseFloat(line, 64)
		if !found || err != nil {
			return -1
		}
		return value
	}
	s.until("the queue has an age", func() bool { _, page = s.scrape(token); return sample("clawgate_queue_age_seconds") != 0 })
	const named = `model="odd \"name\" \\ 模型"`
	for name, want := range map[string]float64{
		`clawgate_tasks{state="queued"}`: 1, `clawgate_tasks{state="running"}`: 1, `clawgate_outbounds{state="pending"}`: 1,
		`clawgate_pauses{kind="approval"}`: 1, `clawgate_pauses{kind="question"}`: 0,
		`clawgate_channel_up{channel="telegram"}`: 1, `clawgate_storage_up`: 1, `clawgate_model_calls_total{` + named + `,result="ok"}`: 2,
		`clawgate_turn_seconds_count{channel="telegram",state="completed"}`:        1,
		`clawgate_turn_seconds_count{channel="telegram",state="waiting_approval"}`: 1,
		`clawgate_delivery_seconds_bucket{channel="telegram",le="300"}`:            1,
	} {
		if sample(name) != want {
			t.Errorf("%s is %v, want %v", name, sample(name), want)
		}
	}
	for _, name := range []string{"queue_age_seconds", "pause_age_seconds", "outbox_age_seconds", `tokens_total{` + named + `,kind="input"}`} {
		if value := sample("clawgate_" + name); value <= 0 || value > 1e5 {
			t.Errorf("%s is %v", name, value)
		}
	}
	if _, err := exec.LookPath("promtool"); err == nil {
		lint := exec.Command("promtool", "check", "metrics")
		lint.Stdin = strings.NewReader(page)
		said, _ := lint.CombinedOutput()
		// The library's metrics of the process have no help.
		if faults := regexp.MustCompile(`(?m)^process_.*\n`).ReplaceAll(said, nil); len(faults) > 0 {
			t.Errorf("promtool: %s", faults)
		}
	}
	if t.Failed() {
		t.Log(page)
	}
}

func TestTheLogFollowsATaskWithoutItsWordsOrAnySecret(t *testing.T) {
	t.Parallel()
	const private, key = "tangerine", `sk-with-"quotes"-and-\-in-it`
	s := newScene(t, func(r model.Request) model.Reply {
		if strings.HasSuffix(r.Last().Text, "refuse "+private) {
			return model.Reply{Status: 400, Error: "Invalid input: " + r.Last().Text}
		}
		return obedient(r)
	})
	s.Config.Web.Search, s.Config.Web.APIKey, s.Env = "brave", key, []string{"CLAWGATE_LOG_FORMAT=json"}
	s.Telegram.Inject(telegram.On{Method: telegram.AnySend, Times: 1}, telegram.Fail(500, "a proxy repeats "+key))
	s.start()
	for _, exchange := range [][2]string{
		{private, "echo: "}, {order("write_file", object{"path": private, "content": private}), "Wrote"},
		{order("read_file", object{"path": "no-" + private}), "Error"}, {"refuse " + private, "Invalid input"},
		{order("user_input", object{"question": "Which " + private + "?"}), "Which"}, {"a ripe " + private, "ripe"},
	} {
		s.admin.Say(exchange[0])
		s.expect(s.admin, exchange[1])
	}
	if err := s.Stop(os.Interrupt); err != nil {
		t.Fatal(err)
	}

	var story []string
	for line := range strings.Lines(s.Log()) {
		var record struct {
			Msg, State, Tool string
			Task             int
		}
		if strings.Contains(line, private) || strings.Contains(line, "quotes") {
			t.Errorf("the log holds %s", line)
		}
		if json.Unmarshal([]byte(line), &record) == nil && record.Task != 0 {
			story = append(story, strconv.Itoa(record.Task)+" "+record.Msg+": "+record.State+record.Tool)
		}
	}
	for _, want := range []string{
		"1 a task has run: completed", "1 a send failed", "2 a tool has run: write_file", "4 a model call failed",
		"4 a task has run: failed", "5 a task has run: waiting_input", "5 a task has run: completed",
	} {
		if !strings.Contains(strings.Join(story, "\n"), want) {
			t.Errorf("no record says %q", want)
		}
	}
}

func TestPlatformsTakeTheWholeMenuOfCommands(t *testing.T) {
	t.Parallel()
	s, venues := across(t, obedient, "discord")
	platform := httptest.NewServer(s.Telegram)
	t.Cleanup(func() { s.Kill(); platform.Close() })
	s.Config.Channels.Telegram = stage.Settings(platform.URL, "").Channels.Telegram
	s.open(venues...)
	s.until("both menus have been sent", func() bool {
		return len(s.Telegram.Calls("setMyCommands")) > 0 && slices.Contains(venues[0].Driver.(interface{ Calls() []string }).Calls(), discord.PutCommands)
	})
	if menu := s.Telegram.Calls("setMyCommands")[0]; menu.Code != http.StatusOK { // Discord's refusal would be a violation
		t.Errorf("%+v", menu)
	}
}
