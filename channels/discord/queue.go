package discord

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/clawgate/clawgate/internal/await"
)

// maxJobs bounds what is held while the store or Discord's API is down. Past
// it the socket is not read, and what it misses is recovered like any other gap.
const maxJobs = 5000

// A queue runs jobs in order within a lane, and lanes side by side. It knows the
// cursor that is safe to store: the one from before its oldest unfinished job.
type queue struct {
	room    chan struct{} // holds a token for each job
	settled await.Bell    // says that a new session has become safe to store
	running sync.WaitGroup

	mu       sync.Mutex
	read     cursor
	jobs     list.List       // of *job, oldest first
	last     map[string]*job // of each lane
	reported string          // the session that settled last told of
}

type job struct {
	before cursor
	done   chan struct{}
	// leisure ends when another job has to wait for this one.
	leisure context.Context
	hurry   context.CancelFunc
}

func newQueue(at cursor) *queue {
	return &queue{room: make(chan struct{}, maxJobs), settled: await.NewBell(), read: at, last: map[string]*job{}, reported: at.ID}
}

// add queues work, which must go on until it is done or ctx ends. In the latter
// case it counts as unfinished, and holds the cursor back for the next process.
func (q *queue) add(ctx context.Context, lane string, work func(*job)) {
	select {
	case q.room <- struct{}{}:
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	j, previous := &job{before: q.read, done: make(chan struct{})}, q.last[lane]
	j.leisure, j.hurry = context.WithCancel(ctx)
	q.last[lane] = j
	entry := q.jobs.PushBack(j)
	q.running.Go(func() {
		defer close(j.done)
		defer j.hurry()
		if previous != nil {
			previous.hurry()
			<-previous.done
		}
		if ctx.Err() == nil {
			work(j)
		}
		if ctx.Err() == nil {
			q.finish(lane, entry)
		}
	})
}

func (q *queue) finish(lane string, entry *list.Element) {
	<-q.room
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.jobs.Remove(entry) == q.last[lane] {
		delete(q.last, lane)
	}
	q.tell()
}

// moveTo records that all up to a cursor is either dealt with or queued.
func (q *queue) moveTo(at cursor) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.read = at
	q.tell()
}

// cursor returns what is safe to store now, or together with a job's last write.
func (q *queue) cursor(with *job) cursor {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.safe(with)
}

func (q *queue) safe(with *job) cursor {
	for entry := q.jobs.Front(); entry != nil; entry = entry.Next() {
		if j := entry.Value.(*job); j != with {
			return j.before
		}
	}
	return q.read
}

func (q *queue) tell() {
	if id := q.safe(nil).ID; id != "" && id != q.reported {
		q.reported = id
		q.settled.Ring()
	}
}

// awaitCheckpoint returns when the cursor is worth storing by itself, and is false if ctx has ended.
func (q *queue) awaitCheckpoint(ctx context.Context) bool {
	select {
	case <-q.settled:
	case <-time.After(checkpointEvery):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
