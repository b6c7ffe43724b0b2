package skills

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/clawgate/clawgate/internal/httpclient"
)

const (
	defaultGitHub = "https://github.com"
	searchTimeout = 15 * time.Second
	maxListing    = 2 << 20 // bytes of a registry's answer
)

// Config says where skills come from.
type Config struct {
	// GitHubURL serves repositories' archives as github.com does.
	GitHubURL string `json:"github_url,omitempty"`
	// Registries are searched for skills, through the API of skills.sh.
	Registries []string `json:"registries,omitempty"`
	Proxy      string   `json:"proxy,omitempty"`
}

// Validate returns an error that begins with the key at fault.
func (c Config) Validate() error {
	isWeb := func(address string) bool {
		u, err := url.Parse(address)
		return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
	}
	if !isWeb(c.gitHub()) {
		return errors.New("github_url is not a URL such as " + defaultGitHub)
	}
	for _, registry := range c.Registries {
		if !isWeb(registry) {
			return errors.New("registries must be URLs such as https://skills.sh")
		}
	}
	if c.Proxy == "" {
		return nil
	}
	_, err := httpclient.New(c.Proxy)
	return err
}

func (c Config) gitHub() string { return cmp.Or(c.GitHubURL, defaultGitHub) }

var errNotFound = errors.New("the server answered 404 Not Found")

// get hands the body of a successful response to use.
func (c Config) get(ctx context.Context, address *url.URL, use func(io.Reader) error) error {
	client, err := httpclient.New(c.Proxy)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return httpclient.WithoutURL(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return httpclient.WithoutURL(err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return use(response.Body)
	case http.StatusNotFound:
		return errNotFound
	}
	return fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

// A listing is a skill in a registry. Its Source is a repository on GitHub.
type listing struct {
	Name, Source string
	Installs     int
}

// search asks a registry as the client at https://github.com/vercel-labs/skills does.
func (c Config) search(ctx context.Context, registry *url.URL, query string) ([]listing, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	address := registry.JoinPath("api", "search")
	address.RawQuery = url.Values{"q": {query}, "limit": {strconv.Itoa(maxResults)}}.Encode()
	var found struct{ Skills []listing }
	err := c.get(ctx, address, func(body io.Reader) error { return json.NewDecoder(io.LimitReader(body, maxListing)).Decode(&found) })
	return found.Skills, err
}
