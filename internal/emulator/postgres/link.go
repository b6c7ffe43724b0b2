package postgres

import (
	"net"
	"net/url"
	"sync"
	"testing"
)

// A Link is one client's network to a database.
type Link struct {
	// URL names the database by way of the link.
	URL string

	mu      sync.Mutex
	changed sync.Cond
	cut     bool
	filter  func(data []byte, toServer bool) bool
	open    map[net.Conn]bool
}

// NewLink returns a link to the database at a URL.
func NewLink(t testing.TB, database string) *Link {
	t.Helper()
	address, err := url.Parse(database)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	target := address.Host
	address.Host = listener.Addr().String()
	l := &Link{URL: address.String(), open: map[net.Conn]bool{}}
	l.changed.L = &l.mu
	t.Cleanup(func() {
		listener.Close()
		l.Break()
		l.Heal()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target)
			if err != nil {
				client.Close()
				continue
			}
			l.change(func() { l.open[client], l.open[server] = true, true })
			go l.carry(client, server, true)
			go l.carry(server, client, false)
		}
	}()
	return l
}

// Cut is a partition: nothing arrives, not even that a connection has been closed.
func (l *Link) Cut() { l.change(func() { l.cut = true }) }

// Heal ends the partition. What was held up arrives late.
func (l *Link) Heal() { l.change(func() { l.cut = false }) }

// Break closes the connections that are open.
func (l *Link) Break() {
	l.change(func() {
		for conn := range l.open {
			conn.Close()
		}
	})
}

// Filter shows pass each piece of data before it is carried on. If it reports false, the piece is lost and its connection closed.
// It may call the link's methods.
func (l *Link) Filter(pass func(data []byte, toServer bool) bool) {
	l.change(func() { l.filter = pass })
}

func (l *Link) change(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
	l.changed.Broadcast()
}

func (l *Link) carry(from, to net.Conn, toServer bool) {
	defer l.change(func() { to.Close(); delete(l.open, to) })
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		l.mu.Lock()
		pass := l.filter
		l.mu.Unlock()
		lost := err != nil || pass != nil && !pass(buffer[:n], toServer)
		l.mu.Lock()
		for l.cut {
			l.changed.Wait()
		}
		l.mu.Unlock()
		if lost {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
