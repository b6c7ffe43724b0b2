// Package discord connects a bot to Discord: it receives through the gateway
// socket, and calls the REST API through discordgo's request functions.
//
// The socket's loop is our own. The SDK's deadlocks if Discord asks it to
// reconnect during the handshake, destroys its session after any read error,
// ignores close codes, and keeps what a resume needs in private fields.
//
// Discord takes no acknowledgements and keeps no queue, so a cursor, stored with
// the events, says how far all has been dealt with. A session resumes from it
// when it can. Whenever a new session begins instead, what was missed is fetched
// from each channel's history before that channel's live messages are stored.
//
// Sends carry a nonce, so a repeat within a few minutes shows once. Nothing that
// the bot writes can ping anyone, and no error or log line holds a token.
package discord

import (
	"cmp"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/httpclient"
)

const defaultBaseURL = "https://discord.com"

// Config is channels.discord in the configuration file.
type Config struct {
	channels.Access
	Token string `json:"token"`
	// BaseURL is the scheme and host that stand for https://discord.com.
	BaseURL string `json:"base_url,omitempty"`
	Proxy   string `json:"proxy,omitempty"`
	// RequireMention keeps the bot out of server talk that is not addressed to it.
	// Nil means true. False needs the Message Content intent.
	RequireMention *bool `json:"require_mention,omitempty"`
}

// Validate reports the first setting that cannot work. The message starts with
// its key and leaves out its value, which may be a secret in the wrong place.
func (c Config) Validate() error {
	base, err := url.Parse(c.baseURL())
	notAnID := func(id channels.ID) bool { return number(string(id)) == 0 && id != "*" }
	const remedy = " takes numeric ids, not names: turn on Developer Mode in Discord's settings, then right-click to copy an id"
	switch {
	case c.token() == "":
		return errors.New("token is empty: set it to the token from the Bot page of Discord's developer portal, or remove the channel")
	case c.botID() == "":
		return errors.New("token is not a bot token: copy all of it from the Bot page of Discord's developer portal (three parts with dots between them, not the client secret)")
	case err != nil || base.Host == "" || c.baseURL() != "http://"+base.Host && c.baseURL() != "https://"+base.Host:
		return errors.New("base_url is not a scheme and a host, such as " + defaultBaseURL + ": correct it or leave it out")
	case slices.ContainsFunc(c.Admins, notAnID):
		return errors.New("admins" + remedy)
	case slices.ContainsFunc(c.AllowFrom, notAnID):
		return errors.New("allow_from" + remedy)
	}
	if _, err := httpclient.New(c.Proxy); err != nil {
		return err
	}
	return c.Access.Validate()
}

// Secrets returns the credentials, for the masker.
func (c Config) Secrets() []string { return []string{c.token()} }

// token allows for the prefix that other programs want in their settings.
func (c Config) token() string { return strings.TrimPrefix(strings.TrimSpace(c.Token), "Bot ") }

// botID returns the bot's user id, which a token begins with, or nothing if the token is not one.
func (c Config) botID() string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=."
	parts := strings.Split(c.token(), ".")
	id, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[0], "="))
	if err != nil || number(string(id)) == 0 || len(parts) != 3 || strings.Trim(c.token(), alphabet) != "" {
		return ""
	}
	return string(id)
}

func (c Config) baseURL() string {
	return strings.TrimRight(cmp.Or(strings.TrimSpace(c.BaseURL), defaultBaseURL), "/")
}

func (c Config) requireMention() bool { return c.RequireMention == nil || *c.RequireMention }

// A Channel is one Discord bot.
type Channel struct {
	config    Config
	env       channels.Env
	log       *slog.Logger
	botID     string
	api       *api
	notes     notes
	directory *directory
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Typist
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
	c := &Channel{config: cfg, env: env, log: env.Log, botID: cfg.botID(), api: newAPI(client, cfg.baseURL(), cfg.token())}
	c.notes = notes{env.Notebook, c.botID + "/"}
	c.directory = newDirectory(c.api, c.notes)
	return c, nil
}

// Capabilities returns Discord's limits. Its rate for a channel is unpublished, so
// this is the usual one, and the headers of its answers have the last word. Of its
// 50 calls a second, some are left for typing and lookups.
func (c *Channel) Capabilities() channels.Capabilities {
	limits := markup.Limits{Length: maxContent, Takes: fits}
	perChat := []channels.Rate{{Count: 5, Per: 5 * time.Second}}
	return channels.Capabilities{
		Text: limits, Caption: limits, MaxUpload: maxUpload,
		AccountRates: []channels.Rate{{Count: 40, Per: time.Second}}, DirectRates: perChat, GroupRates: perChat,
		DirectPreviewEvery: 2 * time.Second, GroupPreviewEvery: 2 * time.Second,
	}
}
