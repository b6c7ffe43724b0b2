// Package pipe serves HTTP over in-memory connections. Unlike sockets, they keep
// to the clock of [testing/synctest], so a real client can be tested in fake time.
package pipe

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// A Server is an HTTP server without a socket.
type Server struct {
	web      *http.Server
	listener listener
	dials    atomic.Int32
}

// Serve serves handler until [Server.Close].
func Serve(handler http.Handler) *Server {
	closed := make(chan struct{})
	s := &Server{
		web:      &http.Server{Handler: handler},
		listener: listener{make(chan net.Conn), closed, sync.OnceFunc(func() { close(closed) })},
	}
	go func() { _ = s.web.Serve(s.listener) }() // its error says that it was closed
	return s
}

// Dial is a DialContext for an [http.Transport]. Every address leads to this server.
func (s *Server) Dial(context.Context, string, string) (net.Conn, error) {
	s.dials.Add(1)
	near, far := net.Pipe()
	select {
	case s.listener.conns <- far:
		return near, nil
	case <-s.listener.closed:
		return nil, net.ErrClosed
	}
}

// Dials counts the connections that were asked for.
func (s *Server) Dials() int { return int(s.dials.Load()) }

// Close ends the server and its connections.
func (s *Server) Close() { s.web.Close() }

type listener struct {
	conns  chan net.Conn
	closed <-chan struct{}
	close  func()
}

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l listener) Close() error { l.close(); return nil }
func (listener) Addr() net.Addr { return &net.TCPAddr{} }
