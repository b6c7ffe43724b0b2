package web

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

type args = tooltest.Args

func TestMain(m *testing.M) {
	self.Play(Role)
	tooltest.Main(m)
}

// newSite returns a bench with web_fetch. Every connection that it makes, to
// whatever address, goes to the handler on loopback. Only site.test is public.
func newSite(t testing.TB, c Config, handler http.HandlerFunc) *tooltest.Bench {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := httpclient.New("")
	tooltest.Check(t, err)
	transport := client.Transport.(*http.Transport)
	transport.Proxy = http.ProxyURL(nil)
	transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	f, err := c.fetcher(client)
	tooltest.Check(t, err)
	f.guard.Lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if address, ok := map[string]string{"site.test": "203.0.113.7", "wiki.lan": "10.0.0.7"}[host]; ok {
			return []netip.Addr{netip.MustParseAddr(address)}, nil
		}
		return nil, &net.DNSError{Name: host, Err: "no such host", Server: "10.0.0.53:53"}
	}
	return tooltest.New(t, f.tool())
}

// serving returns a bench whose site has one body at every path.
func serving(t testing.TB, contentType, body string) *tooltest.Bench {
	return newSite(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		_, _ = w.Write([]byte(body))
	})
}

var home = args{"url": "http://site.test/docs/page"}
