package xiaoyi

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
	serviceHost = "hag.cloud.huawei.com"
	// backupIP is a second way in that has no name of its own.
	backupIP = "116.63.174.231"
	linkPath = "/openclaw/v1/ws/link"
	pushPath = "/open-ability-agent/v1/agent-webhook"
)

// Config is channels.xiaoyi in the configuration file.
type Config struct {
	channels.Access
	AK      string `json:"ak"`
	SK      string `json:"sk"`
	AgentID string `json:"agent_id"`
	// APIID names the agent's webhook trigger. Without it nothing can be pushed.
	APIID string `json:"api_id,omitempty"`
	// BaseURL stands in for Huawei's addresses, those of the sockets and of pushes.
	BaseURL string `json:"base_url,omitempty"`
	// URLs are the sockets to hold, whatever BaseURL says.
	URLs  []string `json:"urls,omitempty"`
	Proxy string   `json:"proxy,omitempty"`
}

// Validate reports the first setting that cannot work. The message starts with
// its key and leaves out its value, which may be a secret in the wrong place.
func (c Config) Validate() error {
	c = c.trimmed()
	switch {
	case !isWord(c.AK):
		return errors.New("ak is missing or malformed: copy the access key of a credential from the Xiaoyi Open Platform")
	case !isWord(c.SK):
		return errors.New("sk is missing or malformed: copy the secret key of the credential from the Xiaoyi Open Platform")
	case !isWord(c.AgentID):
		return errors.New("agent_id is missing or malformed: copy the agent's id from the Xiaoyi Open Platform")
	case !isURL(c.baseURL(), "http", "https") || strings.ContainsAny(c.BaseURL, "?#"):
		return errors.New("base_url is not a URL such as https://" + serviceHost + ": correct it or leave it out")
	case slices.ContainsFunc(c.URLs, func(address string) bool { return !isURL(address, "ws", "wss") }):
		return errors.New("urls holds something that is not a URL such as wss://" + serviceHost + linkPath + ": correct it or leave the list out")
	}
	if _, err := httpclient.New(c.Proxy); err != nil {
		return err
	}
	return c.Access.Validate()
}

// Secrets returns the values that no log, error or prompt may hold.
func (c Config) Secrets() []string {
	c = c.trimmed()
	return []string{c.AK, c.SK}
}

// trimmed drops the white space that comes along with a pasted value.
func (c Config) trimmed() Config {
	c.URLs = slices.Clone(c.URLs)
	for i, address := range c.URLs {
		c.URLs[i] = strings.TrimSpace(address)
	}
	for _, value := range []*string{&c.AK, &c.SK, &c.AgentID, &c.APIID, &c.BaseURL} {
		*value = strings.TrimSpace(*value)
	}
	return c
}

func (c Config) baseURL() string {
	return strings.TrimRight(cmp.Or(c.BaseURL, "https://"+serviceHost), "/")
}

func (c Config) linkURLs() []string {
	if len(c.URLs) > 0 {
		return c.URLs
	}
	first := "ws" + c.baseURL()[len("http"):] + linkPath
	if c.BaseURL != "" {
		return []string{first}
	}
	return []string{first, "wss://" + backupIP + linkPath}
}

// isWord reports whether s is printable ASCII without spaces, and so fit for a header.
func isWord(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}

func isURL(s string, schemes ...string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Host != "" && u.User == nil && slices.Contains(schemes, u.Scheme)
}
