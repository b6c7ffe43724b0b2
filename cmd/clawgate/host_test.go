package main

import (
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

// resultOf has the admin approve a command, and returns what the model was told of it.
func (s *scene) resultOf(line string) string { return s.resultOfCall(command(line), line) }

// resultOnHost is like resultOf, without confinement.
func (s *scene) resultOnHost(line string) string {
	return s.resultOfCall(strings.TrimSuffix(command(line), "}")+`,"on_host":true}`, line)
}

func (s *scene) resultOfCall(call, line string) string {
	s.t.Helper()
	results := func() []model.Request {
		return slices.DeleteFunc(s.Model.Requests(), func(r model.Request) bool { return r.Last().Role != "tool" })
	}
	before := len(results())
	s.admin.Say(call)
	s.admin.Press(s.expect(s.admin, line), 0)
	s.until("the model has the result", func() bool { return len(results()) > before })
	return results()[before].Last().Text
}

func TestC46CommandsGetNoneOfTheGatewaysKeys(t *testing.T) {
	t.Parallel()
	needShell(t)
	s := newScene(t, obedient)
	s.Env = []string{"OPENAI_API_KEY=sk-made-up-1", "AWS_SECRET_ACCESS_KEY=made-up-2", "WEATHER_KEY=made-up-3", "CITY=Lisbon"}
	s.Config.Commands.PassEnv = []string{"WEATHER_KEY", "CITY"}
	s.start()

	listing := s.resultOf("env")
	for _, absent := range []string{"OPENAI_API_KEY", "AWS_SECRET", "made-up", "CLAWGATE"} {
		if strings.Contains(listing, absent) {
			t.Errorf("the command's environment shows %q:\n%s", absent, listing)
		}
	}
	for _, present := range []string{"PATH=", "CITY=Lisbon", "WEATHER_KEY=[secret]"} {
		if !strings.Contains(listing, present) {
			t.Errorf("the command's environment lacks %q:\n%s", present, listing)
		}
	}
	s.expect(s.admin, "result: ")
	settings := s.resultOnHost("cat ../../../config.json")
	if strings.Contains(settings, stage.APIKey) || strings.Contains(settings, telegram.Token) || !strings.Contains(settings, `"api_key": "[secret]"`) {
		t.Errorf("the model was shown:\n%s", settings)
	}
}

func TestHugeToolResultIsCutAndOtherChatsGoOn(t *testing.T) {
	t.Parallel()
	needShell(t)
	s := newScene(t, obedient)
	s.start()
	other := s.member(2)
	other.Say("meanwhile")

	result := s.resultOf("yes 漢字 | head -c 50000000")
	if n := utf8.RuneCountInString(result); n > 2200 || !utf8.ValidString(result) || !strings.Contains(result, "context_ref") {
		t.Errorf("the model got %d characters, around the cut: %q", n, regexp.MustCompile(`\[.*\]`).FindString(result))
	}
	s.expect(other, "echo: meanwhile")
	s.expect(s.admin, "result: ")
	id := regexp.MustCompile(`ref-\d+-\d+`).FindString(result)
	s.admin.Say(`call context_ref {"action": "search", "query": "left out", "ref_id": "` + id + `"}`)
	s.expect(s.admin, "The middle of 50000000 bytes of output is left out")
}

// health asks the console's port, which the gateway names in its log.
func (s *scene) health(path string) (int, string) {
	s.t.Helper()
	var found []string
	s.until("the gateway has started", func() bool {
		found = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindAllString(s.Log(), -1)
		return found != nil
	})
	response, err := http.Get(found[0] + path)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func TestReadinessAndStatusFollowTheChannel(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	lift := s.Telegram.Inject(telegram.On{Method: "getUpdates"}, telegram.Conflict())
	s.start()
	s.until("/readyz names the fault", func() bool {
		code, body := s.health("/readyz")
		return code == http.StatusServiceUnavailable && strings.Contains(body, "telegram is down") && strings.Contains(body, "token")
	})
	if code, _ := s.health("/healthz"); code != http.StatusOK {
		t.Errorf("/healthz is %d", code)
	}
	if status, err := s.Command("status").CombinedOutput(); err != nil || !strings.Contains(string(status), "telegram is down") {
		t.Errorf("status: %v\n%s", err, status)
	}

	lift()
	s.admin.Say("hello")
	s.until("/readyz recovers", func() bool { code, _ := s.health("/readyz"); return code == http.StatusOK })
}

func TestTourNeedsNoKeyAndNoSetUp(t *testing.T) {
	t.Parallel()
	output, err := exec.Command(binary, "demo", "tour").CombinedOutput()
	story := regexp.MustCompile(`(?s)scripted.*Where are you going.*Approval needed.*kill -9.*press Approve.*kill -9.*Boots for the Mountains.*command ran: 1\.`)
	if err != nil || !story.Match(output) {
		t.Errorf("%v\n%s", err, output)
	}
}
