// Package httpclient builds the HTTP clients with which the gateway reaches
// models, chat platforms and the web.
package httpclient

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// New returns a client that keeps enough connections open for a burst of turns.
// It has no overall timeout, as streams and long polls set their own. With an
// empty proxy it follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
func New(proxy string) (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	transport.WriteBufferSize = 16 << 10 // most prompts leave in one write
	// Without pings, a dead HTTP/2 connection would be chosen again for every retry.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	if proxy != "" {
		address, err := url.Parse(proxy)
		if err != nil || address.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, address.Scheme) {
			// The value is left out because it may hold a password.
			return nil, errors.New("proxy is not a URL such as http://127.0.0.1:7890 or socks5://127.0.0.1:1080")
		}
		transport.Proxy = http.ProxyURL(address)
	}
	return &http.Client{Transport: transport}, nil
}

// WithoutURL returns a transport error's cause, since URLs can hold tokens and signatures.
func WithoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
