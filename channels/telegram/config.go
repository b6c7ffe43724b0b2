package telegram

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/httpclient"
)

const (
	defaultBaseURL     = "https://api.telegram.org"
	defaultPollSeconds = 25
	maxPollSeconds     = 50

	digits = "0123456789"
	// keyCharacters make up a token's key and a webhook's secret.
	keyCharacters = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"
)

// Config is channels.telegram in the configuration file.
type Config struct {
	channels.Access
	Token string `json:"token"`
	// BaseURL is the Bot API server. Empty means Telegram's own.
	BaseURL string `json:"base_url,omitempty"`
	Proxy   string `json:"proxy,omitempty"`
	// LocalFiles is the folder of a Bot API server that runs with --local, as this host sees it.
	LocalFiles string `json:"local_files,omitempty"`
	// RequireMention keeps the bot out of group talk that is not addressed to it. Nil means true.
	RequireMention *bool `json:"require_mention,omitempty"`
	// WebhookURL is the public address that leads to POST /telegram on the webhook listener. Empty means polling.
	WebhookURL string `json:"webhook_url,omitempty"`
	// WebhookSecret proves that a request is Telegram's. Empty means one derived from the token.
	WebhookSecret string `json:"webhook_secret,omitempty"`
	// DeleteWebhook takes the bot from another program that has set a webhook for it.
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
	case c.LocalFiles != "" && (!filepath.IsAbs(c.LocalFiles) || c.baseURL() == defaultBaseURL):
		return errors.New("local_files must be the full path of the folder of your own Bot API server, which base_url names: correct them, or leave it out")
	case c.PollTimeoutSeconds < 0 || c.PollTimeoutSeconds > maxPollSeconds:
		return errors.New("poll_timeout_seconds is out of range: give 1 to 50, or leave it out")
	case c.webhookURL() != "" && !isWebhookURL(c.webhookURL()):
		return errors.New("webhook_url is not an https URL on port 443, 80, 88 or 8443, as Telegram requires: correct it, or leave it out to poll")
	case !isWebhookSecret(c.webhookSecret()):
		return errors.New("webhook_secret must be 16 to 256 letters, digits, _ and -: change it, or leave it out to have one made")
	}
	for key, ids := range map[string][]channels.ID{"admins": c.Admins, "allow_from": c.AllowFrom} {
		for _, id := range ids {
			if _, err := strconv.ParseInt(string(id), 10, 64); err != nil && id != "*" {
				return errors.New(key + " takes numeric ids, not usernames, which can change hands: `clawgate people` admits people without them")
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
	secrets := []string{c.token(), key, c.webhookSecret()}
	if hook, err := url.Parse(c.webhookURL()); err == nil {
		if password, set := hook.User.Password(); set {
			secrets = append(secrets, password)
		}
	}
	return secrets
}

func (c Config) token() string { return strings.TrimSpace(c.Token) }

func (c Config) baseURL() string {
	return strings.TrimRight(cmp.Or(strings.TrimSpace(c.BaseURL), defaultBaseURL), "/")
}

func (c Config) uploadLimit() int64 {
	if c.LocalFiles != "" {
		return maxLocalFile
	}
	return maxUpload
}

func (c Config) webhookURL() string { return strings.TrimSpace(c.WebhookURL) }

// webhookSecret is the same at every start, so that what Telegram delivers before
// the webhook is registered again is not turned away. It gives nothing of the token away.
func (c Config) webhookSecret() string {
	mac := hmac.New(sha256.New, []byte(c.token()))
	mac.Write([]byte("clawgate webhook"))
	return cmp.Or(strings.TrimSpace(c.WebhookSecret), hex.EncodeToString(mac.Sum(nil)))
}

func isToken(s string) bool {
	id, key, _ := strings.Cut(s, ":")
	return id != "" && key != "" && strings.Trim(id, digits) == "" && strings.Trim(key, keyCharacters) == ""
}

func isWebhookURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Scheme == "https" && u.Hostname() != "" && slices.Contains([]string{"", "443", "80", "88", "8443"}, u.Port())
}

func isWebhookSecret(s string) bool {
	return len(s) >= 16 && len(s) <= 256 && strings.Trim(s, keyCharacters) == ""
}
