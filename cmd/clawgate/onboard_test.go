//go:build unix

package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

// No test here may choose a hosted preset without --no-test, or take a local one's address: those are real.

// unboarded returns a scene whose file only points Telegram at its emulator, and the model's address.
func unboarded(t *testing.T) (_ *scene, modelURL string) {
	t.Parallel()
	s := newScene(t, capable)
	s.Model.Enforce(model.Rules{Key: stage.APIKey, Models: []string{"large", "small", "small-embedding"}})
	file := fmt.Sprintf(`{"channels": {"telegram": {"base_url": %q}}, "console": {"listen": "127.0.0.1:0"}}`, s.Config.Channels.Telegram.BaseURL)
	if err := os.WriteFile(config.Path(s.Dir), []byte(file), 0o644); err != nil {
		t.Fatal(err)
	}
	return s, s.Config.Models[config.MainModel].BaseURL
}

func (s *scene) saved() config.Config {
	s.t.Helper()
	c, err := config.Read(s.Dir)
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}

func TestFromOnboardingToAFirstReply(t *testing.T) {
	s, modelURL := unboarded(t)
	at := s.sit("onboard")
	at.on("Provider [", "nonsense\r")
	at.on("type a number", "")
	at.on("Provider [", "other\r")
	at.on("Base URL", "localhost:1\r")
	at.on("not a web address", "")
	at.on("Base URL", modelURL+"\r")
	at.on("API key", "sk-mistyped-key\r")
	at.on("refused the API key", "")
	at.on("(hidden)", pasteStart+stage.APIKey+"\r"+pasteEnd+"\r")
	if list := at.on("Model: ", "tiny\r"); !strings.Contains(list, "2  small") || strings.Contains(list, "embedding") || strings.Contains(list, stage.APIKey) {
		t.Errorf("the terminal shows %q", list)
	}
	at.on("was not found", "")
	at.on("Enter tries again", "\r")
	at.on("Provider [other]", "\r")
	at.on("Base URL ["+modelURL, "\r")
	at.on("[the present one]", "\r")
	at.on("Model [tiny]", "2\r")
	at.on("OK: small answers and calls tools", "")

	at.on("Channel [telegram]", "tel\r")
	at.on("Bot token", "nonsense\r")
	at.on("not a bot token", "")
	at.on("Bot token", "1:wrong\r")
	at.on("the token was refused", "")
	at.on("Enter tries again", "\r")
	at.on("Bot token", telegram.Token+"\r")
	at.on("OK: the bot is @", "")
	at.on("Channel [done]", "\r")
	at.on("run `clawgate gateway`", "")
	at.end()

	if file, err := os.Stat(config.Path(s.Dir)); err != nil || file.Mode().Perm() != 0o600 {
		t.Errorf("others can read the saved secrets: %v", err)
	}
	before := fmt.Sprintf("%+v %+v", s.saved().Models, *s.saved().Channels.Telegram)
	at = s.sit("onboard")
	for _, prompt := range []string{"Provider [other]", "Base URL [", "[the present one]", "Model [small]", "Channel [done]"} {
		at.on(prompt, "\r")
	}
	at.end()
	if after := fmt.Sprintf("%+v %+v", s.saved().Models, *s.saved().Channels.Telegram); after != before {
		t.Errorf("a second run changed %s to %s", before, after)
	}

	at = s.sit("gateway")
	link := regexp.MustCompile(`https://t\.me/\w+\?start=([\w-]{1,64}) `).FindStringSubmatch(at.on("press Start", ""))
	s.admin.Say("/start " + link[1])
	s.expect(s.admin, "You are an admin")
	s.admin.Say("hello")
	s.expect(s.admin, "echo: hello")
	at.on("", "\x03")
	at.end()
}

func TestFirstRunCanBeLeftToTheConsole(t *testing.T) {
	t.Parallel()
	s := newScene(t, capable)
	if err := os.WriteFile(config.Path(s.Dir), []byte(`{"console": {"listen": "127.0.0.1:0"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	at := s.sit("gateway")
	at.on("clawgate gateway --no-ask", "")
	at.on("Provider [", "\x03")
	at.on("nothing was saved", "")
	at = s.sit("gateway", "--no-ask")
	at.on("with the one-time code", "\x03")
	at.end()
}

func TestCtrlCLeavesOnboardingWithNothingSaved(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	s := newScene(t, model.Replies(model.Reply{Hold: never}))
	defer close(never)
	for _, duringTest := range []bool{false, true} {
		at := s.sit("gateway") // which asks on a first run
		at.on("Provider [", "llamacpp\r")
		if at.on("Base URL", s.Config.Models[config.MainModel].BaseURL); duringTest {
			at.on("", "\r")
			at.on("Model", "any\r")
			at.on("Context window", "\r")
			s.until("the model is asked", func() bool { return len(s.Model.Requests()) > 0 })
		}
		at.on("", "\x03")
		at.on("nothing was saved", "")
		if _, err := os.Stat(config.Path(s.Dir)); at.cmd.Wait() == nil || err == nil {
			t.Error("it succeeded, or saved")
		}
	}
}

func TestOnboardingByFlags(t *testing.T) {
	t.Parallel()
	s, venues := across(t, capable, everyChannel[:4]...)
	s.Model.Enforce(model.Rules{Key: stage.APIKey, Models: []string{"large", "small"}})
	server := "onboard --provider vllm --base-url " + s.Config.Models[config.MainModel].BaseURL
	s.cliSays(false, server+" --model small --api-key sk-mistyped-key", "nothing was saved", "refused the API key", "--no-test")
	s.cliSays(false, server+" --api-key "+stage.APIKey, "give one of large, small")
	s.cliSays(false, "onboard --provider nobody", "none of openai")

	line := server + " --model small --context-window 32768 --api-key ${KEY} --maixcam-device door --maixcam-listen " + freeAddress(t)
	for _, v := range venues {
		for key, value := range v.Settings() {
			if value, ok := value.(string); ok {
				line += fmt.Sprintf(" --%s-%s %s", v.Name(), strings.ReplaceAll(key, "_", "-"), value)
			}
		}
	}
	s.Env = []string{"KEY=" + stage.APIKey, "DEEPSEEK_API_KEY=sk-made-up-for-deepseek"}
	end := venues[2].RefuseCredentials()
	s.cliSays(false, line, "nothing was saved: discord: the token was refused")
	end()
	output := s.cliSays(true, line+" --admin telegram:1", "OK: the bot is @", "OK: the app", "OK: the keys", "nobody is admitted on discord")
	c := s.saved()
	if m := c.Models[config.MainModel]; len(c.Channels.On()) != 5 || fmt.Sprint(m.APIKey, m.Provider, m.ContextWindow, c.Channels.Telegram.Admins) != "${KEY}vllm32768 [1]" ||
		!strings.Contains(output, "door is "+c.Channels.MaixCam.Devices["door"]+"\n") {
		t.Errorf("saved %+v after:\n%s", c, output)
	}

	s.cliSays(true, "onboard --no-test --provider deepseek --model chat")
	if m := s.saved().Models[config.MainModel]; fmt.Sprintf("%s %s %q %d", m.BaseURL, m.APIKey, m.Provider, m.ContextWindow) != `https://api.deepseek.com ${DEEPSEEK_API_KEY} "" 0` {
		t.Errorf("the preset saved %+v", m)
	}
	s.cliSays(true, "onboard --no-test --provider openrouter")
	if c := s.saved(); c.Models[config.MainModel].APIKey != "" || len(c.Channels.On()) != 5 {
		t.Errorf("a key followed the model to another provider, or channels were lost: %+v", c)
	}
}

func TestChannelOnboardedBesideARunningGatewayPairsAtOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	bot := s.Config.Channels.Telegram
	s.Config.Channels.Telegram = nil
	s.open()
	output := s.cliSays(true, "onboard --telegram-token "+bot.Token+" --telegram-base-url "+bot.BaseURL, "has taken the new settings")
	s.admin.Say(pairingCode.FindStringSubmatch(output)[1])
	s.expect(s.admin, "You are an admin")
}

func TestHostedPresetAsksOnlyForTheKeyAndTheModel(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	at := s.sit("onboard", "--no-test")
	at.on("Provider [", "Deep\r")
	at.on("API key", "\r")
	at.on("needs a key", "")
	at.on("API key", "sk-made-up\r")
	at.on("Model", "chat\r")
	at.on("Channel [telegram]", "\r")
	at.on("Bot token", "\r") // which skips it
	at.on("Channel [done]", "\r")
	at.on("there is no channel", "")
	at.end()
	if m := s.saved().Models[config.MainModel]; m.BaseURL+" "+m.APIKey+" "+m.Model != "https://api.deepseek.com sk-made-up chat" {
		t.Errorf("saved %+v", m)
	}
}
