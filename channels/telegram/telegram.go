// Package telegram connects a bot to Telegram's Bot API by long polling.
//
// Telegram forgets an update once a later poll names a higher offset, so the
// offset moves only after the sink has stored the batch: a crash costs a
// redelivery at worst. Sends cannot be made idempotent. The token is part of
// every URL, and no error or log line of this package holds it.
package telegram

import (
	"cmp"
	"errors"
	"log/slog"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/httpclient"
)

const (
	defaultBaseURL     = "https://api.telegram.org"
	defaultPollSeconds = 25
	maxPollSeconds     = 50
)

// Config is channels.telegram in the configuration file.
type Config struct {
	channels.Access
	Token string `json:"token"`
	// BaseURL is the Bot API server. Empty means Telegram's own.
	BaseURL string `json:"base_url,omitempty"`
	Proxy   string `json:"proxy,omitempty"`
	// RequireMention keeps the bot out of group talk that is not addressed to it. Nil means true.
	RequireMention *bool `json:"require_mention,omitempty"`
	// DeleteWebhook takes the bot from a program that has set a webhook for it.
	DeleteWebhook bool `json:"delete_webhook,omitempty"`
	// PollTimeoutSeconds is how long a poll waits for an update. Zero means 25.
	PollTimeoutSeconds int `json:"poll_timeout_seconds,omitempty"`
}

// Validate reports the first setting that cannot work. The message starts with
// its key and leaves out its value, which may be a secret in the wrong place.
func (c Config) Validate() error {
	base, err := url.Parse(c.baseURL())
	switch {
	case c.token() == "":
		return errors.New("token is empty: set it to the token from @BotFather, or remove the channel")
	case !isToken(c.token()):
		return errors.New("token is not a bot token: copy all of it from @BotFather (digits, a colon, then letters and digits)")
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || strings.ContainsAny(c.BaseURL, "?#"):
		return errors.New("base_url is not a URL such as " + defaultBaseURL + ": correct it or leave it out")
	case c.PollTimeoutSeconds < 0 || c.PollTimeoutSeconds > maxPollSeconds:
		return errors.New("poll_timeout_seconds is out of range: give 1 to 50, or leave it out")
	}
	for key, ids := range map[string][]channels.ID{"admins": c.Admins, "allow_from": c.AllowFrom} {
		for _, id := range ids {
			if _, err := strconv.ParseInt(string(id), 10, 64); err != nil && id != "*" {
				return errors.New(key + " takes numeric ids, not usernames, which can change hands: the bot tells anyone who writes to it their id")
			}
		}
	}
	if _, err := httpclient.New(c.Proxy); err != nil {
		return err
	}
	return c.Access.Validate()
}

// Secrets returns the values that no log, error or prompt may hold.
func (c Config) Secrets() []string {
	_, key, _ := strings.Cut(c.token(), ":") // what comes before is the bot's public id
	return []string{c.token(), key}
}

func (c Config) token() string { return strings.TrimSpace(c.Token) }

func (c Config) baseURL() string {
	return strings.TrimRight(cmp.Or(strings.TrimSpace(c.BaseURL), defaultBaseURL), "/")
}

func isToken(s string) bool {
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	id, key, _ := strings.Cut(s, ":")
	return id != "" && key != "" && strings.Trim(id, digits) == "" && strings.Trim(key, digits+letters+"_-") == ""
}

// A Channel is one Telegram bot.
type Channel struct {
	config   Config
	commands []bus.CommandInfo
	log      *slog.Logger
	api      *api

	noDrafts atomic.Bool // the server has said that it lacks them
	forums   sync.Map    // the ids of the forums in which the bot has been addressed
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Typist
	channels.Drafter
} = (*Channel)(nil)

// New returns a channel without using the network.
func New(cfg Config, env channels.Env) (*Channel, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	client, err := httpclient.New(cfg.Proxy)
	if err != nil {
		return nil, err
	}
	return &Channel{config: cfg, commands: env.Commands, log: env.Log, api: newAPI(client, cfg.baseURL(), cfg.token())}, nil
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
		MaxUpload:          maxUpload,
		AccountRates:       []channels.Rate{{Count: 30, Per: time.Second}},
		DirectRates:        []channels.Rate{perChat},
		GroupRates:         []channels.Rate{perChat, {Count: 20, Per: time.Minute}},
		DirectPreviewEvery: time.Second,
		GroupPreviewEvery:  4 * time.Second,
	}
}
