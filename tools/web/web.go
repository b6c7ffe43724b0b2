// Package web has the web_search and web_fetch tools. A fetch reaches no private
// address unless the operator allows it. A successful result holds only what
// came from the web, never the model's own words, and its links are in the form
// that [Normalize] gives.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
)

const (
	// requestTime is what a search or a download may take, with its waits and redirects.
	requestTime = 30 * time.Second
	// userAgent is a browser's, since DuckDuckGo, SearXNG and many sites turn others away.
	userAgent = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
)

// Config is the operator's settings for the web tools. Its zero value searches with DuckDuckGo.
type Config struct {
	// Search names the back end: duckduckgo, searxng, brave or tavily.
	Search string `json:"search,omitempty"`
	// BaseURL is the back end's address, which may be private. Only SearXNG needs one.
	BaseURL string `json:"base_url,omitempty"`
	APIKey  string `json:"api_key,omitempty"`
	Proxy   string `json:"proxy,omitempty"`
	// ProxyResolves is [httpclient.Guard.ProxyResolves], for networks whose own DNS is of no use.
	ProxyResolves bool `json:"proxy_resolves,omitempty"`
	// AllowPrivate lists the private hosts and ranges that web_fetch may reach.
	AllowPrivate []string `json:"allow_private,omitempty"`
}

// Validate returns an error that begins with the key at fault.
func (c Config) Validate() error {
	_, err := Tools(c)
	return err
}

// Tools returns web_search and web_fetch, without using the network. The program must play [Role].
func Tools(c Config) ([]*tools.Tool, error) {
	client, err := httpclient.New(c.Proxy)
	if err != nil {
		return nil, err
	}
	s, err := c.searcher(client)
	if err != nil {
		return nil, err
	}
	f, err := c.fetcher(client)
	if err != nil {
		return nil, err
	}
	return []*tools.Tool{s.tool(), f.tool()}, nil
}

func (c Config) searcher(client *http.Client) (*searcher, error) {
	name, key := cmp.Or(strings.ToLower(strings.TrimSpace(c.Search)), "duckduckgo"), strings.TrimSpace(c.APIKey)
	b, known := backendNamed(name)
	base, err := url.Parse(cmp.Or(strings.TrimSpace(c.BaseURL), b.baseURL))
	switch {
	case !known:
		return nil, errors.New("search is not one of duckduckgo, searxng, brave and tavily")
	case err != nil || !isWeb(base):
		return nil, errors.New("base_url is not a web address: write the search service's in full, such as http://127.0.0.1:8888")
	case b.keyed && key == "":
		return nil, fmt.Errorf("api_key is empty: %s needs one", b.name)
	case !b.keyed && key != "":
		return nil, fmt.Errorf("api_key is set, but %s takes none: remove it, or set search to brave or tavily", b.name)
	case strings.ContainsFunc(key, unicode.IsControl):
		return nil, errors.New("api_key has a line break or control character in it: paste it again")
	}
	return newSearcher(b, base, key, client.Transport), nil
}

func (c Config) fetcher(client *http.Client) (*fetcher, error) {
	allowed, err := httpclient.ParseAllowed(c.AllowPrivate)
	if err != nil {
		return nil, fmt.Errorf("allow_private: %w", err)
	}
	guard := httpclient.NewGuard(client, allowed)
	guard.ProxyResolves = c.ProxyResolves
	return newFetcher(guard), nil
}

// cause words a transport's error, without its URL or the address of the name server.
func cause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("the name %s was not resolved (%s)", lookup.Name, lookup.Err)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "it took too long to answer"
	}
	return text.Excerpt(httpclient.WithoutURL(err).Error(), 300)
}

func status(response *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
}
