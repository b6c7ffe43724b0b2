package config

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/secret"
)

// Masker returns a masker for the secrets of resolved settings.
func (c Config) Masker() secret.Masker {
	secrets := []string{os.Getenv(envAPIKey), os.Getenv(envTelegramToken)}
	addNamed := func(name, value string) {
		if slices.ContainsFunc([]string{"key", "token", "secret", "pass", "auth"}, func(word string) bool { return strings.Contains(strings.ToLower(name), word) }) {
			secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
		}
	}
	addURLs := func(addresses ...string) {
		for _, address := range addresses {
			if u, err := url.Parse(address); err == nil {
				password, _ := u.User.Password()
				secrets = append(secrets, password)
				for name := range u.Query() {
					addNamed(name, u.Query().Get(name))
				}
			}
		}
	}
	for _, model := range c.Models {
		secrets = append(secrets, model.APIKey)
		addURLs(model.BaseURL, model.Proxy)
		for name, value := range model.Headers {
			addNamed(name, value)
		}
	}
	if v := c.Voice; v != nil {
		secrets = append(secrets, v.APIKey)
		addURLs(v.BaseURL, v.Proxy)
	}
	for _, channel := range c.Channels.On() {
		secrets = append(secrets, channel.settings.Secrets()...)
		addURLs(channel.addresses...)
	}
	for _, name := range c.Commands.PassEnv {
		addNamed(name, os.Getenv(name))
	}
	return secret.NewMasker(secrets...)
}
