package xiaoyi

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/httpclient"
)

// A guard is a transport that keeps links from messages out of private networks, other than the host of base_url.
type guard struct{ *httpclient.Guard }

func newGuard(client *http.Client, baseURL string) *guard {
	var allowed httpclient.Allowed
	if base, err := url.Parse(baseURL); err == nil {
		allowed.Hosts = []string{base.Host}
	}
	return &guard{httpclient.NewGuard(client, allowed)}
}

func (g *guard) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := g.Guard.RoundTrip(r)
	if errors.Is(err, httpclient.ErrPrivate) || errors.Is(err, httpclient.ErrNotWeb) {
		return nil, wire.Refused("the link to the file was not followed: %w", err)
	}
	return response, err
}
