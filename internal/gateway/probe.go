package gateway

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/store"
)

// How long a live test may take. A local server may first have to load its model.
const (
	modelPatience   = 90 * time.Second
	channelPatience = 15 * time.Second
)

// ProbeModel tests an entry under models, for chat with tools or for embeddings as its name
// says. The settings are resolved, and need not be saved. An error names the remedy.
func ProbeModel(ctx context.Context, c config.Config, name string) (summary string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, modelPatience)
	defer cancel()
	began, model := time.Now(), c.Models[name]
	if onlyEmbeds(name) {
		embedder, err := llm.NewEmbedder(name, model, c.Masker())
		if err != nil {
			return "", err
		}
		dimensions, err := embedder.Probe(ctx)
		return fmt.Sprintf("%s embeds in %d dimensions", model.Model, dimensions), err
	}
	client, err := llm.New(name, c.Models, c.Masker())
	if err == nil {
		err = client.Probe(ctx)
	}
	return fmt.Sprintf("%s answers and calls tools (%.1f s)", model.Model, time.Since(began).Seconds()), err
}

// ProbeChannel tests a channel's credentials and permissions, without disturbing a gateway that
// runs on dir. The settings are resolved, and need not be saved. An error names the remedy.
func ProbeChannel(ctx context.Context, dir string, c config.Config, name string) (found channels.Findings, _ error) {
	ctx, cancel := context.WithTimeout(ctx, channelPatience)
	defer cancel()
	on := c.Channels.On()
	i := slices.IndexFunc(on, func(channel config.Channel) bool { return channel.Name == name })
	if i < 0 {
		return found, fmt.Errorf("the channel %s is not set up: run `clawgate onboard`", name)
	}
	channel, err := on[i].Open(channels.Env{
		Log: slog.New(slog.DiscardHandler), Language: c.Language, Notebook: notesOnView{dir, name}, Dir: filepath.Join(dir, "channels", name),
	})
	if err != nil {
		return found, fmt.Errorf("channels.%s.%w", name, err)
	}
	prober, ok := channel.(channels.Prober)
	if !ok {
		return channels.Findings{Summary: "it has no live test"}, nil
	}
	if found, err = prober.Probe(ctx, mayBeServed(ctx, dir, name)); err != nil {
		return found, errors.New(c.Masker().Hide(err.Error()))
	}
	return found, nil
}

// mayBeServed is also true if the gateway does not answer.
func mayBeServed(ctx context.Context, dir, channel string) bool {
	if database, _ := config.DatabaseOf(dir); database.URL != "" { // by any node
		return true
	}
	status, err := control.NewClient(dir).Status(ctx)
	if err != nil {
		return !errors.Is(err, control.ErrNotRunning)
	}
	return status.PID != 0 && slices.ContainsFunc(status.Channels, func(c control.ChannelStatus) bool { return c.Name == channel })
}

// notesOnView is a channel's notebook for a process that does not hold the store.
type notesOnView struct{ dir, channel string }

func (n notesOnView) Notes(prefix string) (notes map[string]string, _ error) {
	err := View(n.dir, func(r store.Reader) (err error) {
		notes, err = r.Notes(n.channel, prefix)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return notes, err
}

func (notesOnView) Note(map[string]string) error { return errors.New("a test writes no notes") }
