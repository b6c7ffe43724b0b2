// Package feishu connects a custom app's bot to Feishu or Lark, by the long
// connection or by webhook.
//
// An event is acknowledged only once the sink has stored it, and the events of
// one chat are stored in the order in which they came. Sends are idempotent for
// an hour. No error or log line holds the app secret, the tenant token or the
// socket's address, which has a ticket in it.
//
// Of the SDK, only core and event are used. Its ws package imports all 132
// services, which add 15 MiB to the binary and do not compile for 32 bits. It
// also handles frames in no order, and takes up to two minutes to reconnect. So
// the long connection is written here, to the protocol that ws speaks.
package feishu

import (
	"context"
	"log/slog"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/channels/wire"
)

// A Channel is the bot of one app.
type Channel struct {
	config   Config
	log      *slog.Logger
	notebook channels.Notebook
	api      *api
	hook     hook

	// These save calls, and may forget anything.
	names        *memo // of people, by open_id; empty if asked for in vain
	authors      *memo // of people's messages in groups, by message id
	uploads      *memo // the platform's key, by Part.Key
	refusedCards *memo // by the hash of their text

	streams                sync.Map // *stream by its message's id, until it is sealed or deleted
	noCardKit, noReactions missingScope

	// patience is how long an event waits for look-ups and catching up, of the 3 s in which it must be acknowledged.
	patience time.Duration
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Reactor
	channels.Hooked
} = (*Channel)(nil)

type memo = lru.Cache[string, string]

func newMemo() *memo {
	m, _ := lru.New[string, string](2048) // fails only for a size below 1
	return m
}

// New returns a channel without using the network.
func New(cfg Config, env channels.Env) (*Channel, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	client, err := wire.NewClient(cfg.Proxy)
	if err != nil {
		return nil, err
	}
	cfg = cfg.tidied()
	return &Channel{
		config: cfg, log: env.Log, notebook: env.Notebook, api: newAPI(client, cfg),
		names: newMemo(), authors: newMemo(), uploads: newMemo(), refusedCards: newMemo(),
		hook:     hook{complaints: rate.Sometimes{Interval: time.Minute}},
		patience: 1500 * time.Millisecond,
	}, nil
}

// Capabilities returns the limits and rates of
// https://open.feishu.cn/document/server-docs/im-v1/message/create.
func (c *Channel) Capabilities() channels.Capabilities {
	perChat := []channels.Rate{{Count: 5, Per: time.Second}}
	caps := channels.Capabilities{
		Text:          markup.Limits{Length: 7000, Spans: 150, DetailBytes: 8000, Takes: fitsCard},
		Caption:       markup.Limits{Length: 1}, // files have none, so it is better paced as a message of its own
		MaxUpload:     maxUpload,
		AccountRates:  []channels.Rate{{Count: 50, Per: time.Second}, {Count: 1000, Per: time.Minute}},
		DirectRates:   perChat,
		GroupRates:    perChat,
		SealsPreviews: true,
	}
	if on(c.config.Stream) {
		// Far slower than is allowed, since each may count against a monthly quota. The client animates between them.
		caps.DirectPreviewEvery, caps.GroupPreviewEvery = time.Second, 2*time.Second
	}
	return caps
}

// Run receives until ctx ends.
func (c *Channel) Run(ctx context.Context, sink channels.Sink) error {
	listen := c.listenOnSocket
	if c.config.hooked() {
		listen = c.listenOnHook
	}
	wire.Persist(ctx, sink.Report, func() error { return explain(listen(ctx, sink)) })
	return nil
}
