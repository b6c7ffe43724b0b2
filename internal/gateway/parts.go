package gateway

import (
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/experience"
	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/agent/memory"
	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/dialog"
	"github.com/clawgate/clawgate/tools/documents"
	"github.com/clawgate/clawgate/tools/files"
	"github.com/clawgate/clawgate/tools/mcp"
	"github.com/clawgate/clawgate/tools/shell"
	"github.com/clawgate/clawgate/tools/web"
)

// Roles are those in which a gateway starts copies of its program.
var Roles = []self.Role{shell.Role, documents.Role, web.Role}

// parts are what one version of the settings builds. They do not change once they are current.
type parts struct {
	*Gateway
	config  config.Config
	mask    secret.Masker
	agent   *agent.Agent
	agents  *roster.Roster
	memory  *memory.Memory
	journal *experience.Journal
	mcp     *hub
	links   []*link
}

// A hub lives on through versions of the settings that have the same servers.
type hub struct {
	*mcp.Hub
	service service
	inUse   sync.RWMutex // each run that may call a server reads it
}

// retire ends the servers once no run can call them.
func (h *hub) retire() error {
	h.inUse.Lock()
	h.service.stop()
	return nil
}

// A link lives on through versions of the settings in which its channel is the same.
type link struct {
	*channels.Link
	settings config.Channel
	webhook  http.Handler // nil if the platform does not call
	service  service
}

// next builds the parts of other settings, keeping what they have in common with these. It starts nothing.
func (g *parts) next(owner *Gateway, c config.Config) (_ *parts, err error) {
	// A key that has been replaced may still be valid, and still be in a file or a reply.
	next := &parts{Gateway: owner, config: c, mask: g.mask.With(c.Masker()), mcp: g.mcp}
	if g.mcp == nil || !reflect.DeepEqual(g.config.MCP, c.MCP) {
		next.mcp = &hub{Hub: mcp.New(c.MCP, next.log)}
	}
	if next.agent, err = next.newAgent(); err != nil {
		return nil, err
	}
	if next.mcp != g.mcp {
		next.mcp.Reserve(next.agent.Tools()...)
	}
	if next.mode == TerminalOnly {
		return next, nil
	}
	for _, on := range c.Channels.On() {
		l := g.link(on.Name)
		if l == nil || !l.settings.Equal(on) || g.config.Language != c.Language {
			if l, err = next.newLink(on); err != nil {
				return nil, err
			}
		}
		next.links = append(next.links, l)
	}
	return next, nil
}

// start starts the services that are new. The caller holds changing.
func (g *parts) start() {
	g.mcp.service.start(g.running, g.mcp.Run)
	for _, l := range g.links {
		l.service.start(g.running, l.Run)
	}
}

// link returns that of a channel, or nil.
func (g *parts) link(channel string) *link {
	if i := slices.IndexFunc(g.links, func(l *link) bool { return l.Name == channel }); i >= 0 {
		return g.links[i]
	}
	return nil
}

func (g *parts) newLink(on config.Channel) (*link, error) {
	channel, err := on.Open(channels.Env{
		Log: g.log.With("channel", on.Name), Commands: g.bus.Menu(g.busConfig()), Language: g.config.Language,
		Notebook: g.bus.Notebook(on.Name), Dir: filepath.Join(g.dir, "channels", on.Name),
		Listed: func() []string { return g.bus.ListedOn(on.Name) },
	})
	if err != nil {
		return nil, fmt.Errorf("channels.%s.%w", on.Name, err)
	}
	l := channels.NewLink(g.bus, on.Name, channel, g.log)
	return &link{Link: l, settings: on, webhook: l.Webhook()}, nil
}

func (g *parts) newAgent() (_ *agent.Agent, err error) {
	c, mask, log := g.config, g.mask, g.log
	a := agent.Config{
		MaxIterations: c.Limits.Iterations, Roots: roots(g.dir), Spool: g.spool, Language: c.Language, Mask: mask,
		Policies: Policies(g.dir),
	}
	for _, add := range []func(*agent.Config, *slog.Logger) error{g.addTools, g.addSkills, g.addBatches, g.addTeams, g.addMemory, g.addSchedules, g.addUsage, g.addExperience, g.addTitles} {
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
	a.Auxiliary = a.Models[config.AuxiliaryModel]
	if c.Voice != nil {
		if a.Voice, err = voice.New(*c.Voice, mask); err != nil {
			return nil, fmt.Errorf("voice.%w", err)
		}
		a.PlainText = func(markdown string) string { return markup.Render(markdown).Plain }
	}
	a.Channels = c.Channels.Names()
	for _, chat := range c.Messages.AllowTo {
		channel, id, _ := strings.Cut(chat, ":")
		a.OpenChats = append(a.OpenChats, tools.Chat{Channel: channel, ID: id})
	}
	if cameras := c.Channels.MaixCam; cameras != nil {
		a.ToolsOn = map[string][]string{config.Cameras: append([]string{}, cameras.ToolNames()...)}
	}
	built := agent.New(g.store, a, log)
	for _, name := range a.ToolsOn[config.Cameras] {
		if !built.HasTool(name) && !strings.Contains(name, "__") {
			return nil, fmt.Errorf("channels.maixcam.tools: there is no tool %q", name)
		}
	}
	return built, nil
}

func (g *parts) addTools(a *agent.Config, _ *slog.Logger) error {
	webTools, err := web.Tools(g.config.Web)
	if err != nil {
		return fmt.Errorf("web.%w", err)
	}
	own := slices.Concat(files.Tools(), documents.Tools(filepath.Join(g.dir, "cache")), webTools, dialog.Tools())
	own = append(own, shell.Tool(g.config.Commands, g.dir))
	if len(g.config.MCP) > 0 {
		a.Foreign, own = g.mcp, append(own, g.mcp.Tool())
	}
	a.Features = append(a.Features, agent.Feature{Tools: own})
	return nil
}

func (g *parts) busConfig() bus.Config {
	b := Access(g.config)
	b.Operators = []bus.PersonID{control.Operator, store.ConsolePerson}
	b.Delivered = g.noteDelivery
	b.MaxRunning, b.Commands, b.Spool = g.config.Limits.ParallelTasks, g.agent.Commands(), g.spool
	return b
}
