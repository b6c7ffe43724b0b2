package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/tools/mcp"
	"github.com/clawgate/clawgate/tools/shell"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/store"
)

// Status reports on a running gateway.
func (g *Gateway) Status() (control.Status, error) { return g.now().status() }

func (g *parts) status() (control.Status, error) {
	status := g.describe()
	if rejected := g.rejected.Load(); rejected != nil {
		status.Rejected = g.mask.Hide((*rejected).Error())
	}
	status.Voice, status.MCP, status.Unconfined = voiceStatus(g.agent.Voice), g.mcp.Status(), unconfined()
	people, err := g.bus.People()
	if err == nil {
		place(people, status.Channels)
		err = count(g.store.Reader, &status)
	}
	if g.mode == TerminalOnly {
		return status, err
	}
	status.PID, status.Started = os.Getpid(), g.started
	if errors.Is(err, store.ErrUnavailable) { // the rest can still be said
		status.Storage, status.Unread, err = err.Error(), true, nil
	} else if problem := cmp.Or(g.store.Problem(), g.bus.Problem()); problem != nil {
		status.Storage = problem.Error()
	}
	for i, link := range g.links {
		status.Channels[i].Warnings = link.Warnings()
		if problem := link.Problem(); problem != nil {
			status.Channels[i].Problem = g.mask.Hide(problem.Error())
		}
	}
	return status, err
}

// describe is [Describe], with the address that the console's port really has.
func (g *parts) describe() control.Status {
	status := Describe(g.dir, g.config)
	status.Admins = len(g.bus.Admins())
	if g.ports != nil {
		status.Console = cmp.Or(g.ports.console.address(), status.Console)
	}
	return status
}

// Inspect reports on a data directory on which no gateway runs.
func Inspect(dir string, c config.Config) (control.Status, error) {
	status := Describe(dir, c)
	status.MCP, status.Unconfined = mcp.New(c.MCP, slog.New(slog.DiscardHandler)).Status(), unconfined()
	if c.Voice != nil {
		client, err := voice.New(*c.Voice, c.Masker())
		if err != nil {
			return status, fmt.Errorf("voice.%w", err)
		}
		status.Voice = voiceStatus(client)
	}
	people, err := peopleIn(dir, c)
	if err != nil {
		return status, err
	}
	place(people, status.Channels)
	for _, channel := range status.Channels {
		status.Admins += len(channel.Having(store.Admin))
	}
	if err = View(dir, func(r store.Reader) error { return count(r, &status) }); errors.Is(err, fs.ErrNotExist) {
		return status, nil
	}
	return status, err
}

// count adds the open work, and the nodes that share it.
func count(r store.Reader, status *control.Status) (err error) {
	if status.Totals, err = r.Totals(); err != nil {
		return err
	}
	var names []string
	for _, channel := range status.Channels {
		names = append(names, channel.Name)
	}
	status.Nodes, err = r.Nodes(names...)
	return err
}

// place gives each channel its people.
func place(people []bus.Person, channels []control.ChannelStatus) {
	for i, channel := range channels {
		channels[i].People = slices.DeleteFunc(slices.Clone(people), func(p bus.Person) bool { return !strings.HasPrefix(string(p.ID), channel.Name+":") })
	}
}

func unconfined() string {
	if err := shell.Unconfined(); err != nil {
		return err.Error()
	}
	return ""
}

func voiceStatus(client *voice.Client) *control.VoiceStatus {
	if client == nil {
		return nil
	}
	status := &control.VoiceStatus{Host: client.Host()}
	if err := client.Ready(context.Background()); err != nil {
		status.Problem = err.Error()
	}
	return status
}

// Describe reports what the settings alone say.
func Describe(dir string, c config.Config) control.Status {
	status := control.Status{Config: config.Path(dir), Workspaces: Workspaces(dir), Console: c.Console.Listen}
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		model := control.ModelStatus{Name: name, Model: c.Models[name].Model}
		if address, err := url.Parse(c.Models[name].BaseURL); err == nil {
			model.Host = address.Host // the rest can hold a key
		}
		status.Models = append(status.Models, model)
	}
	for _, on := range c.Channels.On() {
		status.Channels = append(status.Channels, control.ChannelStatus{Name: on.Name, Devices: on.Name == config.Cameras})
	}
	return status
}
