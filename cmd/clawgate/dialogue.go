package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/channels/telegram"
	"github.com/clawgate/clawgate/internal/config"
)

// A dialogue asks a person for settings.
type dialogue struct {
	silent      bool // ask nothing
	onlyMissing bool // do not offer to change what is set
	skipChannel bool
}

func (d dialogue) ask(c *config.Config) error {
	if d.silent {
		return nil
	}
	keys := newKeyboard()
	fmt.Fprintln(os.Stderr, "Let's set up Clawgate. Enter keeps the value in brackets.")
	if len(c.Models) == 0 || !d.onlyMissing {
		fmt.Fprintln(os.Stderr, "\nAny OpenAI-compatible server will do,\nsuch as https://api.deepseek.com, or http://localhost:11434/v1 for Ollama.")
		if err := askModel(c, keys); err != nil {
			return err
		}
	}
	if d.skipChannel || c.Channels.Telegram != nil && d.onlyMissing {
		return nil
	}
	fmt.Fprintln(os.Stderr, "\nFor Telegram, send /newbot to @BotFather, who gives you a token. Enter skips this.")
	return askTelegram(c, keys)
}

// untilValid repeats one question until check takes its answer.
func untilValid(read func(prompt string) (string, error), prompt string, check func(answer string) error) (string, error) {
	for {
		answer, err := read(prompt)
		if err != nil {
			return "", err
		}
		if err = check(answer); err == nil {
			return answer, nil
		}
		fmt.Fprintln(os.Stderr, "That will not work:", err)
	}
}

// check validates answers by themselves, so that no fault elsewhere in the file is blamed on them.
func (a answers) check() error {
	c := config.Config{Models: map[string]llm.Config{config.MainModel: {BaseURL: config.DefaultBaseURL, Model: "any"}}}
	a.apply(&c)
	_, err := c.Resolve()
	return err
}

func askModel(c *config.Config, keys keyboard) (err error) {
	var a answers
	model := mainModel(c)
	if a.baseURL, err = untilValid(keys.line, label("Base URL", model.BaseURL), func(url string) error {
		return answers{baseURL: cmp.Or(url, model.BaseURL)}.check()
	}); err != nil {
		return err
	}
	a.baseURL = cmp.Or(a.baseURL, model.BaseURL)
	kept := "none"
	if model.APIKey != "" && sameHost(a.baseURL, model.BaseURL) {
		kept = "the present one"
	}
	if a.apiKey, err = untilValid(keys.secret, label("API key (hidden)", kept), func(key string) error {
		return answers{apiKey: key}.check()
	}); err != nil {
		return err
	}
	if a.model, err = untilValid(keys.line, label("Model id", model.Model), func(id string) error {
		if id+model.Model == "" {
			return errors.New("the id is empty: give the provider's id for the model, such as deepseek-chat")
		}
		return answers{model: id}.check()
	}); err != nil {
		return err
	}
	a.apply(c)
	return nil
}

func askTelegram(c *config.Config, keys keyboard) (err error) {
	var a answers
	present, kept := cmp.Or(c.Channels.Telegram, &telegram.Config{}), ""
	if present.Token != "" {
		kept = "the present one"
	}
	if a.token, err = untilValid(keys.secret, label("Bot token (hidden)", kept), func(token string) error {
		return answers{token: cmp.Or(token, present.Token)}.check()
	}); err != nil {
		return err
	}
	if a.token = cmp.Or(a.token, present.Token); a.token != "" && len(present.Admins) == 0 {
		_, err = untilValid(keys.line, "Your numeric Telegram id, if you know it (the bot tells it to whoever writes): ", func(id string) error {
			a.admins = strings.Fields(id)
			return a.check()
		})
	}
	a.apply(c)
	return err
}

func label(question, kept string) string {
	if kept == "" {
		return question + ": "
	}
	return question + " [" + kept + "]: "
}
