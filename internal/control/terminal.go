package control

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/clawgate/clawgate/bus"
)

const (
	channelName  = "cli"
	operatorName = "operator"
	// Operator is the person at the terminal.
	Operator bus.PersonID = channelName + ":" + operatorName
)

// A Terminal is the channel behind `clawgate agent`: one direct chat, with a
// thread for each conversation. Its messages wait in the outbox until a client
// comes for them, so closing the terminal loses nothing.
type Terminal struct {
	bus       *bus.Bus
	downloads string

	mu      sync.Mutex
	clients map[*client]bool
}

type client struct {
	thread string
	events chan *bus.Event
	wake   chan struct{}
}

// NewTerminal attaches the terminal to a bus. Files that the agent sends go to the downloads folder.
func NewTerminal(b *bus.Bus, downloads string) *Terminal {
	t := &Terminal{bus: b, downloads: downloads, clients: map[*client]bool{}}
	b.Attach(channelName, t)
	return t
}

// Wake implements [bus.Port].
func (t *Terminal) Wake(_ bus.ChatID, thread string) {
	t.each(thread, func(c *client) {
		select {
		case c.wake <- struct{}{}:
		default:
		}
	})
}

// Observe implements [bus.Port]. A client that does not keep up misses events, never messages.
func (t *Terminal) Observe(event bus.Event) {
	t.each(event.Thread, func(c *client) {
		select {
		case c.events <- &event:
		default:
		}
	})
}

// Download implements [bus.Port].
func (t *Terminal) Download(context.Context, bus.Attachment, func(io.Reader) error) error {
	return errors.New("the terminal takes no attachments")
}

func (t *Terminal) each(thread string, f func(*client)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for c := range t.clients {
		if c.thread == thread {
			f(c)
		}
	}
}

func (t *Terminal) attach(thread string) (_ *client, detach func()) {
	c := &client{thread: thread, events: make(chan *bus.Event, 1024), wake: make(chan struct{}, 1)}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clients[c] = true
	return c, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.clients, c)
	}
}

// exchange stores an input, and then emits what happens in its conversation until that is at rest.
func (t *Terminal) exchange(ctx context.Context, in Input, emit func(Frame) error) error {
	c, detach := t.attach(in.Conversation)
	defer detach()
	place := bus.Place{Channel: channelName, Chat: operatorName, Direct: true, Thread: in.Conversation}
	err := t.bus.Accept(bus.Inbound{
		Key: in.Key, Place: place, Sender: bus.Sender{ID: operatorName, Name: operatorName},
		Message: bus.Message{Text: in.Text, SentAt: time.Now()}, Press: in.Press,
	})
	for err == nil {
		var busy bool
		if busy, err = t.flush(ctx, c, place, emit); err == nil && !busy {
			return emit(Frame{Done: true})
		}
		if err == nil {
			err = c.follow(ctx, emit)
		}
	}
	return err
}

// follow emits events until there may be a message.
func (c *client) follow(ctx context.Context, emit func(Frame) error) error {
	for {
		select {
		case event := <-c.events:
			if err := emit(Frame{Event: event}); err != nil {
				return err
			}
		case <-c.wake:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// flush emits the conversation's messages, after the events that led to them.
func (t *Terminal) flush(ctx context.Context, c *client, place bus.Place, emit func(Frame) error) (busy bool, _ error) {
	outbox := t.bus.Outbox()
	owed, busy, err := outbox.Collect(place)
	if err != nil {
		return false, err
	}
	for range len(c.events) {
		if err := emit(Frame{Event: <-c.events}); err != nil {
			return false, err
		}
	}
	for _, o := range owed {
		message := Message{Kind: o.Kind, Text: o.Text, Buttons: o.Buttons}
		if o.File != nil {
			if message.File, err = t.keep(o); err != nil {
				return false, err
			}
		}
		if err := emit(Frame{Message: &message}); err != nil {
			return false, err
		}
		if err := outbox.Advance(ctx, o, "", true, nil); err != nil {
			return false, err
		}
	}
	return busy, nil
}

// keep moves a sent file out of the spool. If it is already in place, an earlier attempt moved it.
func (t *Terminal) keep(o *bus.Outbound) (string, error) {
	path := filepath.Join(t.downloads, strconv.FormatInt(int64(o.ID), 10), o.File.Name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.Rename(o.File.Path, path)
}
