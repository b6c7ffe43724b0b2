// Package config reads and writes config.json. Each package declares its own
// settings; this one puts them together, and only the wiring and the CLI import it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/channels/telegram"
	"github.com/clawgate/clawgate/console"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/tools/shell"
)

// MainModel names the default agent's model.
const MainModel = "main"

// Config is the whole of config.json.
type Config struct {
	Models   map[string]llm.Config `json:"models,omitempty"`
	Channels Channels              `json:"channels,omitzero"`
	Console  console.Config        `json:"console,omitzero"`
	Commands shell.Config          `json:"commands,omitzero"`
	Limits   Limits                `json:"limits,omitzero"`
}

// Channels holds the settings of each channel. One that is present is on.
type Channels struct {
	Telegram *telegram.Config `json:"telegram,omitempty"`
}

// Limits bound the gateway's work.
type Limits struct {
	// ParallelTasks is how many turns may run at once.
	ParallelTasks int `json:"parallel_tasks,omitempty"`
	// Iterations is how many model calls a turn may make before it must sum up.
	Iterations int `json:"iterations,omitempty"`
}

// Clone returns a copy whose models and channels can be replaced without changing c.
func (c Config) Clone() Config {
	c.Models = maps.Clone(c.Models)
	if t := c.Channels.Telegram; t != nil {
		c.Channels.Telegram = new(*t)
	}
	return c
}

// DataDir returns the folder that holds the configuration, the database and the workspaces.
func DataDir() (string, error) {
	if dir := os.Getenv("CLAWGATE_DATA_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set CLAWGATE_DATA_DIR, since there is no home directory: %w", err)
	}
	return filepath.Join(home, ".clawgate"), nil
}

// Path returns where the file is in a data directory.
func Path(dir string) string { return filepath.Join(dir, "config.json") }

// Load returns the settings in force for a data directory: its file, if there is
// one, and what the environment gives where that says nothing.
func Load(dir string) (Config, error) {
	c, err := Read(dir)
	if err != nil {
		return Config{}, err
	}
	c.FillFromEnvironment()
	if c, err = c.Resolve(); err != nil {
		return Config{}, fmt.Errorf("%s: %w", Path(dir), err)
	}
	return c, nil
}

// Resolve returns the settings with variables expanded and defaults filled in, if they are valid.
func (c Config) Resolve() (Config, error) {
	c, err := c.expand()
	if err != nil {
		return Config{}, err
	}
	c.Console.Listen = cmp.Or(c.Console.Listen, console.DefaultListen)
	c.Limits.ParallelTasks = cmp.Or(c.Limits.ParallelTasks, 512)
	c.Limits.Iterations = cmp.Or(c.Limits.Iterations, 30)
	return c, c.validate()
}

func (c Config) validate() error {
	if _, ok := c.Models[MainModel]; !ok && len(c.Models) > 0 {
		return errors.New(`models.main is missing: the agent uses the model named "main", so give one that name`)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		model := c.Models[name]
		if err := model.Validate(); err != nil {
			return fmt.Errorf("models.%s.%w", name, err)
		}
		if _, ok := c.Models[model.Fallback]; model.Fallback != "" && (!ok || model.Fallback == name) {
			return fmt.Errorf("models.%s.fallback must name another entry under models", name)
		}
	}
	if t := c.Channels.Telegram; t != nil {
		if err := t.Validate(); err != nil {
			return fmt.Errorf("channels.telegram.%w", err)
		}
	}
	if _, _, err := net.SplitHostPort(c.Console.Listen); err != nil {
		return errors.New("console.listen is not an address such as " + console.DefaultListen)
	}
	switch {
	case c.Limits.ParallelTasks < 1:
		return errors.New("limits.parallel_tasks must be at least 1")
	case c.Limits.Iterations < 1:
		return errors.New("limits.iterations must be at least 1")
	}
	return nil
}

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
	if t := c.Channels.Telegram; t != nil {
		_, key, _ := strings.Cut(t.Token, ":") // what comes before is the bot's public id
		secrets = append(secrets, t.Token, key)
		addURLs(t.BaseURL, t.Proxy)
	}
	for _, name := range c.Commands.PassEnv {
		addNamed(name, os.Getenv(name))
	}
	return secret.NewMasker(secrets...)
}
