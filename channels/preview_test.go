package channels

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

// A wall is a channel that can edit, and notes what is sent to it.
type wall struct {
	Channel
	Editor
	sent []Part
}

func (*wall) Run(context.Context, Sink) error { return nil }

func (*wall) Capabilities() Capabilities {
	return Capabilities{Text: markup.Limits{Length: 1000}, DirectPreviewEvery: time.Second}
}

func (w *wall) Send(_ context.Context, _ bus.Place, part Part) (bus.MessageID, error) {
	w.sent = append(w.sent, part)
	return "1", nil
}

func (*wall) Edit(context.Context, bus.Place, bus.MessageID, Part) error { return nil }

func TestAnswerThatWaitsForItsCommitIsNotPreviewed(t *testing.T) {
	quiet := slog.New(slog.DiscardHandler)
	s := storetest.Open(t, t.TempDir(), quiet)
	synctest.Test(t, func(t *testing.T) {
		defer s.Close()
		b, chat := bus.New(s, bus.Config{MaxRunning: 1}, quiet), &wall{}
		link := NewLink(b, "wall", chat, quiet)
		link.Attach()
		ctx, stop := context.WithCancel(t.Context())
		mended := time.Now().Add(3 * time.Second)

		var running errgroup.Group
		running.Go(func() error { return link.Run(ctx) })
		running.Go(func() error {
			return b.Run(ctx, func(_ context.Context, run *bus.Run) error {
				run.Publish(bus.Event{Kind: bus.TextDelta, Text: "All of it."})
				return run.Commit(bus.Change{
					End: store.TaskCompleted, Send: []bus.Outbound{{Kind: store.OutboundReply, Text: "All of it."}},
					Also: func(*store.Tx, *bus.Change) error {
						if time.Now().Before(mended) {
							return store.ErrUnavailable
						}
						return nil
					},
				})
			})
		})
		err := b.Accept(bus.Inbound{Place: bus.Place{Channel: "wall", Chat: "1", Direct: true}, Sender: bus.Sender{ID: "1"}, Message: bus.Message{Text: "hello"}})
		for i := 0; i < 1000 && err == nil; i++ {
			time.Sleep(10 * time.Millisecond)
			err = s.Write(func(*store.Tx) error { return nil }) // smaller writes get through
		}
		stop()
		if err := errors.Join(err, running.Wait()); err != nil {
			t.Fatal(err)
		}
		if len(chat.sent) != 1 || slices.ContainsFunc(chat.sent, func(p Part) bool { return p.Preview }) {
			t.Errorf("sent %+v, want only the answer", chat.sent)
		}
	})
}
