package config

import (
	"cmp"
	"os"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/channels/telegram"
)

// The variables that stand in for a file on a first run.
const (
	envBaseURL       = "OPENAI_BASE_URL"
	envAPIKey        = "OPENAI_API_KEY"
	envModel         = "OPENAI_MODEL"
	envTelegramToken = "TELEGRAM_BOT_TOKEN"
)

// DefaultBaseURL is the model server that is assumed when none is named.
const DefaultBaseURL = "https://api.openai.com/v1"

// EnvironmentModel returns what the usual variables say of a model. The key is
// a reference, so that saving it does not write it to disk.
func EnvironmentModel() llm.Config {
	return llm.Config{BaseURL: cmp.Or(os.Getenv(envBaseURL), DefaultBaseURL), APIKey: reference(envAPIKey), Model: os.Getenv(envModel)}
}

// FillFromEnvironment takes the model and the bot from the usual variables, if c has none.
func (c *Config) FillFromEnvironment() {
	if model := EnvironmentModel(); len(c.Models) == 0 && model.Model != "" {
		c.Models = map[string]llm.Config{MainModel: model}
	}
	if token := reference(envTelegramToken); token != "" && (c.Channels.Telegram != nil || len(c.Channels.On()) == 0) {
		c.Channels.Telegram = cmp.Or(c.Channels.Telegram, &telegram.Config{})
		c.Channels.Telegram.Token = cmp.Or(c.Channels.Telegram.Token, token)
	}
}

func reference(variable string) string {
	if os.Getenv(variable) == "" {
		return ""
	}
	return "${" + variable + "}"
}
