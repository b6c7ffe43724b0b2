package xiaoyi

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/clawgate/clawgate/channels/wire"
)

// A guard is a transport that keeps links from messages, and their redirects, out of private networks.
type guard struct {
	open *http.Transport
	// checked looks at each address as it dials, so a name cannot resolve differently in between.
	checked *http.Transport
	trusted string // the host and port of base_url, if that is set
}

func newGuard(client *http.Client, baseURL string) *guard {
	open := client.Transport.(*http.Transport)
	g := &guard{open: open, checked: open.Clone()}
	if base, err := url.Parse(baseURL); err == nil {
		g.trusted = base.Host
	}
	dialer := net.Dialer{Timeout: 30 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		target, _ := netip.ParseAddrPort(address) // the zero address is not public
		return mustBePublic(target.Addr())
	}}
	g.checked.Proxy, g.checked.DialContext = nil, dialer.DialContext
	return g
}

func (g *guard) RoundTrip(r *http.Request) (*http.Response, error) {
	switch {
	case r.URL.Host == "" || r.URL.Scheme != "http" && r.URL.Scheme != "https":
		return nil, wire.Refused("the link to the file is not a web address")
	case r.URL.Host == g.trusted:
		return g.open.RoundTrip(r)
	}
	proxy, err := g.open.Proxy(r)
	if err != nil {
		return nil, err
	} else if proxy == nil {
		return g.checked.RoundTrip(r)
	}
	// The proxy dials, so all that can be checked is what the name means here.
	addresses, err := net.DefaultResolver.LookupNetIP(r.Context(), "ip", r.URL.Hostname())
	if err == nil {
		err = mustBePublic(addresses...)
	}
	if err != nil {
		return nil, err
	}
	return g.open.RoundTrip(r)
}

func (g *guard) CloseIdleConnections() {
	g.open.CloseIdleConnections()
	g.checked.CloseIdleConnections()
}

func mustBePublic(addresses ...netip.Addr) error {
	if slices.ContainsFunc(addresses, isPrivate) {
		return wire.Refused("the link to the file leads to a private address")
	}
	return nil
}

func isPrivate(address netip.Addr) bool {
	address = address.Unmap()
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	if within("64:ff9b::/96") { // NAT64 leads to the IPv4 address at its end
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return !address.IsGlobalUnicast() || address.IsPrivate() || slices.ContainsFunc([]string{"0.0.0.0/8", "100.64.0.0/10", "64:ff9b:1::/48"}, within)
}
