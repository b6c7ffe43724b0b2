package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/console/settings"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/tools/mcp"
)

// panel is the [settings.Gateway].
type panel struct{ g *Gateway }

// implied returns the changes that write down the model and the bot that the environment stands in
// for. It does so only while the file has no other, so without them adding one would drop these.
func (p panel) implied() (changes []config.Change) {
	written, err := config.Read(p.g.dir)
	if err != nil {
		return nil // whoever reads it next reports that
	}
	hadModel, hadBot := len(written.Models) > 0, written.Channels.Telegram != nil
	written.FillFromEnvironment()
	if model, ok := written.Models[config.MainModel]; ok && !hadModel {
		value, _ := json.Marshal(model) // strings
		changes = append(changes, config.Change{Key: config.Key{"models", config.MainModel}, Value: value})
	}
	if bot := written.Channels.Telegram; bot != nil && !hadBot {
		value, _ := json.Marshal(bot) // a string
		changes = append(changes, config.Change{Key: config.Key{"channels", "telegram"}, Value: value})
	}
	return changes
}

func (p panel) changes(made []settings.Change) []config.Change {
	all := slices.DeleteFunc(p.implied(), func(implied config.Change) bool {
		return !slices.ContainsFunc(made, func(c settings.Change) bool { return c.Key[0] == implied.Key[0] })
	})
	for _, c := range made {
		all = append(all, config.Change{Key: c.Key, Value: c.Value})
	}
	return all
}

func (p panel) masked(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(p.g.now().mask.Hide(err.Error()))
}

func (p panel) Written() (map[string]any, error) {
	tree, err := config.Get(p.g.dir, nil)
	if err != nil {
		return nil, p.masked(err)
	}
	written, _ := tree.(map[string]any)
	for _, c := range p.implied() {
		var value any
		_ = json.Unmarshal([]byte(p.g.now().mask.Hide(string(c.Value))), &value) // just marshalled
		written[c.Key[0]] = map[string]any{c.Key[1]: value}
	}
	return written, nil
}

func (panel) Schema() (*jsonschema.Schema, error) { return config.Schema() }
func (p panel) Status() (any, error)              { return p.g.Status() }
func (p panel) Hub() *mcp.Hub                     { return p.g.now().mcp.Hub }
func (p panel) Voice() *voice.Client              { return p.g.now().agent.Voice }

func (p panel) Edit(changes []settings.Change) error {
	return p.masked(p.g.Edit(p.changes(changes)...))
}

func (p panel) ChannelProblems() map[string]string {
	now, problems := p.g.now(), map[string]string{}
	for _, l := range now.links {
		problems[l.Name] = ""
		if err := l.Problem(); err != nil {
			problems[l.Name] = now.mask.Hide(err.Error())
		}
	}
	return problems
}

func (p panel) UsersOf(model string) (names []string) {
	for _, a := range p.g.roster.All() {
		if !a.Deleted && model != "" && slices.Contains([]string{a.Model, a.Auxiliary, a.Embedding}, model) {
			names = append(names, a.Name)
		}
	}
	return names
}

// draft returns the settings as some changes would leave them.
func (p panel) draft(changes []settings.Change) (config.Config, error) {
	_, resolved, err := config.Changed(p.g.dir, p.changes(changes)...)
	return resolved, p.masked(err)
}

func (p panel) TryModel(ctx context.Context, name string, changes []settings.Change) (string, error) {
	c, err := p.draft(changes)
	if err != nil {
		return "", err
	}
	return ProbeModel(ctx, c, name)
}

func (p panel) ListModels(ctx context.Context, name string, changes []settings.Change) ([]string, error) {
	c, err := p.draft(changes)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, channelPatience)
	defer cancel()
	return llm.Models(ctx, name, c.Models[name], c.Masker())
}

func (p panel) TryChannel(ctx context.Context, name string, changes []settings.Change) (string, []string, error) {
	c, err := p.draft(changes)
	if err != nil {
		return "", nil, err
	}
	found, err := ProbeChannel(ctx, p.g.dir, c, name)
	return found.Summary, found.Warnings, err
}

func (p panel) TryServers(changes []settings.Change) ([]mcp.Server, error) {
	c, err := p.draft(changes)
	return c.MCP, err
}

func (p panel) TryVoice(changes []settings.Change) (*voice.Client, error) {
	c, err := p.draft(changes)
	if err != nil || c.Voice == nil {
		return nil, err
	}
	return voice.New(*c.Voice, c.Masker())
}
