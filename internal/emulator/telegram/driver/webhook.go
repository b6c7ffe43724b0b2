package driver

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/clawgate/clawgate/internal/emulator/platform"
)

// publicURL is never dialled: the driver is the proxy behind it.
const publicURL = "https://bot.example/hooks/telegram"

type webhookDriver struct {
	*driver
	proxy      *http.Transport
	listener   atomic.Pointer[string]
	stop       func()
	delivering sync.WaitGroup

	mu   sync.Mutex
	conn net.Conn // the latest, and only, connection to the gateway
}

// NewWebhookDriver returns a driver for a gateway that takes a webhook. As
// Telegram cannot tell whether the gateway runs, it is Connected from the first registration on.
func NewWebhookDriver() platform.Driver {
	ctx, stop := context.WithCancel(context.Background())
	d := &webhookDriver{driver: start(), stop: stop}
	d.proxy = &http.Transport{DialContext: d.dial}
	d.delivering.Go(func() { d.server.Deliver(ctx, d) })
	return d
}

func (d *webhookDriver) Settings() map[string]any {
	settings := d.driver.Settings()
	settings["webhook_url"] = publicURL
	return settings
}

func (d *webhookDriver) WebhooksAt(url string) {
	d.listener.Store(new(strings.TrimPrefix(url, "http://")))
}

func (d *webhookDriver) Secrets() []string {
	if secret := d.server.Webhook().Secret; secret != "" {
		return append(d.driver.Secrets(), secret)
	}
	return d.driver.Secrets()
}

func (d *webhookDriver) Connected() bool { return d.server.Webhook().URL == publicURL }

// RoundTrip forwards a delivery as the operator's proxy does.
func (d *webhookDriver) RoundTrip(r *http.Request) (*http.Response, error) {
	listener := d.listener.Load()
	if listener == nil || r.URL.String() != publicURL {
		return nil, errors.New("no route")
	}
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host, r.URL.Path = "http", *listener, "/telegram"
	return d.proxy.RoundTrip(r)
}

func (d *webhookDriver) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.conn = conn
	return conn, err
}

func (d *webhookDriver) Disconnect() {
	d.driver.Disconnect()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.conn != nil {
		d.conn.Close()
	}
}

func (d *webhookDriver) Close() {
	d.stop()
	d.delivering.Wait()
	d.proxy.CloseIdleConnections()
	d.driver.Close()
}
