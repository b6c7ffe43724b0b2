package wire

import (
	"encoding/json"
	"net/http"

	"github.com/clawgate/clawgate/internal/httpclient"
)

// NewClient returns a client for a platform's API, which follows no redirect.
func NewClient(proxy string) (*http.Client, error) {
	client, err := httpclient.New(proxy)
	if err == nil {
		client.CheckRedirect = Stay
	}
	return client, err
}

// Stay refuses a redirect. That would hand the credentials to the next host, or turn a POST into a GET that seems to succeed.
func Stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// JSON encodes a value that is made of strings, numbers and booleans, which cannot fail.
func JSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
