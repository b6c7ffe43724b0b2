package feishu

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/httpclient"
)

const (
	feishuURL = "https://open.feishu.cn"
	larkURL   = "https://open.larksuite.com"
)

// Config is channels.feishu in the configuration file.
type Config struct {
	channels.Access
	AppID     string `json:"app_id"`
	AppSecret string `json:"app_secret"`
	// BaseURL is the open platform that the app belongs to. Empty means Feishu's.
	BaseURL string `json:"base_url,omitempty"`
	Proxy   string `json:"proxy,omitempty"`
	// RequireMention keeps the bot out of group talk that is not addressed to it. Nil means true.
	RequireMention *bool `json:"require_mention,omitempty"`
	// Stream previews a slow answer as it is written. Nil means true.
	Stream *bool `json:"stream,omitempty"`
	// EncryptKey chooses the webhook over the long connection, and authenticates its requests.
	EncryptKey string `json:"encrypt_key,omitempty"`
	// VerificationToken, if set, must be in each webhook request as well.
	VerificationToken string `json:"verification_token,omitempty"`
}

// Validate reports the first setting that cannot work. The message starts with
// its key and leaves out its value, which may be a secret in the wrong place.
func (c Config) Validate() error {
	c = c.tidied()
	base, err := url.Parse(c.BaseURL)
	notMember := func(id channels.ID) bool { return id != "*" && !isPerson(string(id)) && !isChat(string(id)) }
	switch {
	case !strings.HasPrefix(c.AppID, "cli_"):
		return errors.New("app_id is not an app id, which starts with cli_: copy it from Credentials & Basic Info in the developer console")
	case c.AppSecret == "":
		return errors.New("app_secret is empty: copy it from Credentials & Basic Info in the developer console, or remove the channel")
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || strings.ContainsAny(c.BaseURL, "?#"):
		return errors.New("base_url is not a URL: give " + larkURL + " for Lark, or leave it out for Feishu")
	case c.VerificationToken != "" && !c.hooked():
		return errors.New("encrypt_key is empty, and a webhook needs it: set it, or remove verification_token to use the long connection")
	}
	if err := c.Access.Validate(); err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(c.Admins, func(id channels.ID) bool { return !isPerson(string(id)) }):
		return errors.New("admins takes open ids, which start with ou_: `clawgate people` admits people without them")
	case slices.ContainsFunc(c.AllowFrom, notMember):
		return errors.New("allow_from takes open ids (ou_...) and chat ids (oc_...): `clawgate people` admits people without them")
	}
	_, err = httpclient.New(c.Proxy)
	return err
}

// Secrets returns the credentials.
func (c Config) Secrets() []string {
	c = c.tidied()
	return []string{c.AppSecret, c.EncryptKey, c.VerificationToken}
}

// tidied returns c with its default address, and without what comes along when values are pasted.
func (c Config) tidied() Config {
	for _, value := range []*string{&c.AppID, &c.AppSecret, &c.BaseURL, &c.EncryptKey, &c.VerificationToken} {
		*value = strings.TrimSpace(*value)
	}
	c.BaseURL = strings.TrimSuffix(strings.TrimRight(cmp.Or(c.BaseURL, feishuURL), "/"), "/open-apis")
	return c
}

func (c Config) hooked() bool { return c.EncryptKey != "" }

func on(setting *bool) bool { return setting == nil || *setting }

func isPerson(id string) bool { return strings.HasPrefix(id, "ou_") }
func isChat(id string) bool   { return strings.HasPrefix(id, "oc_") }
