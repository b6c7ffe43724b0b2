package channels

import (
	"context"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/self"
)

// A lane is the one goroutine that writes to a chat, for as long as there is
// something to write. Outbounds come first and in order; progress is shown only
// in between, so a preview can neither overtake an answer nor race with it.
type lane struct {
	*courier
	chat bus.ChatID
	news await.Bell
	// sending outlasts the lane's own context by [shutdownGrace].
	sending context.Context

	// Guarded by courier.mu.
	owed      bool // the outbox may hold something
	runs      map[bus.TaskID]*progress
	interrupt func() // abandons the last signal, if it is still being sent

	endPrompt   func() // called once the attempt under way has failed or is recorded
	reactions   []reaction
	previews    []*preview
	nextPreview time.Time
	quietUntil  time.Time // as the platform demanded
}

func (l *lane) run(ctx context.Context) {
	self.ReserveStack()
	defer l.undoReactions(nil)
	for ctx.Err() == nil {
		if l.deliverNext(ctx) {
			continue
		}
		next := l.showProgress(ctx)
		if l.retire() {
			return
		}
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-l.news:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// deliverNext delivers one outbound, and reports whether there was one.
func (l *lane) deliverNext(ctx context.Context) bool {
	stale := l.stalePreviews()
	if !l.setOwed(false) && len(stale) == 0 {
		return false
	}
	o, more, err := l.outbox.Next(l.chat)
	if o != nil {
		err = l.deliver(ctx, o)
	} else if err == nil {
		// The runs that these belong to ended before the outbox was read, so nothing will replace them.
		err = l.dropPreviews(ctx, stale)
	}
	if err != nil && ctx.Err() == nil {
		l.log.Error("delivery is held up", "error", err)
		more = await.Sleep(ctx, 5*time.Second)
	}
	if more {
		l.setOwed(true)
	}
	return true
}

func (l *lane) setOwed(owed bool) (was bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	was, l.owed = l.owed, owed
	return was
}

// retire ends a lane that has nothing left to do.
func (l *lane) retire() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	idle := !l.owed && len(l.runs) == 0 && len(l.previews) == 0 && len(l.reactions) == 0
	if idle && l.lanes[l.chat] == l {
		delete(l.lanes, l.chat)
	}
	return idle
}
