package bus

import (
	"context"
	"time"

	"github.com/clawgate/clawgate/internal/await"
)

// Serve calls serve for as long as this node is the one that serves a bot account, each time
// that it becomes so, until ctx ends. A bus that is not shared always is.
func (b *Bus) Serve(ctx context.Context, account string, serve func(context.Context) error) error {
	n := b.node
	if n == nil {
		return serve(ctx)
	}
	defer n.elsewhere.Delete(account)
	for {
		t := n.hold(ctx, account, retryEvery, func() { n.elsewhere.Store(account, true) })
		if t == nil {
			return nil
		}
		n.elsewhere.Delete(account)
		n.log.Info("this node now serves a channel", "channel", account)
		b.tookOver()
		serving, stop := t.within(ctx)
		err := ignoreOutage(serve(serving))
		stop()
		if t.release(account); err != nil || !await.Sleep(ctx, retryEvery) {
			return err
		}
	}
}

// ServedElsewhere reports whether another node serves a bot account.
func (b *Bus) ServedElsewhere(account string) bool {
	if b.node == nil {
		return false
	}
	_, elsewhere := b.node.elsewhere.Load(account)
	return elsewhere
}

// StillServing is ctx.Err for a context from [Bus.Serve], but is right even in the first instant after a freeze.
func (b *Bus) StillServing(ctx context.Context) error {
	_ = b.Problem() // which ends ctx
	return ctx.Err()
}

// LockFile keeps the runs of other nodes from changing a file.
func (r *Run) LockFile(ctx context.Context, path string) (unlock func(), _ error) {
	n := r.bus.node
	if n == nil {
		return func() {}, nil
	}
	if t := n.hold(ctx, path, 10*time.Millisecond, func() {}); t != nil {
		return func() { t.release(path) }, nil
	}
	return nil, ctx.Err()
}

// hold returns the term in which it has got a name, or nil when ctx ends. It calls taken whenever another node has it.
func (n *node) hold(ctx context.Context, name string, every time.Duration, taken func()) *term {
	for t := n.awaitTerm(ctx); t != nil; t = n.awaitTerm(ctx) {
		// After a restart of PostgreSQL, the last holder may have a send to record.
		if !await.Sleep(ctx, time.Until(t.settled)) {
			break
		}
		switch held, err := t.Hold(name); {
		case err != nil:
			t.end(err)
		case held:
			return t
		default:
			taken()
			await.Sleep(ctx, every)
		}
	}
	return nil
}

func (t *term) release(name string) {
	if err := t.Release(name); err != nil {
		t.end(err) // which releases it too
	}
}
