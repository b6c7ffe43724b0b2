package gateway

import (
	"cmp"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/tools/web"

	"github.com/clawgate/clawgate/tools/documents"
	"github.com/clawgate/clawgate/tools/mcp"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/dialog"
	"github.com/clawgate/clawgate/tools/files"
	"github.com/clawgate/clawgate/tools/shell"
)

// Roles are those in which a gateway starts copies of its program.
var Roles = []self.Role{shell.Role, documents.Role, web.Role}

func (g *Gateway) newAgent(spool string, log *slog.Logger) (_ *agent.Agent, err error) {
	c, mask := g.config, g.mask
	a := agent.Config{
		MaxIterations: c.Limits.Iterations, Roots: roots(g.dir), Spool: spool, Language: c.Language, Mask: mask,
		Policies: Policies(g.dir),
	}
	for _, add := range []func(*agent.Config, *slog.Logger) error{g.addTools, g.addSkills, g.addBatches, g.addTeams, g.addMemory, g.addSchedules, g.addUsage, g.addExperience} {
		if err := add(&a, log); err != nil {
			return nil, err
		}
	}
	a.Model, a.Models = config.MainModel, map[string]*llm.Client{}
	for name := range c.Models {
		if onlyEmbeds(name) {
			continue
		}
		if a.Models[name], err = llm.New(name, c.Models, mask); err != nil {
			return nil, err
		}
	}
	a.Auxiliary = cmp.Or(a.Models[config.AuxiliaryModel], a.Models[config.MainModel])
	if c.Voice != nil {
		if a.Voice, err = voice.New(*c.Voice, mask); err != nil {
			return nil, fmt.Errorf("voice.%w", err)
		}
		a.PlainText = func(markdown string) string { return markup.Render(markdown).Plain }
	}
	for _, on := range c.Channels.On() {
		a.Channels = append(a.Channels, on.Name)
	}
	for _, chat := range c.Messages.AllowTo {
		channel, id, _ := strings.Cut(chat, ":")
		a.OpenChats = append(a.OpenChats, tools.Chat{Channel: channel, ID: id})
	}
	if cameras := c.Channels.MaixCam; cameras != nil {
		a.ToolsOn = map[string][]string{config.Cameras: append([]string{}, cameras.ToolNames()...)}
	}
	for _, feature := range a.Features {
		g.mcp.Reserve(feature.Tools...)
	}
	built := agent.New(g.store, a, log)
	for _, name := range a.ToolsOn[config.Cameras] {
		if !built.HasTool(name) && !strings.Contains(name, "__") {
			return nil, fmt.Errorf("channels.maixcam.tools: there is no tool %q", name)
		}
	}
	return built, nil
}

func (g *Gateway) addTools(a *agent.Config, log *slog.Logger) error {
	webTools, err := web.Tools(g.config.Web)
	if err != nil {
		return fmt.Errorf("web.%w", err)
	}
	own := slices.Concat(files.Tools(), documents.Tools(filepath.Join(g.dir, "cache")), webTools, dialog.Tools())
	own = append(own, shell.Tool(g.config.Commands, g.dir))
	if g.mcp = mcp.New(g.config.MCP, log); len(g.config.MCP) > 0 {
		a.Foreign, own = g.mcp, append(own, g.mcp.Tool())
	}
	a.Features = append(a.Features, agent.Feature{Tools: own})
	return nil
}

func busConfig(c config.Config, spool string) bus.Config {
	b := bus.Config{MaxRunning: c.Limits.ParallelTasks, Operator: control.Operator, Language: c.Language, Spool: spool}
	for _, on := range c.Channels.On() {
		for _, id := range on.Access.Admins {
			if admin := bus.PersonID(on.Name + ":" + string(id)); !slices.Contains(b.Admins, admin) {
				b.Admins = append(b.Admins, admin)
			}
		}
	}
	if cameras := c.Channels.MaixCam; cameras != nil {
		owner := cameras.Owner
		if owner == "" && len(b.Admins) > 0 {
			owner = string(b.Admins[0])
		}
		channel, chat, _ := strings.Cut(owner, ":")
		b.Devices = map[string]bus.Place{config.Cameras: {Channel: channel, Chat: chat}}
	}
	return b
}
