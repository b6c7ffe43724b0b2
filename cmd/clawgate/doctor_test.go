//go:build unix

package main

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/discord"
	"github.com/clawgate/clawgate/internal/emulator/feishu"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/store"
)

// capable is [obedient], and also calls the tool of a live test.
func capable(r model.Request) model.Reply {
	if last := r.Last(); last.Role == "user" && strings.Contains(last.Text, "get_code") {
		return model.Reply{Reasoning: "I should.", Calls: []model.Call{{Name: "get_code", Arguments: "{}"}}}
	}
	return obedient(r)
}

func (s *scene) addModel(name string, server *httptest.Server) {
	s.t.Cleanup(server.Close)
	s.Config.Models[name] = llm.Config{BaseURL: server.URL + "/v1", APIKey: stage.APIKey, Model: name}
}

func (s *scene) addVoice(key string) {
	server := httptest.NewServer(model.Speech("speech-key"))
	s.t.Cleanup(server.Close)
	s.Config.Voice = &voice.Config{BaseURL: server.URL + "/v1", APIKey: key}
}

// diagnose checks for each "VERDICT CHECK" that a finding of the doctor's holds a text. No other may have failed.
func (s *scene) diagnose(want map[string]string) {
	s.t.Helper()
	var d diagnosis
	s.cliJSON(&d, "doctor")
	healthy := true
	for line, text := range want {
		healthy = healthy && !strings.HasPrefix(line, "failed")
		if !slices.ContainsFunc(d.Findings, func(f finding) bool { return string(f.Verdict)+" "+f.Check == line && strings.Contains(f.Detail, text) }) {
			s.t.Errorf("no finding is %q with %q:\n%q", line, text, d.Findings)
		}
	}
	for _, f := range d.Findings {
		if f.Verdict == failed && want["failed "+f.Check] == "" || strings.Contains(f.Detail, stage.APIKey) {
			s.t.Errorf("unexpected: %q", f)
		}
	}
	if d.OK != healthy {
		s.t.Errorf("ok is %v", d.OK)
	}
}

func (s *scene) save() {
	s.t.Helper()
	if err := errors.Join(config.Write(s.Dir, s.Config), os.Chmod(s.Dir, 0o700)); err != nil {
		s.t.Fatal(err)
	}
}

var everyChannel = []string{"telegram", "feishu", "discord", "xiaoyi", "maixcam"}

func TestDoctorPassesAHealthyGatewayWithoutDisturbingIt(t *testing.T) {
	t.Parallel()
	s, venues := across(t, capable, everyChannel...)
	venues[2].Lenient() // a gateway that catches up uses all of Discord's rate
	s.Model.Enforce(model.Rules{Key: stage.APIKey, Reasoning: true})
	main := s.Config.Models[config.MainModel]
	main.Provider = "deepseek"
	s.Config.Models[config.MainModel] = main
	s.addModel("embedding", httptest.NewServer(&model.Embeddings{}))
	s.addVoice("speech-key")
	s.save()
	want := map[string]string{
		"ok settings": "valid", "ok gateway": "not running", "ok files": "owner", "ok model main": "calls tools", "ok model embedding": "64 dimensions",
		"ok channel telegram": "@", "ok channel feishu": "has a bot", "ok channel discord": discord.BotName, "ok channel xiaoyi": "accepted",
		"ok channel maixcam": "cameras connect", "ok voice": "transcribes and speaks", "ok people": "admins: 4", "skipped database": "none yet",
	}
	s.diagnose(want)

	s.open(venues...)
	delete(want, "skipped database")
	want["ok gateway"], want["ok database"], want["ok channel xiaoyi"] = "running as", "integrity", "not tried"
	s.diagnose(want)
	s.cliSays(true, "doctor", "Failed: 0.")
	for _, v := range venues[:4] {
		v.Direct(1).Say("hello")
		v.expect(v.Direct(1), "echo: hello")
	}
	if strings.Contains(s.Log(), "is down") {
		t.Error("a channel went down")
	}
}

func TestDoctorNamesEachFaultWithItsRemedy(t *testing.T) {
	t.Parallel()
	s, venues := across(t, capable, everyChannel[:4]...)
	s.Model.Enforce(model.Rules{Key: "another"})
	s.addModel("chatty", httptest.NewServer(model.New(model.Replies(model.Reply{Text: "I cannot."}))))
	s.addModel("templated", httptest.NewServer(model.New(func(r model.Request) model.Reply {
		if r.Tools != nil {
			return model.Reply{Status: 500, Error: "tools param requires --jinja flag"}
		}
		return model.Reply{Text: "OK"}
	})))
	s.addModel("embedding", httptest.NewServer(model.New(obedient)))
	s.addVoice("mistyped")
	s.Config.MCPServers = config.MCPBlock{"broken": []byte(`{"command": "false"}`)}
	for _, v := range venues {
		v.RefuseCredentials()
	}
	s.save()
	s.cliSays(true, "token create robot")
	database := filepath.Join(s.Dir, store.FileName)
	content, err := os.ReadFile(database)
	clear(content[len(content)/2:])
	if err := errors.Join(err, os.WriteFile(database, content, 0o600), os.Chmod(s.Dir, 0o755), os.Chmod(config.Path(s.Dir), 0o644)); err != nil {
		t.Fatal(err)
	}
	s.diagnose(map[string]string{
		"failed files": "chmod 600", "warning files": "chmod 700", "failed database": "clawgate restore",
		"failed model main": "check api_key", "failed model chatty": "choose another model", "failed model templated": "cannot call tools",
		"failed model embedding": "check model", "failed mcp broken": "clawgate mcp test broken", "failed voice": "incorrect API key",
		"failed channel telegram": "@BotFather", "failed channel feishu": "app_secret", "failed channel discord": "reset it", "failed channel xiaoyi": "check ak, sk",
	})

	if err := os.WriteFile(config.Path(s.Dir), []byte("{\n\"language\": \"en\",\n}"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.cliSays(false, "doctor", "FAILED", "line ", "need valid settings")
}

func TestDoctorNamesMissingPermissions(t *testing.T) {
	t.Parallel()
	s, venues := across(t, capable, "feishu", "discord")
	venues[0].Driver.(*feishu.Server).Withhold(feishu.ScopeSend)
	venues[1].Driver.(interface {
		Set(func(*discord.Conditions))
	}).Set(func(c *discord.Conditions) { c.Withheld = 1 << 15 })
	s.save()
	s.diagnose(map[string]string{"warning channel feishu": "add " + feishu.ScopeSend, "warning channel discord": "lacks Attach Files:"})
	s.Config.Channels.Discord.RequireMention = new(false)
	s.save()
	s.diagnose(map[string]string{"failed channel discord": "Message Content intent"})
}

func TestDiskNeedsRoomForACopyOfTheDatabase(t *testing.T) {
	var got []verdict
	for _, sizes := range [][2]uint64{{diskFull - 1, 0}, {diskLow - 1, 0}, {3 * diskLow, 2 * diskLow}, {3 * diskLow, diskLow}} {
		got = append(got, judgeDisk(sizes[0], sizes[1])[0].Verdict)
	}
	if fmt.Sprint(got) != "[failed warning warning ok]" {
		t.Error(got)
	}
}
