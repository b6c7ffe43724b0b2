// Package xiaoyi connects an agent to Huawei's Xiaoyi assistant. It is
// experimental: Huawei publishes no specification of the sockets, so the protocol
// is reconstructed from other clients.
//
// Xiaoyi names no user, so each session is a direct chat and a person. Each of
// its messages opens a task, and the bot can write only into an open task or by
// a push. Which task is open is stored with the message, and so outlives a
// restart. Xiaoyi takes no acknowledgement and keeps nothing for a gateway that is down.
package xiaoyi

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/secret"
)

// backlog is how many requests can wait for the store before the sockets go unread.
const backlog = 64

// A Channel is one Xiaoyi agent.
type Channel struct {
	config   Config
	log      *slog.Logger
	notebook channels.Notebook
	client   *http.Client
	files    *guard
	links    []*link

	// speaking is held from learning that a task is open until the frames for it
	// are written, so that none follows the one that closes it.
	speaking sync.Mutex
	ended    map[string]string // by session, a task whose end is written but not yet noted

	storing  sync.Mutex // held during an attempt to store a request
	unstored []unstored // the latest, oldest first
}

var _ interface {
	channels.Channel
	channels.Typist
} = (*Channel)(nil)

// New returns a channel without using the network.
func New(cfg Config, env channels.Env) (*Channel, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	cfg = cfg.trimmed()
	client, err := wire.NewClient(cfg.Proxy)
	if err != nil {
		return nil, err
	}
	c := &Channel{config: cfg, log: env.Log, notebook: env.Notebook, client: client, files: newGuard(client, cfg.BaseURL), ended: map[string]string{}}
	for i, address := range cfg.linkURLs() {
		c.links = append(c.links, newLink(i, address))
	}
	return c, nil
}

// Capabilities returns the little that Xiaoyi can do. Its rates are not known.
func (c *Channel) Capabilities() channels.Capabilities {
	return channels.Capabilities{Text: markup.Limits{Length: maxText, Takes: fits}, Exchanges: true}
}

// Run holds the sockets until ctx ends, and then returns nil. It never gives up.
func (c *Channel) Run(ctx context.Context, sink channels.Sink) error {
	defer c.files.CloseIdleConnections()
	state := newHealth(sink, c.log, len(c.links))
	redial := wire.Pace{First: firstRedial, Longest: longestRedial, Stable: settleTime}
	requests := make(chan *request, backlog)
	go func() {
		var holding sync.WaitGroup
		for _, l := range c.links {
			report := func(problem error) { state.ofLink(l.index, problem) }
			holding.Go(func() { redial.Persist(ctx, report, func() error { return c.hold(ctx, l, requests, report) }) })
		}
		holding.Wait()
		close(requests)
	}()
	// Xiaoyi sends nothing twice, so what has been read gets one attempt even after ctx has ended.
	for r := range requests {
		if wire.Persist(ctx, state.ofStore, func() error { return c.take(context.WithoutCancel(ctx), sink, r) }) {
			state.ofStore(nil)
		}
	}
	return nil
}

// credentials returns the headers that prove who calls. Anyone who sees them can replay them.
func (c *Channel) credentials() http.Header {
	now := strconv.FormatInt(time.Now().UnixMilli(), 10)
	mac := hmac.New(sha256.New, []byte(c.config.SK))
	mac.Write([]byte(now))
	return http.Header{"X-Access-Key": {c.config.AK}, "X-Ts": {now}, "X-Sign": {base64.StdEncoding.EncodeToString(mac.Sum(nil))}}
}

// scrub returns an error without the credentials, which the other side's words may echo.
func (c *Channel) scrub(err error, sent http.Header) error {
	return errors.New(secret.NewMasker(c.config.AK, c.config.SK, sent.Get("X-Sign")).Hide(httpclient.WithoutURL(err).Error()))
}
