package wire

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gorilla/websocket"

	"github.com/clawgate/clawgate/channels"
)

// stableAfter is how long an attempt must last for its failure to count as a first one.
const stableAfter = 2 * time.Minute

// Persist repeats attempt until it succeeds, and is false if ctx ended first. It
// reports each failure, and waits from half a second up to 15, or as [After] asks.
// An attempt that holds a connection for as long as it can never succeeds, and so is repeated for good.
func Persist(ctx context.Context, report func(error), attempt func() error) bool {
	pauses := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, MaxInterval: 15 * time.Second, Multiplier: 2, RandomizationFactor: 0.25}
	for {
		began := time.Now()
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return ctx.Err() == nil
		}
		report(err)
		if time.Since(began) > stableAfter {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if asked, ok := errors.AsType[*channels.SendError](err); ok {
			pause = max(pause, asked.RetryAfter)
		}
		if !Sleep(ctx, pause) {
			return false
		}
	}
}

// After marks a failure after which [Persist] must wait at least that long.
func After(wait time.Duration, err error) error {
	return &channels.SendError{Failure: channels.Throttled, RetryAfter: wait, Err: err}
}

// Sleep waits, and is false if ctx has ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Dialer returns a WebSocket dialer that goes the same way as a client from httpclient.New, proxy included.
func Dialer(client *http.Client) *websocket.Dialer {
	transport := client.Transport.(*http.Transport)
	return &websocket.Dialer{
		NetDialContext:   transport.DialContext,
		HandshakeTimeout: 20 * time.Second,
		Proxy: func(request *http.Request) (*url.URL, error) {
			proxy, err := transport.Proxy(request)
			if proxy != nil && proxy.Scheme == "socks5h" { // the same thing, under the one name that this library knows
				proxy = new(*proxy)
				proxy.Scheme = "socks5"
			}
			return proxy, err
		},
	}
}
