package httpclient

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// A Guard's refusals.
var (
	ErrPrivate = errors.New("it leads to a private address")
	ErrNotWeb  = errors.New("it is not a web address")
)

// attemptTime is how long one address may take to answer while a name has others.
const attemptTime = 4 * time.Second

// A Guard is a transport that keeps URLs which others chose, and their
// redirects, out of private networks. It looks a name up once, as it dials, and
// connects to the very address that it judged, through a proxy too. So a name
// cannot come to mean something else in between.
type Guard struct {
	// Lookup resolves a host name.
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// ProxyResolves leaves the names of https URLs to the proxy. Then only the
	// check of its certificate keeps a request from a private server.
	ProxyResolves bool

	allowed       Allowed
	open, checked *http.Transport
}

// NewGuard guards a client that [New] made, whose proxy and dialer it uses.
func NewGuard(client *http.Client, allowed Allowed) *Guard {
	open := client.Transport.(*http.Transport)
	g := &Guard{Lookup: net.DefaultResolver.LookupNetIP, allowed: allowed, open: open, checked: open.Clone()}
	g.checked.Proxy, g.checked.DialContext = nil, g.dial
	return g
}

// proxyKey carries a request's proxy to its dial, which net/http tells nothing else.
type proxyKey struct{}

// RoundTrip implements [http.RoundTripper].
func (g *Guard) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Hostname() == "" || r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		return nil, ErrNotWeb
	}
	proxy, err := g.open.Proxy(r)
	if err != nil {
		return nil, err
	}
	_, notLiteral := netip.ParseAddr(r.URL.Hostname())
	if g.allowed.names(r.URL) || g.ProxyResolves && proxy != nil && r.URL.Scheme == "https" && notLiteral != nil {
		return g.open.RoundTrip(r)
	}
	return g.checked.RoundTrip(r.WithContext(context.WithValue(r.Context(), proxyKey{}, proxy)))
}

// CloseIdleConnections closes those of the guard and of its client.
func (g *Guard) CloseIdleConnections() {
	g.open.CloseIdleConnections()
	g.checked.CloseIdleConnections()
}

func (g *Guard) dial(ctx context.Context, _, target string) (conn net.Conn, _ error) {
	host, port, err := net.SplitHostPort(target)
	if err != nil {
		return nil, err
	}
	addresses, err := g.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	// A stand-in may lead anywhere, so it is good only where the server has to show a certificate for the name.
	refused := func(a netip.Addr) bool {
		return !g.allowed.admits(a) && (port != "443" || !netip.MustParsePrefix(standIns).Contains(a.Unmap()))
	}
	if len(addresses) == 0 || slices.ContainsFunc(addresses, refused) {
		return nil, ErrPrivate
	}
	for i, address := range addresses {
		patience := attemptTime
		if i == len(addresses)-1 {
			patience = 30 * time.Second
		}
		if conn, err = g.connect(ctx, net.JoinHostPort(address.Unmap().String(), port), patience); err == nil {
			break
		}
	}
	return conn, err
}

// resolve puts IPv4 first, which more networks and proxies can reach.
func (g *Guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	addresses, err := g.Lookup(ctx, "ip", host)
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	return addresses, err
}

func (g *Guard) connect(ctx context.Context, address string, patience time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if proxy, _ := ctx.Value(proxyKey{}).(*url.URL); proxy != nil {
		return tunnel(ctx, g.open, proxy, address)
	}
	return g.open.DialContext(ctx, "tcp", address)
}
