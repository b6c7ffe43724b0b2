// Package config reads and writes config.json. Each package declares its own
// settings; this one puts them together, and only the wiring and the CLI import it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/experience"
	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/agent/usage"
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/console"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/tools/mcp"
	"github.com/clawgate/clawgate/tools/shell"
	"github.com/clawgate/clawgate/tools/web"
)

const (
	// MainModel names the default agent's model.
	MainModel = "main"
	// AuxiliaryModel names the cheap one, if there is one, that writes recaps.
	AuxiliaryModel = "auxiliary"
)

const defaultWebhooks = "127.0.0.1:18792"

// Config is the whole of config.json.
type Config struct {
	// Schema tells an editor where it finds what [Schema] returns.
	Schema string `json:"$schema,omitempty"`

	Models   map[string]llm.Config `json:"models,omitempty"`
	Channels Channels              `json:"channels,omitzero"`
	Voice    *voice.Config         `json:"voice,omitempty"`
	Console  console.Config        `json:"console,omitzero"`
	Database Database              `json:"database,omitzero"`
	Webhooks Webhooks              `json:"webhooks,omitzero"`
	Messages Messages              `json:"messages,omitzero"`
	Commands shell.Config          `json:"commands,omitzero"`
	Skills   skills.Config         `json:"skills,omitzero"`
	Web      web.Config            `json:"web,omitzero"`
	Limits   Limits                `json:"limits,omitzero"`
	// Language is that of the gateway's own words in chats.
	Language locale.Language `json:"language,omitempty"`

	Experience experience.Settings `json:"experience,omitzero"`

	MCPServers MCPBlock `json:"mcpServers,omitempty"`
	Servers    MCPBlock `json:"servers,omitempty"` // VS Code's name for the same
	// MCP is what [Config.Resolve] makes of those two.
	MCP []mcp.Server `json:"-"`
}

// Webhooks is the listener for platforms that call the gateway. It is apart from
// the console's, so that exposing it never exposes that, and open only if a channel needs it.
type Webhooks struct {
	Listen string `json:"listen,omitempty"`
}

// Messages says where the agent may write.
type Messages struct {
	// AllowTo lists the chats, as "channel:id", to which any turn may send a message without approval.
	AllowTo []string `json:"allow_to,omitempty"`
}

// Limits bound the gateway's work.
type Limits struct {
	// ParallelTasks is how many turns may run at once.
	ParallelTasks int `json:"parallel_tasks,omitempty"`
	// Iterations is how many model calls a turn may make before it must sum up.
	Iterations int `json:"iterations,omitempty"`
	// DailyTokens caps what people, chats and the gateway may use in a day.
	DailyTokens usage.Caps `json:"daily_tokens,omitzero"`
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
	if c, err = c.inForce(); err != nil {
		return Config{}, fmt.Errorf("%s: %w", Path(dir), err)
	}
	return c, nil
}

// inForce leaves c, which may yet be written, as it is.
func (c Config) inForce() (Config, error) {
	if telegram := c.Channels.Telegram; telegram != nil {
		c.Channels.Telegram = new(*telegram)
	}
	c.FillFromEnvironment()
	return c.Resolve()
}

// Equal reports whether two resolved settings are the same.
func (c Config) Equal(other Config) bool {
	c.MCPServers, c.Servers = other.MCPServers, other.Servers // their spelling does not count
	return reflect.DeepEqual(c, other)
}

// Resolve returns the settings with variables expanded and defaults filled in, if they are valid.
func (c Config) Resolve() (Config, error) {
	c, err := c.expand()
	if err != nil {
		return Config{}, err
	}
	c.Console.Listen = cmp.Or(c.Console.Listen, console.DefaultListen)
	c.Webhooks.Listen = cmp.Or(c.Webhooks.Listen, defaultWebhooks)
	language, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(string(c.Language)), "_", "-"), "-") // zh-CN is zh
	c.Language = cmp.Or(locale.Language(language), locale.English)
	c.Limits.ParallelTasks = cmp.Or(c.Limits.ParallelTasks, 512)
	c.Limits.Iterations = cmp.Or(c.Limits.Iterations, 30)
	c.MCP, err = c.resolveMCP()
	return c, cmp.Or(c.validate(), err)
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
	if c.Voice != nil {
		if err := c.Voice.Validate(); err != nil {
			return fmt.Errorf("voice.%w", err)
		}
	}
	if err := c.Skills.Validate(); err != nil {
		return fmt.Errorf("skills.%w", err)
	}
	if err := c.Web.Validate(); err != nil {
		return fmt.Errorf("web.%w", err)
	}
	if err := c.Commands.Validate(); err != nil {
		return fmt.Errorf("commands.%w", err)
	}
	if err := cmp.Or(c.Database.validate(), c.Channels.validate()); err != nil {
		return err
	}
	for _, chat := range c.Messages.AllowTo {
		if err := c.Channels.checkChat("each of messages.allow_to", chat); err != nil {
			return err
		}
	}
	caps := c.Limits.DailyTokens
	if err := caps.Validate(); err != nil {
		return fmt.Errorf("limits.daily_tokens.%w", err)
	}
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(caps.People)), slices.Sorted(maps.Keys(caps.Chats))) {
		if err := c.Channels.checkChat("each of limits.daily_tokens.people and .chats", id); err != nil {
			return err
		}
	}
	if _, _, err := net.SplitHostPort(c.Webhooks.Listen); err != nil {
		return errors.New("webhooks.listen is not an address such as " + defaultWebhooks)
	}
	if err := c.Console.Validate(); err != nil {
		return fmt.Errorf("console.%w", err)
	}
	switch {
	case c.Language != locale.English && c.Language != locale.Chinese:
		return errors.New(`language must be "en" or "zh"`)
	case c.Limits.ParallelTasks < 1:
		return errors.New("limits.parallel_tasks must be at least 1")
	case c.Limits.Iterations < 1:
		return errors.New("limits.iterations must be at least 1")
	}
	return nil
}
