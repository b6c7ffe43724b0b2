package main

import (
	"cmp"
	"fmt"
	"os"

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
		fmt.Fprintln(os.Stderr, "\nAny OpenAI-compatible server will do, such as https://api.deepseek.com, or http://localhost:11434/v1 for Ollama.")
		if err := untilValid(c, keys, askModel); err != nil {
			return err
		}
	}
	if d.skipChannel || c.Channels.Telegram != nil && d.onlyMissing {
		return nil
	}
	fmt.Fprintln(os.Stderr, "\nFor Telegram, send /newbot to @BotFather, who gives you a token. Enter skips this.")
	return untilValid(c, keys, askTelegram)
}

// untilValid repeats some questions until their answers make valid settings.
func untilValid(c *config.Config, keys keyboard, ask func(*config.Config, keyboard) (answers, error)) error {
	for {
		given, err := ask(c, keys)
		if err != nil {
			return err
		}
		tried := c.Clone()
		given.apply(&tried)
		if _, err = tried.Resolve(); err == nil {
			*c = tried
			return nil
		}
		fmt.Fprintf(os.Stderr, "That will not work: %v\n\n", err)
	}
}

func askModel(c *config.Config, keys keyboard) (a answers, err error) {
	model := mainModel(c)
	if a.baseURL, err = keys.line(label("Base URL", model.BaseURL)); err != nil {
		return a, err
	}
	a.baseURL = cmp.Or(a.baseURL, model.BaseURL)
	kept := "none"
	if model.APIKey != "" && sameHost(a.baseURL, model.BaseURL) {
		kept = "the present one"
	}
	if a.apiKey, err = keys.secret(label("API key (hidden)", kept)); err != nil {
		return a, err
	}
	a.model, err = keys.line(label("Model id", model.Model))
	return a, err
}

func askTelegram(c *config.Config, keys keyboard) (a answers, err error) {
	present, kept := c.Channels.Telegram, ""
	if present != nil {
		kept = "the present one"
	}
	if a.token, err = keys.secret(label("Bot token (hidden)", kept)); err != nil {
		return a, err
	}
	if present == nil && a.token == "" || present != nil && len(present.Admins) > 0 {
		return a, nil
	}
	admin, err := keys.line("Your numeric Telegram id, if you know it (the bot tells it to whoever writes): ")
	if admin != "" {
		a.admins = []string{admin}
	}
	return a, err
}

func label(question, kept string) string {
	if kept == "" {
		return question + ": "
	}
	return question + " [" + kept + "]: "
}
