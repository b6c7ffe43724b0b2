package httpclient

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

const public = "203.0.113.7"

// A network stands in for the real one. Whatever address a guard dials, it
// reaches a server on loopback, so a broken guard could touch nothing else.
type network struct {
	*Guard
	site, secure *httptest.Server

	mu      sync.Mutex
	reached []string // the addresses that were dialled, or asked of the proxy
	lookups int
}

func newNetwork(t *testing.T, proxyScheme string, allow ...string) *network {
	pages := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
		fmt.Fprint(w, "page of ", r.Host)
	})
	n := &network{site: httptest.NewServer(pages), secure: httptest.NewTLSServer(pages)}
	t.Cleanup(n.site.Close)
	t.Cleanup(n.secure.Close)
	client, _ := New("")
	transport := client.Transport.(*http.Transport)
	transport.TLSClientConfig = n.secure.Client().Transport.(*http.Transport).TLSClientConfig
	transport.Proxy = http.ProxyURL(nil)
	transport.DialContext = func(_ context.Context, _, address string) (net.Conn, error) { return n.reach(address) }
	if proxyScheme != "" {
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: proxyScheme, Host: "proxy.test:1", User: url.UserPassword("ada", "pw")})
		transport.DialContext = func(_ context.Context, _, address string) (net.Conn, error) {
			if address != "proxy.test:1" {
				t.Errorf("%s was dialled past the proxy", address)
			}
			near, far := net.Pipe()
			go n.serveProxy(far, proxyScheme)
			return near, nil
		}
	}
	allowed, err := ParseAllowed(allow)
	if err != nil {
		t.Fatal(err)
	}
	n.Guard = NewGuard(client, allowed)
	n.Lookup = n.lookup
	t.Cleanup(n.CloseIdleConnections)
	return n
}

func (n *network) lookup(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lookups++
	answer, ok := map[string]string{
		"example.com": public, "wiki.lan": "10.1.2.3", "mixed.test": public + " 192.168.0.1", "2130706433": "127.0.0.1",
		"second.test": "2001:db8::1 203.0.113.99 " + public, "rebind.test": map[bool]string{true: public, false: "127.0.0.1"}[n.lookups == 1],
	}[host]
	if !ok {
		return nil, &net.DNSError{Name: host, Err: "no such host"}
	}
	for address := range strings.FieldsSeq(answer) {
		addresses = append(addresses, netip.MustParseAddr(address))
	}
	return addresses, nil
}

func (n *network) reach(address string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.reached = append(n.reached, address)
	switch {
	case strings.HasPrefix(address, "203.0.113.99"):
		return nil, errors.New("no route")
	case strings.HasSuffix(address, ":443"):
		return net.Dial("tcp", n.secure.Listener.Addr().String())
	}
	return net.Dial("tcp", n.site.Listener.Addr().String())
}

// serveProxy speaks CONNECT (RFC 9110) or SOCKS 5 with a password (RFC 1928 and 1929).
func (n *network) serveProxy(conn net.Conn, scheme string) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	take := func(count byte) []byte {
		b := make([]byte, count)
		_, _ = io.ReadFull(in, b)
		return b
	}
	var address, success string
	if scheme == "http" {
		r, err := http.ReadRequest(in)
		if err != nil || r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic YWRhOnB3" {
			return
		}
		address, success = r.RequestURI, "HTTP/1.1 200 OK\r\n\r\n"
	} else {
		take(take(2)[1])
		fmt.Fprint(conn, "\x05\x02")
		if string(take(take(2)[1])) != "ada" || string(take(take(1)[0])) != "pw" {
			return
		}
		fmt.Fprint(conn, "\x01\x00")
		if kind := take(4)[3]; kind == 1 {
			address = net.IP(take(4)).String()
		} else {
			address = string(take(take(1)[0]))
		}
		port := take(2)
		address, success = fmt.Sprint(address, ":", int(port[0])<<8|int(port[1])), "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"
	}
	if far, err := n.reach(address); err == nil {
		fmt.Fprint(conn, success)
		go func() { _, _ = io.Copy(far, in); far.Close() }()
		_, _ = io.Copy(conn, far)
	}
}

// get returns the page, and all that was reached for it.
func (n *network) get(address string) (page string, reached []string, _ error) {
	n.CloseIdleConnections()
	response, err := (&http.Client{Transport: n}).Get(address)
	if err == nil {
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		page = string(body)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	reached, n.reached = n.reached, nil
	return page, reached, err
}

func (n *network) reaches(t *testing.T, address string, want ...string) {
	t.Helper()
	u, _ := url.Parse(address)
	if page, reached, err := n.get(address); err != nil || page != "page of "+u.Host || !slices.Equal(reached, want) {
		t.Errorf("%s gave %q, %v by way of %q", address, page, err, reached)
	}
}

func (n *network) refuses(t *testing.T, address string) {
	t.Helper()
	if _, reached, err := n.get(address); !errors.Is(err, ErrPrivate) || slices.ContainsFunc(reached, func(a string) bool { return a != public+":80" }) {
		t.Errorf("%s gave %v by way of %q", address, err, reached)
	}
}

func eachRoute(t *testing.T, test func(t *testing.T, proxyScheme string)) {
	for name, scheme := range map[string]string{"direct": "", "CONNECT": "http", "SOCKS": "socks5h"} {
		t.Run(name, func(t *testing.T) { test(t, scheme) })
	}
}

func TestGuardRefusesPrivateTargets(t *testing.T) {
	eachRoute(t, func(t *testing.T, proxyScheme string) {
		n := newNetwork(t, proxyScheme)
		for _, host := range []string{"127.0.0.1", "[::1]:8080", "[::ffff:127.0.0.1]", "[fe80::1%25lo]", "0.0.0.0", "wiki.lan", "mixed.test", "2130706433"} {
			n.refuses(t, "http://"+host)
			n.refuses(t, "https://"+host)
			n.refuses(t, "http://example.com/?to="+url.QueryEscape("http://"+host))
		}
		if _, _, err := n.get("http://example.com/?to=ftp://example.com/"); !errors.Is(err, ErrNotWeb) {
			t.Errorf("a redirect to ftp gave %v", err)
		}
	})
}

func TestGuardConnectsToTheAddressThatItJudged(t *testing.T) {
	eachRoute(t, func(t *testing.T, proxyScheme string) {
		n := newNetwork(t, proxyScheme)
		n.reaches(t, "http://rebind.test/", public+":80")
		n.refuses(t, "http://rebind.test/")
		n.reaches(t, "https://example.com/", public+":443")
		n.reaches(t, "http://second.test:81/", "203.0.113.99:81", public+":81")
	})
}

func TestGuardLetsThroughWhatIsAllowed(t *testing.T) {
	n := newNetwork(t, "", " LOCALHOST:8080", "nas.lan", "10.1.0.0/16", "::1")
	n.reaches(t, "http://localhost:8080/", "localhost:8080")
	n.reaches(t, "http://nas.lan:5000/", "nas.lan:5000")
	n.reaches(t, "http://wiki.lan/", "10.1.2.3:80")
	n.reaches(t, "http://[::1]/", "[::1]:80")
	n.refuses(t, "http://10.2.0.1/")
	n.refuses(t, "http://127.0.0.1:8080/")
	if _, reached, err := n.get("http://localhost:8081/"); err == nil || reached != nil {
		t.Errorf("another port gave %v by way of %q", err, reached)
	}
	for _, entry := range []string{"", "*", "*.lan", "http://nas.lan", "nas.lan/wiki", "10.0.0.0/33", "a:b", "a, b", "me@nas.lan"} {
		if _, err := ParseAllowed([]string{"nas.lan", entry}); err == nil || !strings.HasPrefix(err.Error(), "entry 2 ") {
			t.Errorf("%q gave %v", entry, err)
		}
	}
}

func TestProxyResolvesOnlyNamesThatMustShowACertificate(t *testing.T) {
	n := newNetwork(t, "http")
	n.ProxyResolves = true
	n.reaches(t, "https://example.com/", "example.com:443")
	n.refuses(t, "http://wiki.lan/")
	n.refuses(t, "https://10.1.2.3/")
	if page, _, err := n.get("https://wiki.lan/"); err == nil {
		t.Errorf("a server without the name's certificate gave %q", page)
	}
	n = newNetwork(t, "")
	n.ProxyResolves = true
	n.refuses(t, "https://wiki.lan/")
}

func TestWhichAddressesArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.1.1.1 100.63.255.255 100.128.0.0 172.32.0.1 2001:db8::1 2606:4700::1",
		false: "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.8.8.8 169.254.1.1 172.31.255.255 192.0.0.8 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 " +
			":: ::1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b:1::1 100::1 2001::1 fc00::1 fd12::1 fe80::1%eth0 fec0::1 ff02::1 ff0e::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("public should be %t for %s", want, address)
			}
		}
	}
}

func TestTranslatedAddressIsJudgedAsItself(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		b := [4]byte(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "address"))
		plain := netip.AddrFrom4(b)
		for _, form := range []string{"::ffff:" + plain.String(), "64:ff9b::" + plain.String(), fmt.Sprintf("2002:%x:%x::1%%eth0", b[:2], b[2:])} {
			if isPublic(netip.MustParseAddr(form)) != isPublic(plain) {
				t.Errorf("%s and %s differ", form, plain)
			}
		}
	})
}

func TestATunnelsStandInIsReachedOnlyWithACertificate(t *testing.T) {
	behindTunnel := func(allow ...string) *network {
		n := newNetwork(t, "", allow...)
		n.Lookup = func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("198.18.0.9")}, nil
		}
		return n
	}
	fetches := func(n *network, address string) bool {
		_, _, err := n.get(address)
		return err == nil
	}
	behindTunnel().refuses(t, "http://wiki.lan/")
	if n := behindTunnel(); !fetches(n, "https://example.com/") || fetches(n, "https://wiki.lan/") {
		t.Error("only the server with a certificate for its name is to be fetched")
	}
	if !fetches(behindTunnel(standIns), "http://example.com/") {
		t.Error("the range is refused although it is allowed")
	}
}
