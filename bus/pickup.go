package bus

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/store"
)

const (
	// maxUnread is how many events wait for a reader who does not keep up.
	maxUnread = 8192
	// quietAfter is how often a reader to whom nothing happens is told so.
	quietAfter = 15 * time.Second
)

// A Pickup is most of the [Port] of a channel whose readers come for their own messages.
// Those wait in the store, so a reader who leaves loses nothing, and a slow one holds up nobody.
type Pickup struct {
	bus *Bus

	mu      sync.Mutex
	readers map[spot][]*Reader
}

type spot struct {
	chat   ChatID
	thread string
}

// NewPickup returns a pickup, for a port to embed.
func (b *Bus) NewPickup() *Pickup { return &Pickup{bus: b, readers: map[spot][]*Reader{}} }

// Wake implements [Port].
func (p *Pickup) Wake(chat ChatID, thread string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.readers[spot{chat, thread}] {
		r.stale = true
		r.news.Ring()
	}
}

// Observe implements [Port]. A reader who does not keep up misses events, never messages.
func (p *Pickup) Observe(event Event) {
	if event.Kind == Concluding {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.readers[spot{event.Chat.ID, event.Thread}] {
		if r.task != 0 && r.task != event.Task {
			continue
		}
		// A task can pause or be stopped without a message to say so.
		if event.Kind == RunEnded && event.State != store.TaskCompleted {
			r.stale = true
		} else if r.deaf {
			continue
		}
		if len(r.events) < maxUnread {
			r.events = append(r.events, event)
		} else {
			r.events[maxUnread-1] = Event{Kind: Skipped}
		}
		r.news.Ring()
	}
}

// A Reader waits at a thread for what happens there, or only for what one turn does. It must be closed.
type Reader struct {
	pickup       *Pickup
	spot         spot
	place        Place
	conversation store.ConversationID
	task         TaskID
	after        store.OutboundID
	deaf         bool // it wants no events
	news         await.Bell

	// Guarded by the pickup's mu.
	events []Event
	stale  bool // the store may have news
}

func (p *Pickup) newReader(c *store.Conversation) *Reader {
	return &Reader{pickup: p, spot: spot{c.ChatID, c.Thread}, place: PlaceOf(c.Chat, c.Thread), conversation: c.ID, news: await.NewBell(), stale: true}
}

// Watch returns a reader of what a turn of the API sends after some outbound.
func (p *Pickup) Watch(c *store.Conversation, turn TaskID, after store.OutboundID) *Reader {
	r := p.newReader(c)
	r.task, r.after = turn, after
	r.open()
	return r
}

// Say accepts an event, and returns a reader of all that its thread is owed.
func (p *Pickup) Say(in Inbound) (r *Reader, _ error) {
	err := p.bus.transact(func(d *desk) error {
		l, err := d.lineAt(in.Place)
		if err != nil {
			return err
		}
		r = p.newReader(l.Conversation)
		d.tx.OnCommit(r.open)
		return d.accept(in)
	})
	return r, err
}

func (r *Reader) open() {
	r.pickup.mu.Lock()
	defer r.pickup.mu.Unlock()
	r.pickup.readers[r.spot] = append(r.pickup.readers[r.spot], r)
}

// Close ends the reader's wait.
func (r *Reader) Close() {
	p := r.pickup
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.readers[r.spot] = slices.DeleteFunc(p.readers[r.spot], func(other *Reader) bool { return other == r }); len(p.readers[r.spot]) == 0 {
		delete(p.readers, r.spot)
	}
}

// News is what a reader has not yet been told. Its events led to its messages.
type News struct {
	Events []Event
	// Messages that are pending stay so until the reader has recorded their delivery.
	Messages []*Outbound
	// Resting says that nothing more happens until a person speaks.
	Resting bool
	// State is that of the reader's turn, if it has one and that was looked up.
	State store.TaskState
}

// Next waits for news. After a while without any it returns all the same, for a connection to be kept alive.
func (r *Reader) Next(ctx context.Context) (news News, err error) {
	stale := r.take(&news)
	for quiet := time.After(quietAfter); !stale && len(news.Events) == 0; {
		select {
		case <-r.news:
			stale = r.take(&news)
		case <-quiet:
			stale = true
		case <-ctx.Done():
			return news, context.Cause(ctx)
		}
	}
	if stale {
		err = r.collect(&news)
		r.pickup.mu.Lock()
		defer r.pickup.mu.Unlock()
		news.Events, r.events = append(news.Events, r.events...), nil
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	return news, err
}

func (r *Reader) take(news *News) (stale bool) {
	r.pickup.mu.Lock()
	defer r.pickup.mu.Unlock()
	news.Events, stale, r.events, r.stale = r.events, r.stale, nil, false
	return stale
}

func (r *Reader) collect(news *News) (err error) {
	b, busy := r.pickup.bus, false
	if r.task == 0 {
		news.Messages, busy, err = b.Outbox().Collect(r.place)
		news.Resting = !busy
		return err
	}
	// The task is read first: if it ends in between, its message is in the second read.
	if news.State, news.Resting, err = b.Standing(r.conversation, r.task); err != nil {
		return err
	}
	if news.Messages, err = b.store.TaskOutbounds(r.task, r.spot.chat, r.after); len(news.Messages) > 0 {
		r.after = news.Messages[len(news.Messages)-1].ID
	}
	return err
}

// Standing returns a turn's state, and whether it has ended or can go no further without a
// person. A turn whose children wait for a person has the state of one of those.
func (b *Bus) Standing(conversation store.ConversationID, turn TaskID) (_ store.TaskState, resting bool, _ error) {
	switch state, err := b.store.TaskState(turn); {
	case err != nil:
		return "", false, err
	case state == "": // erased
		return store.TaskCancelled, true, nil
	case state != store.TaskWaitingChildren:
		return state, state != store.TaskQueued && state != store.TaskRunning, nil
	}
	tasks, err := b.store.OpenTasks(conversation)
	l := &line{tasks: tasks}
	l = &line{tasks: l.where(func(t *store.Task) bool { return l.root(t).ID == turn })}
	if asking := l.first(waiting); asking != nil && !l.busy() {
		return asking.State, true, err
	}
	return store.TaskWaitingChildren, false, err
}
