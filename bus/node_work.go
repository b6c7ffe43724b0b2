package bus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/clawgate/clawgate/store"
)

// work takes River's offers, in each term and with the limit in force, until ctx ends.
func (n *node) work(ctx context.Context) {
	var clients sync.WaitGroup
	defer clients.Wait()
	for t := n.awaitTerm(ctx); t != nil; t = n.awaitTerm(ctx) {
		limit := n.config().MaxRunning
		working, stop := t.within(ctx)
		clients.Go(func() { // one that is stopping need not hold up the next
			if err := t.Work(working, limit, n.take, func() { n.tell(tiding{Resync: true}); nudge(n.stale) }, n.log); err != nil && working.Err() == nil {
				t.end(err)
			}
		})
		for limit == n.config().MaxRunning && wait(working, n.resized) {
		}
		stop()
	}
}

// take runs a conversation's next task, if it has one, and returns when the run does or ctx ends.
func (n *node) take(ctx context.Context, id store.ConversationID) error {
	returned, started := make(chan struct{}), false
	err := n.persist(ctx, func(d *desk) (err error) {
		// Without a seat, nobody would miss this node. Its next term offers the work again.
		if started = false; n.term.Load().check() == nil {
			started, err = d.startNext(id, func() { close(returned) })
		}
		return err
	})
	if err == nil && started {
		wait(ctx, returned)
	}
	if !errors.Is(err, store.ErrInDoubt) {
		n.logFailure("start a task", ignoreOutage(err))
	}
	return nil
}

// awaitTerm returns the node's term once it has one, or nil when ctx ends.
func (n *node) awaitTerm(ctx context.Context) *term {
	for ctx.Err() == nil {
		if t := n.term.Load(); t.check() == nil {
			return t
		}
		wait(ctx, time.After(retryEvery/5))
	}
	return nil
}

// within returns a context that ends with ctx, and at the very moment at which the term does.
func (t *term) within(ctx context.Context) (context.Context, context.CancelFunc) {
	both, cancel := context.WithCancel(t.ctx)
	unbind := context.AfterFunc(ctx, cancel)
	return both, func() { unbind(); cancel() }
}
