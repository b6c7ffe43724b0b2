package maixcam

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

// spareSeats is how many connections may wait to be admitted, beyond one for each device.
const spareSeats = 64

var errCrowded = errors.New("too many connections were waiting to say hello")

// A server is one run of a [Channel].
type server struct {
	*Channel
	sink     channels.Sink
	watches  map[string]*watch // by device id
	lobby    lobby
	running  sync.WaitGroup
	cannot   atomic.Bool   // store events, as was last reported
	warnings *rate.Limiter // bounds what peers that are turned away cost in log lines
}

// Run serves devices until ctx ends.
func (c *Channel) Run(ctx context.Context, sink channels.Sink) error {
	s := &server{
		Channel: c, sink: sink, watches: map[string]*watch{},
		lobby: lobby{seats: len(c.devices) + spareSeats}, warnings: newLogLimiter(),
	}
	var notes map[string]string
	if !wire.Persist(ctx, sink.Report, func() (err error) {
		if notes, err = c.notebook.Notes(notePrefix); err != nil {
			return fmt.Errorf("cannot read what the cameras had in view: %w", err)
		}
		return nil
	}) {
		return nil
	}
	for id, device := range c.devices {
		s.watches[id] = newWatch(ctx, s, device, notes[notePrefix+id])
	}
	s.running.Go(func() { c.snapshots.tidy(ctx, c.log) })
	wire.Persist(ctx, sink.Report, func() error { return s.accept(ctx) })
	s.running.Wait()
	for _, w := range s.watches {
		w.stop()
	}
	return nil
}

// accept takes connections for as long as it can. Those that it took outlast its failure.
func (s *server) accept(ctx context.Context) error {
	listener, err := s.listen("tcp", s.config.listen())
	if err != nil {
		return fmt.Errorf("cannot listen for cameras: %w: stop the program that has the port, or change channels.maixcam.listen", err)
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	s.sink.Report(nil)
	for {
		socket, err := listener.Accept()
		if err != nil {
			return fmt.Errorf("cannot accept a camera's connection: %w", err)
		}
		conn := newConnection(ctx, socket)
		s.lobby.enter(conn)
		s.running.Go(func() { s.serve(ctx, conn) })
	}
}

// reportStorage takes the outcome of each attempt to store an event.
func (s *server) reportStorage(err error) {
	if couldNot := s.cannot.Swap(err != nil); err != nil {
		s.sink.Report(fmt.Errorf("cannot store what a camera saw: %w", err))
	} else if couldNot {
		s.sink.Report(nil)
	}
}

func newLogLimiter() *rate.Limiter { return rate.NewLimiter(rate.Every(time.Minute), 10) }

// A lobby bounds the connections that are not yet a device's. It makes room by
// ending the oldest, so that silent peers cannot keep a camera out.
type lobby struct {
	seats   int
	mu      sync.Mutex
	waiting []*connection
}

func (l *lobby) enter(conn *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == l.seats {
		l.waiting[0].cut(errCrowded)
		l.waiting = slices.Delete(l.waiting, 0, 1)
	}
	l.waiting = append(l.waiting, conn)
}

func (l *lobby) leave(conn *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(c *connection) bool { return c == conn })
}
