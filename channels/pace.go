package channels

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/clawgate/clawgate/internal/await"
)

// A pacer keeps sends within some [Rate]s. It is a sliding window, not a token
// bucket, because a bucket must halve either its burst or its rate to stay inside one.
type pacer struct {
	queue chan struct{} // held by the first of those who wait, so that they go in order

	mu      sync.Mutex
	windows []window
}

// A window has a slot for each message that its period allows, holding the time
// from which the slot is free.
type window struct {
	per   time.Duration
	slots []time.Time
}

func newPacer(rates []Rate) *pacer {
	p := &pacer{queue: make(chan struct{}, 1)}
	for _, r := range rates {
		p.windows = append(p.windows, window{r.Per, make([]time.Time, r.Count)})
	}
	return p
}

// wait blocks until a message may be sent. Call done when the platform has answered.
func (p *pacer) wait(ctx context.Context) (done func(), err error) {
	select {
	case p.queue <- struct{}{}:
		defer func() { <-p.queue }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		p.mu.Lock()
		var delay time.Duration
		for _, w := range p.windows {
			// A slot that is in use may come free sooner than it says, so look again within a period.
			delay = max(delay, min(time.Until(slices.MinFunc(w.slots, time.Time.Compare)), w.per))
		}
		if delay <= 0 {
			defer p.mu.Unlock()
			return p.take(), nil
		}
		p.mu.Unlock()
		if !await.Sleep(ctx, delay) {
			return nil, ctx.Err()
		}
	}
}

// spare is wait for a message that can be dropped. It succeeds only while most of every window is free.
func (p *pacer) spare() (done func(), ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	for _, w := range p.windows {
		free := 0
		for _, slot := range w.slots {
			if !slot.After(now) {
				free++
			}
		}
		if free*2 <= len(w.slots) {
			return nil, false
		}
	}
	return p.take(), true
}

// take uses a free slot of each window. The platform counts a message at some
// time before it answers, so the slot's period starts at the answer; but a call
// that hangs holds it for two periods at most.
func (p *pacer) take() (done func()) {
	began := time.Now()
	taken := make([]*time.Time, len(p.windows))
	for i, w := range p.windows {
		taken[i] = &w.slots[slices.Index(w.slots, slices.MinFunc(w.slots, time.Time.Compare))]
		*taken[i] = began.Add(2 * w.per)
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		now := time.Now()
		for i, w := range p.windows {
			if taken[i].Equal(began.Add(2 * w.per)) { // or else another message has the slot by now
				*taken[i] = now.Add(w.per)
			}
		}
	}
}
