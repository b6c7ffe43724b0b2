// Package telegram connects a bot to Telegram's Bot API, by long polling or by a webhook.
//
// Telegram forgets an update once a later poll names a higher offset, or once
// the webhook answers with success. Either happens only after the sink has stored
// it: a crash costs a redelivery at worst. Sends cannot be made idempotent. The
// token is part of every URL, and no error or log line of this package holds it.
package telegram

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/channels/wire"
)

// A Channel is one Telegram bot.
type Channel struct {
	config   Config
	commands []bus.CommandInfo
	log      *slog.Logger
	notebook channels.Notebook
	api      *api

	reader   atomic.Pointer[reader] // nil until Telegram has said who the bot is
	hook     hookHealth
	noDrafts atomic.Bool // the server has said that it lacks them
	forums   sync.Map    // the ids of the forums in which the bot has been addressed
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Typist
	channels.Drafter
	channels.Hooked
} = (*Channel)(nil)

// New returns a channel without using the network.
func New(cfg Config, env channels.Env) (*Channel, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	client, err := wire.NewClient(cfg.Proxy)
	if err != nil {
		return nil, err
	}
	return &Channel{config: cfg, commands: env.Commands, log: env.Log, notebook: env.Notebook, api: newAPI(client, cfg)}, nil
}

// Capabilities returns the limits of the Bot API and the rates of
// https://core.telegram.org/bots/faq#my-bot-is-hitting-limits-how-do-i-avoid-this.
func (c *Channel) Capabilities() channels.Capabilities {
	// A message's entities may take about 9.5 kB, of which each needs some for itself.
	const spans, detailBytes = 100, 7000
	perChat := channels.Rate{Count: 3, Per: 3 * time.Second}
	return channels.Capabilities{
		Text:               markup.Limits{Length: textBody.maxUnits, Spans: spans, DetailBytes: detailBytes},
		Caption:            markup.Limits{Length: textCaption.maxUnits, Spans: spans, DetailBytes: detailBytes},
		MaxUpload:          c.config.uploadLimit(),
		AccountRates:       []channels.Rate{{Count: 30, Per: time.Second}},
		DirectRates:        []channels.Rate{perChat},
		GroupRates:         []channels.Rate{perChat, {Count: 20, Per: time.Minute}},
		DirectPreviewEvery: time.Second,
		GroupPreviewEvery:  4 * time.Second,
	}
}
