// Package channeltest stands in for the gateway in an adapter's own tests.
package channeltest

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
)

// A Host is a channel's sink, notebook and log, and records what each is given.
// Like the bus, it drops an event whose key it has seen. The zero Host is ready.
type Host struct {
	mu       sync.Mutex
	events   []bus.Inbound
	moves    []string
	reports  []error
	notes    map[string]string
	logged   strings.Builder
	storeErr error
}

// Env returns what an adapter is built with.
func (h *Host) Env(t testing.TB) channels.Env {
	return channels.Env{
		Log:      slog.New(slog.NewTextHandler(h, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Commands: []bus.CommandInfo{{Name: "stop", Help: "Stop the turn"}, {Name: "approve", Usage: "ID", Help: "Approve a request"}},
		Notebook: h, Dir: t.TempDir(), Listed: func() []string { return nil },
	}
}

// Run runs a channel until stop is called or the test ends.
func (h *Host) Run(t testing.TB, channel channels.Channel) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- channel.Run(ctx, h) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

// Until waits for something to hold, in real or in fake time.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// FailStorage makes every write fail with err, or with nil work again.
func (h *Host) FailStorage(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.storeErr = err
}

// Receive implements [channels.Sink].
func (h *Host) Receive(_ context.Context, events []bus.Inbound) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, event := range events {
		if h.storeErr == nil && !slices.ContainsFunc(h.events, func(e bus.Inbound) bool { return e.Key != "" && e.Key == event.Key }) {
			h.events = append(h.events, event)
			h.note(event.Notes)
		}
	}
	return h.storeErr
}

// Move implements [channels.Sink].
func (h *Host) Move(from, to string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.moves = append(h.moves, from+" is now "+to)
	return nil
}

// Reopen implements [channels.Sink]. A host keeps no outbox.
func (h *Host) Reopen(string) error { return nil }

// Report implements [channels.Sink].
func (h *Host) Report(problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reports = append(h.reports, problem)
}

// Notes implements [channels.Notebook].
func (h *Host) Notes(prefix string) (map[string]string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := maps.Clone(h.notes)
	maps.DeleteFunc(found, func(key, value string) bool { return value == "" || !strings.HasPrefix(key, prefix) })
	return found, nil
}

// Note implements [channels.Notebook].
func (h *Host) Note(notes map[string]string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.storeErr == nil {
		h.note(notes)
	}
	return h.storeErr
}

func (h *Host) note(notes map[string]string) {
	if h.notes == nil {
		h.notes = map[string]string{}
	}
	maps.Copy(h.notes, notes)
}

func (h *Host) Write(line []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logged.Write(line)
}

// Events returns what has been stored, in order.
func (h *Host) Events() []bus.Inbound { return snapshot(h, &h.events) }

// Moves returns each move as "FROM is now TO".
func (h *Host) Moves() []string { return snapshot(h, &h.moves) }

// Reports returns every report of the channel's health, in order.
func (h *Host) Reports() []error { return snapshot(h, &h.reports) }

// Up reports whether the channel last said that it can receive.
func (h *Host) Up() bool {
	reports := h.Reports()
	return len(reports) > 0 && reports[len(reports)-1] == nil
}

// Log returns all that the channel has logged.
func (h *Host) Log() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logged.String()
}

func snapshot[T any](h *Host, list *[]T) []T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(*list)
}
