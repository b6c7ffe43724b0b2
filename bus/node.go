package bus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/store"
)

const (
	// beatEvery is how often a node shows that it is alive, and looks at the others.
	beatEvery = time.Second
	// outOfTouch is the silence after which a node gives up its seat, well before PostgreSQL can hand on what it holds.
	outOfTouch = store.SilenceLimit / 2
	// returnGrace is how long a node has to take a new seat, as after a restart of PostgreSQL, before others take its work.
	returnGrace = 2 * time.Second
	// retryEvery paces the attempts to get a seat, or something that another node holds.
	retryEvery = 250 * time.Millisecond
)

var errOutOfTouch = errors.New("this node is out of touch with PostgreSQL")

// A node is the bus as one of several on a database. The rows are the same. What differs is that River
// decides where a task runs, ports hear of every node's commits, and the work of a node that has gone is taken over.
//
// Whatever one node tells another can be lost. So whenever that may have happened, and
// now and then anyway, a node reads the truth from the store again: see [node.resync].
type node struct {
	*Bus
	self    store.Node
	refresh func(store.Reader) error
	alerts  int64                // the [store.Tx.Alerts] as of which it knows the tokens, people and agents; only for writes
	term    atomic.Pointer[term] // the latest
	stale   await.Bell           // asks for a resync
	resized await.Bell           // says that the settings have changed
	relay   relay
	// elsewhere has as its keys the accounts that another node serves.
	elsewhere sync.Map
}

// A term is the time for which a node has one seat.
type term struct {
	*store.Seat
	ctx context.Context
	end context.CancelCauseFunc
	// settled is when others have had their time to return too.
	settled time.Time
	// beat is when the last beat began that was answered, and heard when news last came.
	beat, heard atomic.Pointer[time.Time]
}

// check ends a term that has been silent for too long. After a freeze it knows that before any timer does.
func (t *term) check() error {
	if time.Since(*t.beat.Load()) > outOfTouch || time.Since(*t.heard.Load()) > outOfTouch {
		t.end(errOutOfTouch)
	}
	return context.Cause(t.ctx)
}

// Share makes the bus one node of several, before anything else uses it. refresh is
// to read again whatever others keep in memory of the store. [Bus.Join] must follow.
func (b *Bus) Share(name, version string, refresh func(store.Reader) error) {
	b.node = &node{
		Bus: b, self: store.Node{ID: 1 + rand.N[store.NodeID](math.MaxInt32-1), Name: name, Version: version}, refresh: refresh,
		stale: await.NewBell(), resized: await.NewBell(), relay: relay{urgent: await.NewBell(), runners: map[TaskID]runner{}},
	}
}

// Shared reports whether the bus is one node of several.
func (b *Bus) Shared() bool { return b.node != nil }

// Join gives a shared bus its seat among the nodes, and keeps it one until leave
// is called: which is to be after [Bus.Run] and each [Bus.Serve] have returned.
func (b *Bus) Join() (leave func(), _ error) {
	n := b.node
	ctx, stop := context.WithCancel(context.Background())
	t, err := n.begin(ctx, 0)
	if err != nil {
		stop()
		return nil, fmt.Errorf("join the other nodes: %w", err)
	}
	var staying sync.WaitGroup
	staying.Go(func() { n.stay(ctx, t) })
	staying.Go(func() {
		for await.Next(ctx, n.stale) {
			n.resync(ctx)
		}
	})
	return func() {
		if t := n.term.Load(); t.check() == nil {
			_ = n.say(t, tiding{Resync: true}) // or else the others find out at their next beat
		}
		stop()
		staying.Wait()
	}, nil
}

// Problem returns why a shared bus can take no work, or nil.
func (b *Bus) Problem() error {
	if b.node != nil && b.node.term.Load().check() != nil {
		return errOutOfTouch
	}
	return nil
}

func (n *node) begin(ctx context.Context, grace time.Duration) (_ *term, err error) {
	t := &term{}
	t.ctx, t.end = context.WithCancelCause(ctx)
	began := time.Now()
	defer time.AfterFunc(outOfTouch, func() { t.end(errOutOfTouch) }).Stop()
	if t.Seat, err = n.store.TakeSeat(t.ctx, n.self); err != nil {
		t.end(err)
		return nil, err
	}
	t.settled = time.Now().Add(grace)
	t.beat.Store(&began)
	t.heard.Store(&began)
	n.term.Store(t)
	return t, nil
}

// stay serves one term after another. The node's runs go on in between, and wait to commit.
func (n *node) stay(ctx context.Context, t *term) {
	for {
		n.serve(t)
		if ctx.Err() != nil {
			return
		}
		n.log.Warn("this node has lost its seat among the nodes, and takes no work until it has another", "error", context.Cause(t.ctx))
		for t = nil; t == nil; t, _ = n.begin(ctx, returnGrace) { // the store reports the outage
			if !await.Sleep(ctx, retryEvery) {
				return
			}
		}
		n.log.Info("this node has a seat among the nodes again")
	}
}

func (n *node) serve(t *term) {
	n.relay.restart()
	n.endRunsOf(func(id store.NodeID) bool { return id != n.self.ID })
	n.stale.Ring()
	var duties errgroup.Group
	for _, duty := range []func(*term) error{n.beat, n.speak, n.listen, watchOver} {
		duties.Go(func() error { t.end(duty(t)); return nil })
	}
	_ = duties.Wait() // the term has the cause
}

// watchOver ends a term whose calls hang.
func watchOver(t *term) error {
	for t.check() == nil {
		await.Sleep(t.ctx, retryEvery)
	}
	return nil
}

// beat keeps the seat, and notices the nodes that have lost theirs.
func (n *node) beat(t *term) error {
	var before []store.NodeID
	absentSince := map[store.NodeID]time.Time{}
	for {
		began := time.Now()
		n.tell(tiding{}) // its echo shows that news still comes
		seated, absent, err := t.Look()
		if err != nil || t.check() != nil {
			return err
		}
		t.beat.Store(&began)

		n.endRunsOf(func(id store.NodeID) bool { return !slices.Contains(seated, id) })
		if slices.ContainsFunc(before, func(id store.NodeID) bool { return !slices.Contains(seated, id) }) {
			n.stale.Ring() // it may have had more to say
		}
		before = seated
		maps.DeleteFunc(absentSince, func(id store.NodeID, _ time.Time) bool { return !slices.Contains(absent, id) })
		for _, id := range absent {
			if since, known := absentSince[id]; !known {
				absentSince[id] = began
			} else if began.Sub(since) >= returnGrace {
				delete(absentSince, id)
				go func() { n.logFailure("take over a lost node's tasks", n.takeOver(t.ctx, id)) }() // a write can wait for longer than a beat may
			}
		}
		if !await.Sleep(t.ctx, beatEvery) {
			return nil
		}
	}
}

// takeOver queues and offers the tasks of a node that has gone. With other nodes
// at work no task can be tried alone, so one that nodes keep dying of is given up.
func (n *node) takeOver(ctx context.Context, gone store.NodeID) error {
	return ignoreOutage(n.persist(ctx, func(d *desk) error {
		if err := d.tx.RecoverTasksOf(gone); err != nil {
			return err
		}
		suspects, err := d.tx.CrashedTasks(suspectAfter + 1)
		for _, suspect := range suspects {
			if err == nil {
				err = d.giveUp(suspect)
			}
		}
		if err != nil {
			return err
		}
		return d.listBacklogs()
	}))
}

// ignoreOutage is for work that another node, or this one's next term, does again.
func ignoreOutage(err error) error {
	if errors.Is(err, store.ErrUnavailable) {
		return nil
	}
	return err
}
