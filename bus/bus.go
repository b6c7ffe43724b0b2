package bus

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
)

// A Port is where a channel meets the bus. Wake and Observe are called from
// many goroutines, some of them inside a commit, and must not block.
type Port interface {
	// Wake says that a thread of a chat has new outbounds.
	Wake(chat ChatID, thread string)
	// Observe reports the progress of the channel's runs, in order for each run.
	Observe(event Event)
	// Download hands save the content of an attachment that the channel received.
	// After a failure it may call save again, with the content from its start.
	Download(ctx context.Context, attachment Attachment, save func(io.Reader) error) error
}

// A Bus connects channels to a [Worker].
type Bus struct {
	settings atomic.Pointer[Config]
	attached atomic.Pointer[map[string]Port] // replaced under mu, never changed
	store    *store.Store
	log      *slog.Logger
	routines []*routine
	people   roll
	way      rightOfWay
	tokens   keyring
	slots    *slots
	tabs     *lru.Cache[PersonID, *tab]
	node     *node        // nil unless the bus is shared
	started  atomic.Int64 // the [store.Instant] since which this process has been the one that sends
	rearm    await.Bell   // tells the timer that a row may be due sooner
	unlisted atomic.Bool  // a task may be able to start though its conversation is not listed

	// Run sets these before it opens the first slot.
	worker   Worker
	lifetime context.Context
	working  sync.WaitGroup

	// current is the desk of the write under way, and is only for that write: they run one at a time.
	current *desk

	mu      sync.Mutex
	running map[store.TaskID]*Run
	// leaving holds the runs that have lost their tasks, until their workers return.
	leaving map[*Run]bool
}

// New returns a bus that accepts events at once, and runs tasks during [Bus.Run].
func New(s *store.Store, config Config, log *slog.Logger) *Bus {
	b := &Bus{
		store: s, log: log,
		slots:   newSlots(),
		rearm:   await.NewBell(),
		running: map[store.TaskID]*Run{},
		leaving: map[*Run]bool{},
	}
	b.tabs, _ = lru.New[PersonID, *tab](tabsKept) // fails only for a size below 1
	b.attached.Store(&map[string]Port{})
	b.adopt(config)
	b.tookOver()
	return b
}

// Run gives tasks to worker, and keeps time, until ctx ends. It begins with the
// tasks that the last process left, and returns once every run has stopped.
func (b *Bus) Run(ctx context.Context, worker Worker) error {
	ctx, stop := context.WithCancel(ctx)
	b.worker, b.lifetime = worker, ctx
	defer func() {
		stop()
		// A commit that is under way can still start a run; this write waits for it.
		_ = b.store.Write(func(*store.Tx) error { return nil })
		b.working.Wait()
	}()
	if b.node != nil { // the nodes that are there recover one that is not
		b.working.Go(func() { b.node.work(ctx) })
		b.lookAgain()
	} else if err := b.recover(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	b.keepTime(ctx)
	return nil
}

// IsAdmin reports whether a person is an admin now.
func (b *Bus) IsAdmin(person PersonID) bool {
	if token := b.TokenOf(person); token != nil {
		return token.Admin
	}
	config := b.config()
	return slices.Contains(config.Operators, person) || slices.Contains(config.Admins, person) || b.people.get(person).Role == store.Admin
}

// Language returns the language of notices.
func (b *Bus) Language() locale.Language { return b.config().Language }

func (b *Bus) say(phrase string, args ...any) string { return b.config().Language.Say(phrase, args...) }

// transact runs change, and then starts whatever tasks it has made ready, in one transaction.
func (b *Bus) transact(change func(*desk) error) error {
	return b.store.Write(func(tx *store.Tx) error {
		d := &desk{Bus: b, tx: tx}
		b.current = d
		defer func() { b.current = nil }()
		if err := change(d); err != nil {
			return err
		}
		// This comes last, so that ports hear of the runs that end or start before they hear of messages.
		defer tx.OnCommit(d.wakePorts)
		return d.dispatch()
	})
}

// persist is transact for a change that must not be dropped: it waits out a
// storage outage, for as long as ctx lasts. It always makes one attempt.
func (b *Bus) persist(ctx context.Context, change func(*desk) error) error {
	pause := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 3 * time.Second}
	for {
		err := b.transact(change)
		if !errors.Is(err, store.ErrUnavailable) || !await.Sleep(ctx, pause.NextBackOff()) {
			return err
		}
	}
}

// logFailure is for work that has no caller left to tell.
func (b *Bus) logFailure(doing string, err error) {
	if err != nil {
		b.log.Error("could not "+doing, "error", err)
	}
}
