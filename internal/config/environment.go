package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/channels/telegram"
	"github.com/clawgate/clawgate/internal/strictjson"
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

// expand returns a copy of c with each ${NAME} in a string replaced by that variable.
func (c Config) expand() (expanded Config, _ error) {
	written, err := json.Marshal(c)
	if err != nil {
		return Config{}, err
	}
	var tree any
	if err := strictjson.NewDecoder(written).Decode(&tree); err != nil {
		return Config{}, err
	}
	if tree, err = expandTree("", tree); err != nil {
		return Config{}, err
	}
	if written, err = json.Marshal(tree); err != nil {
		return Config{}, err
	}
	err = strictjson.NewDecoder(written).Decode(&expanded)
	return expanded, err
}

func expandTree(path string, node any) (_ any, err error) {
	switch node := node.(type) {
	case string:
		return expandString(path, node)
	case []any:
		for i := range node {
			if node[i], err = expandTree(path, node[i]); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key := range node {
			if node[key], err = expandTree(strictjson.Join(path, key), node[key]); err != nil {
				return nil, err
			}
		}
	}
	return node, nil
}

// expandString leaves a bare $ alone, unlike [os.Expand], since a password may hold one.
func expandString(path, s string) (string, error) {
	before, rest, _ := strings.Cut(s, "${")
	name, after, closed := strings.Cut(rest, "}")
	if !closed {
		return s, nil
	}
	value := os.Getenv(name)
	if value == "" {
		return "", fmt.Errorf("%s uses ${%s}, which is not set: set that variable, or write the value in the file", path, name)
	}
	after, err := expandString(path, after)
	return before + value + after, err
}
