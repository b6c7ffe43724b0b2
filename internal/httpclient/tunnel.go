package httpclient

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"
)

// tunnel connects to an address through a proxy. net/http would send the proxy
// the URL's host name, for it to look up again.
func tunnel(ctx context.Context, transport *http.Transport, via *url.URL, address string) (net.Conn, error) {
	if strings.HasPrefix(via.Scheme, "socks5") {
		socks, err := proxy.FromURL(via, dialer(transport.DialContext))
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	}
	conn, err := transport.DialContext(ctx, "tcp", hostPort(via))
	if err != nil {
		return nil, fmt.Errorf("reach the proxy: %w", err)
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := askToConnect(conn, via.User, address); err != nil {
		conn.Close()
		return nil, fmt.Errorf("connect through the proxy: %w", err)
	}
	return conn, nil
}

func askToConnect(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer swallows nothing, since a web server waits for its client to speak.
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered HTTP %d", response.StatusCode)
	}
	return err
}

// A dialer is a transport's, in the shape that the SOCKS client takes.
type dialer func(ctx context.Context, network, address string) (net.Conn, error)

func (d dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d(context.Background(), network, address)
}
