package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/gorilla/websocket"

	"github.com/clawgate/clawgate/internal/httpclient"
)

const handshakeTimeout = 20 * time.Second

// A Socket says where to open a WebSocket.
type Socket struct {
	URL    string
	Header http.Header
	// ServerName is what the certificate must name, if not the URL's host.
	ServerName string
}

// An Upgrade is the server's answer to a handshake. It is zero if there was none.
type Upgrade struct {
	Status int
	Header http.Header
}

// Dial opens a WebSocket by the same way as a client from httpclient.New, proxy
// included. The connection, or its handshake, ends with ctx, which the caller
// must end even after an error.
func Dial(ctx context.Context, client *http.Client, to Socket) (_ *websocket.Conn, answer Upgrade, err error) {
	transport := client.Transport.(*http.Transport).Clone() // a first request may be setting up the original
	var proxy *url.URL                                      // known before the dial
	dialer := websocket.Dialer{
		HandshakeTimeout: handshakeTimeout,
		TLSClientConfig:  trusting(transport, to.ServerName),
		Proxy: func(request *http.Request) (_ *url.URL, err error) {
			if proxy, err = transport.Proxy(request); proxy == nil {
				return nil, err
			}
			return knownAs(*proxy), nil
		},
		NetDialContext: func(dialing context.Context, network, address string) (net.Conn, error) {
			conn, err := transport.DialContext(dialing, network, address)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { conn.Close() }) // by itself, the library would sit out a stalled handshake
			if proxy != nil && proxy.Scheme == "https" {
				return tls.Client(conn, trusting(transport, proxy.Hostname())), nil
			}
			return conn, nil
		},
	}
	defer func() {
		if proxy != nil && recover() != nil { // the library panics if a proxy's status line has no reason
			err = errors.New("the proxy refused the connection")
		}
	}()
	conn, response, err := dialer.DialContext(ctx, to.URL, to.Header)
	if response != nil {
		response.Body.Close()
		answer = Upgrade{response.StatusCode, response.Header}
	}
	return conn, answer, httpclient.WithoutURL(err)
}

// knownAs returns a proxy under one of the two schemes that the library knows. [Dial] adds an https proxy's TLS.
func knownAs(proxy url.URL) *url.URL {
	switch proxy.Scheme {
	case "socks5h":
		proxy.Scheme = "socks5"
	case "https":
		proxy.Scheme, proxy.Host = "http", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "443"))
	}
	return &proxy
}

// trusting takes a transport's roots, but not its offer of HTTP/2.
func trusting(transport *http.Transport, serverName string) *tls.Config {
	return &tls.Config{ServerName: serverName, RootCAs: cmp.Or(transport.TLSClientConfig, new(tls.Config)).RootCAs}
}
