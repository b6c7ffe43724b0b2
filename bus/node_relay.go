package bus

import (
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/store"
)

const (
	// eventsEvery is how long events wait to share a notification, if nothing urgent takes them along.
	eventsEvery = 30 * time.Millisecond
	// maxUntold bounds the tidings that wait. A node that has more starts a new term.
	maxUntold = 1 << 16
)

// A tiding is what one node tells the others after a commit or during a run. At most one of its parts is set.
type tiding struct {
	Owed *debt `json:"owed,omitempty"`

	Event  *Event  `json:"event,omitempty"`
	Source *Source `json:"source,omitempty"`

	// Stopped says that a task's run, wherever it is, has lost its lease.
	Stopped *stopped `json:"stopped,omitempty"`
	Resync  bool     `json:"resync,omitempty"`
	// Returned begins a term. Some of what its node had to say before may be lost.
	Returned bool `json:"returned,omitempty"`
}

type stopped struct {
	Task  TaskID          `json:"task"`
	Lease int             `json:"lease"`
	State store.TaskState `json:"state"`
}

type bulletin struct {
	From    store.NodeID `json:"from"`
	Tidings []tiding     `json:"tidings"`
}

// A relay holds what a node has yet to tell, and what it has been told of others' runs.
type relay struct {
	urgent   await.Bell
	speaking sync.Mutex // keeps bulletins in order

	mu      sync.Mutex
	untold  []tiding
	runners map[TaskID]runner
}

type runner struct {
	node   store.NodeID
	source Source
}

// restart drops the news of the time without a seat, which would mislead, and says so instead.
func (r *relay) restart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.untold = []tiding{{Returned: true}}
	r.urgent.Ring()
}

// tell queues a tiding for the other nodes, if there can be any. It does not block.
func (n *node) tell(news tiding) {
	if n == nil {
		return
	}
	r := &n.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case len(r.untold) == maxUntold:
		n.term.Load().end(errors.New("it cannot tell the others its news as fast as they come"))
		return
	case news.Event == nil:
		r.urgent.Ring()
	case len(r.untold) == 0:
		time.AfterFunc(eventsEvery, r.urgent.Ring)
	}
	r.untold = append(r.untold, news)
}

func (n *node) speak(t *term) error {
	for await.Next(t.ctx, n.relay.urgent) {
		if err := n.say(t); err != nil {
			return err
		}
	}
	return nil
}

// say sends all that is untold, and then some more.
func (n *node) say(t *term, more ...tiding) error {
	r := &n.relay
	r.speaking.Lock()
	defer r.speaking.Unlock()
	r.mu.Lock()
	news := bulletin{n.self.ID, append(r.untold, more...)}
	r.untold = nil
	r.mu.Unlock()
	if len(news.Tidings) == 0 {
		return nil
	}
	encoded, err := json.Marshal(news)
	if err != nil {
		return err
	}
	return t.Say(encoded)
}

func (n *node) listen(t *term) error {
	for {
		encoded, err := t.Hear()
		if err != nil || t.check() != nil {
			return err
		}
		t.heard.Store(new(time.Now()))
		var news bulletin
		if json.Unmarshal(encoded, &news) != nil { // the store's own alert, or the words of another release
			n.stale.Ring()
		} else if news.From != n.self.ID {
			for _, one := range news.Tidings {
				n.heed(news.From, one)
			}
		}
	}
}

func (n *node) heed(from store.NodeID, news tiding) {
	switch {
	case news.Returned:
		n.endRunsOf(func(id store.NodeID) bool { return id == from })
		n.stale.Ring()
	case news.Resync:
		n.stale.Ring()
	case news.Owed != nil:
		n.wakeHere(*news.Owed)
	case news.Stopped != nil:
		n.closeRun(news.Stopped.Task, news.Stopped.Lease, news.Stopped.State)
	case news.Event != nil && news.Source != nil:
		if news.Event.Source = *news.Source; n.follow(from, *news.Event) {
			n.observeHere(*news.Event)
		}
	}
}

// follow notes which node runs a task, and warns the ports if they have missed part of that run.
// It reports false for the end of a run that another has since replaced.
func (n *node) follow(from store.NodeID, event Event) bool {
	r := &n.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	switch latest, known := r.runners[event.Task]; event.Kind {
	case ChildStarted, ChildEnded, Progressed: // they need no run
	case RunStarted:
		r.runners[event.Task] = runner{from, event.Source}
	case RunEnded:
		if known && latest.node != from {
			return false
		}
		delete(r.runners, event.Task)
	default:
		if !known {
			r.runners[event.Task] = runner{from, event.Source}
			n.observeHere(Event{Kind: Skipped, Source: event.Source})
		}
	}
	return true
}

// endRunsOf tells the ports that some nodes' runs are over, since the news of that may never come.
func (n *node) endRunsOf(outOfEarshot func(store.NodeID) bool) {
	r := &n.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	for task, run := range r.runners {
		if outOfEarshot(run.node) {
			delete(r.runners, task)
			n.observeHere(Event{Kind: RunEnded, State: store.TaskQueued, Source: run.source})
		}
	}
}
