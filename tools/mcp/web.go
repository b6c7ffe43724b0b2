package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/internal/httpclient"
)

var errStale = errors.New("it no longer knows the session")

// A statusError is a server's refusal of a POST.
type statusError struct {
	code    int
	message string // of the JSON-RPC error in the body, if there is one
}

func (e *statusError) Error() string {
	said := strings.TrimSuffix(fmt.Sprintf("it answered HTTP %d: %s", e.code, cmp.Or(e.message, http.StatusText(e.code))), ": ")
	if e.code == http.StatusUnauthorized {
		said += "; put a valid key in its headers, as signing in through a browser is not supported"
	}
	return said
}

func (s *session) dialWeb(server *Server) (sdk.Transport, error) {
	home, err := url.Parse(server.URL)
	if err != nil {
		return nil, httpclient.WithoutURL(err)
	}
	pooled, err := httpclient.New("")
	if err != nil {
		return nil, err
	}
	s.release = append(s.release, pooled.CloseIdleConnections)
	client := &http.Client{Transport: &courier{pooled.Transport, s, home, server.Headers}}
	if s.transport == SSE {
		return &sdk.SSEClientTransport{Endpoint: server.URL, HTTPClient: client, MaxEventSize: maxMessage}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client, MaxEventSize: maxMessage}, nil
}

// A courier carries a session's HTTP requests. It adds the configured headers,
// fills in receipts, and ends the session when the server is gone or has lost it.
type courier struct {
	next    http.RoundTripper
	session *session
	home    *url.URL
	headers map[string]string
}

func (c *courier) RoundTrip(req *http.Request) (*http.Response, error) {
	// A redirect, or the endpoint that an SSE server names, must not draw keys and arguments elsewhere.
	if origin(req.URL) != origin(c.home) {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, fmt.Errorf("it points to %s://%s, which is not the address in its settings", req.URL.Scheme, req.URL.Host)
	}
	ctx := req.Context()
	r, awaited := ctx.Value(receiptKey{}).(*receipt)
	if !awaited {
		r = new(receipt)
		if req.Method != http.MethodDelete { // streams outlast the attempt to connect, but not the session
			ctx = c.session.life
		}
	}
	req = req.Clone(ctx)
	for name, value := range c.headers {
		if req.Header.Get(name) == "" { // the protocol's own come first
			req.Header.Set(name, value)
		}
	}
	resp, taken, err := c.send(req)
	if taken {
		r.taken.Store(true)
	}
	return resp, err
}

// send also reports whether the server may have acted on the request.
func (c *courier) send(req *http.Request) (_ *http.Response, taken bool, _ error) {
	resp, err := c.next.RoundTrip(req)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" && req.Context().Err() == nil {
		c.session.end(err)
		return nil, false, err
	}
	switch {
	case err != nil:
		return nil, true, err
	case resp.StatusCode >= http.StatusBadRequest && req.Method == http.MethodPost:
		defer resp.Body.Close()
		err := c.refusal(req, resp)
		return nil, !errors.Is(err, errStale), err
	case !strings.Contains(resp.Header.Get("Content-Type"), "text/event-stream"): // the SDK bounds only events
		resp.Body = &boundedBody{resp.Body, maxMessage, c.session.end}
	}
	return resp, resp.StatusCode != http.StatusTemporaryRedirect && resp.StatusCode != http.StatusPermanentRedirect, nil
}

// refusal tells a stale session from other errors. The specification's sign is
// a 404, which the SDK misses if it has a JSON-RPC body. The reference server and
// those modelled on it send a 400 that blames the session and names no request.
func (c *courier) refusal(req *http.Request, resp *http.Response) error {
	var body struct {
		ID    any
		Error struct{ Message string }
	}
	_ = json.NewDecoder(io.LimitReader(resp.Body, 64<<10)).Decode(&body) // any other body says nothing
	inSession := req.Header.Get("Mcp-Session-Id") != "" || c.session.transport == SSE
	blamed := resp.StatusCode == http.StatusBadRequest && body.ID == nil && strings.Contains(strings.ToLower(body.Error.Message), "session")
	if inSession && (resp.StatusCode == http.StatusNotFound || blamed) {
		c.session.end(errStale)
		return errStale
	}
	return &statusError{resp.StatusCode, body.Error.Message}
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

// A boundedBody ends its session rather than yield more than so many bytes.
type boundedBody struct {
	io.ReadCloser
	left int
	end  context.CancelCauseFunc
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.left -= n; b.left < 0 {
		b.end(errTooLarge)
		return 0, errTooLarge
	}
	return n, err
}
