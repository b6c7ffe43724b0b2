package bus

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/clawgate/clawgate/internal/await"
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
			if err := t.Work(working, limit, n.take, func() { n.tell(tiding{Resync: true}); n.stale.Ring() }, n.log); err != nil && working.Err() == nil {
				t.end(err)
			}
		})
		for working.Err() == nil && limit == n.config().MaxRunning {
			await.Next(working, n.resized)
		}
		stop()
	}
}

// take runs a conversation's next task, if it has one, and returns when the run does or ctx ends.
// It reports false if the offer is for another node.
func (n *node) take(ctx context.Context, id store.ConversationID) bool {
	returned, started, declined := make(chan struct{}), false, false
	err := n.persist(ctx, func(d *desk) (err error) {
		// Without a seat, nobody would miss this node. Its next term offers the work again.
		if started, declined = false, false; n.term.Load().check() != nil {
			return nil
		}
		if err := n.keepUp(d.tx); err != nil {
			return err
		}
		if started, err = d.startNext(id, func() { close(returned) }); err == nil && !started {
			declined, err = d.onlyOthersHave(id)
		}
		return err
	})
	if err == nil && started {
		await.Next(ctx, returned)
	}
	if !errors.Is(err, store.ErrInDoubt) {
		n.logFailure("start a task", ignoreOutage(err))
	}
	return !declined
}

// onlyOthersHave reports whether a conversation's channel is off here, as when this node has refused an edit of the settings, and another serves it.
func (d *desk) onlyOthersHave(id store.ConversationID) (bool, error) {
	i := slices.IndexFunc(d.lines, func(l *line) bool { return l.ID == id })
	if i < 0 || d.ports()[d.lines[i].Chat.Channel] != nil {
		return false, nil
	}
	nodes, err := d.tx.Nodes(d.lines[i].Chat.Channel)
	return slices.ContainsFunc(nodes, func(other store.Node) bool { return len(other.Holds) > 0 }), err
}

// awaitTerm returns the node's term once it has one, or nil when ctx ends.
func (n *node) awaitTerm(ctx context.Context) *term {
	for ctx.Err() == nil {
		if t := n.term.Load(); t.check() == nil {
			return t
		}
		await.Sleep(ctx, retryEvery/5)
	}
	return nil
}

// within returns a context that ends with ctx, and at the very moment at which the term does.
func (t *term) within(ctx context.Context) (context.Context, context.CancelFunc) {
	both, cancel := context.WithCancel(t.ctx)
	unbind := context.AfterFunc(ctx, cancel)
	return both, func() { unbind(); cancel() }
}
