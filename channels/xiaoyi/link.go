package xiaoyi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/clawgate/clawgate/channels/wire"
)

const (
	heartbeatEvery = 20 * time.Second
	// settleTime is how long a socket must last to show that the keys are good, as
	// Xiaoyi may refuse them by closing it after the upgrade.
	settleTime = 10 * time.Second
	// These are the waits of the clients that are known to work.
	firstRedial, longestRedial = 2 * time.Second, time.Minute
	// operatorPause spaces attempts that only the operator can make succeed.
	operatorPause = time.Minute
)

// A link is one of the addresses to which a socket is held.
type link struct {
	index  int
	url    *url.URL
	socket atomic.Pointer[socket] // nil while it is down
}

func newLink(index int, address string) *link {
	parsed, _ := url.Parse(address) // Validate has parsed it
	return &link{index: index, url: parsed}
}

// socketFor returns the socket of a link or, while that is down, any other. It is nil if all are down.
func (c *Channel) socketFor(index int) *socket {
	for i := range c.links {
		if s := c.links[(index+i)%len(c.links)].socket.Load(); s != nil {
			return s
		}
	}
	return nil
}

// dial connects until ctx ends, and also returns the credentials that it sent.
func (c *Channel) dial(ctx context.Context, l *link) (*websocket.Conn, http.Header, error) {
	header := c.credentials()
	header.Set("X-Agent-Id", c.config.AgentID)
	to := wire.Socket{URL: l.url.String(), Header: header}
	if l.url.Hostname() == backupIP {
		to.ServerName = serviceHost
	}
	conn, answer, err := wire.Dial(ctx, c.client, to)
	if err != nil && answer.Status != 0 {
		err = fmt.Errorf("%w (HTTP %d)", err, answer.Status)
	}
	switch status := answer.Status; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return nil, nil, wire.After(operatorPause, fmt.Errorf("the credentials were refused (HTTP %d); check ak, sk and agent_id, and this machine's clock", status))
	case err != nil:
		return nil, nil, fmt.Errorf("cannot connect to Xiaoyi at %s; if this lasts, check the network, proxy, base_url and urls: %w", l.url.Host, c.scrub(err, header))
	}
	return conn, header, nil
}

func (l *link) closedAtOnce(why error) error {
	return fmt.Errorf("the socket to %s closed at once; check ak, sk and agent_id, that no other program uses the agent, "+
		"and that traffic does not leave through a VPN: %w", l.url.Host, why)
}

// hold keeps one connection for as long as it works, and says why it ended.
func (c *Channel) hold(ctx context.Context, l *link, requests chan<- *request, report func(error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, header, err := c.dial(ctx, l)
	if err != nil {
		return err
	}

	s, began := newSocket(conn), time.Now()
	var reading sync.WaitGroup
	reading.Go(func() {
		s.read(func(frame []byte) {
			if r := c.decode(frame); r != nil {
				r.link = l.index
				requests <- r
			}
		})
	})
	for err = s.deliver(ctx, c.signal("clawd_bot_init")); err == nil; err = s.deliver(ctx, c.signal("heartbeat")) {
		if l.socket.Swap(s) == nil {
			report(nil)
		}
		select {
		case <-time.After(heartbeatEvery):
		case <-s.dead: // as it is once ctx ends
		}
	}
	l.socket.Store(nil)
	cancel()
	reading.Wait()
	if time.Since(began) < settleTime {
		return l.closedAtOnce(c.scrub(err, header))
	}
	return fmt.Errorf("lost the socket to %s; what is sent until it is back may be lost: %w", l.url.Host, c.scrub(err, header))
}
