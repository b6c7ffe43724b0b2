package bus

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/store"
)

// resync does all that any tiding could have asked for.
func (n *node) resync(ctx context.Context) {
	err := errors.Join(n.store.Write(func(tx *store.Tx) error { return cmp.Or(n.reread(tx), n.closeLostRuns(tx)) }), n.wakeOwed())
	if errors.Is(err, store.ErrUnavailable) && await.Sleep(ctx, beatEvery) {
		n.stale.Ring()
		return
	}
	n.logFailure("catch up with the other nodes", ignoreOutage(err))
	n.lookAgain()
}

// reread replaces what the node keeps in memory of the store.
func (n *node) reread(tx *store.Tx) error {
	alerts, err := tx.Alerts()
	tx.OnCommit(func() { n.alerts = alerts })
	return cmp.Or(err, n.loadTokens(tx), n.loadPeople(tx), n.refresh(tx.Reader))
}

// keepUp rereads if an alert is still on its way. A task can get here sooner, such as a child for an agent that its parent has just made.
func (n *node) keepUp(tx *store.Tx) error {
	if alerts, err := tx.Alerts(); err != nil || alerts == n.alerts {
		return err
	}
	return n.reread(tx)
}

// closeLostRuns ends the runs whose tasks another node has stopped or taken over. It is in a write, so that no claim or end of this node's comes in between.
func (n *node) closeLostRuns(tx *store.Tx) error {
	leases, err := tx.Leases(n.self.ID)
	tx.OnCommit(func() {
		n.mu.Lock()
		runs := maps.Clone(n.running)
		n.mu.Unlock()
		for id, run := range runs {
			if leases[id] != run.lease {
				n.closeRun(id, run.lease, store.TaskQueued)
			}
		}
	})
	return err
}

func (n *node) wakeOwed() error {
	for channel, port := range n.ports() {
		owed, err := n.store.OwedChats(channel)
		if err != nil {
			return err
		}
		for _, chat := range owed {
			port.Wake(chat, "")
		}
	}
	return nil
}
