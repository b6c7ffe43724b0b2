package bus

import (
	"bytes"
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/store"
)

// A peer is a shared bus with its own way to PostgreSQL, and its own port.
type peer struct {
	*Bus
	silentPort
	t    *testing.T
	link *postgres.Link

	seeing sync.Mutex
	seen   []EventKind
}

// newPeer returns one with a single place, which has joined but runs no tasks yet.
func newPeer(t *testing.T, database string) *peer {
	p := &peer{t: t, link: postgres.NewLink(t, database)}
	s, err := store.OpenPostgres(t.Context(), p.link.URL, quiet)
	p.must(err)
	p.Bus = New(s, Config{Members: openToAll, MaxRunning: 1, Spool: t.TempDir()}, quiet)
	p.Share("peer", "test", func(store.Reader) error { return nil })
	p.Attach("test", p)
	leave, err := p.Join()
	p.must(err)
	t.Cleanup(func() { leave(); s.Close() })
	return p
}

func (p *peer) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *peer) meanwhile(run func(context.Context) error) {
	ended := make(chan error)
	go func() { ended <- run(p.t.Context()) }()
	p.t.Cleanup(func() { p.must(<-ended) })
}

// works runs each task with step, and then completes it.
func (p *peer) works(step func(context.Context, *Run)) {
	p.meanwhile(func(ctx context.Context) error {
		return p.Run(ctx, func(ctx context.Context, run *Run) error {
			step(ctx, run)
			return run.Commit(Change{End: store.TaskCompleted})
		})
	})
}

func (p *peer) Observe(event Event) {
	p.seeing.Lock()
	defer p.seeing.Unlock()
	p.seen = append(p.seen, event.Kind)
}

// sees waits for these events, in this order, among others.
func (p *peer) sees(kinds ...EventKind) {
	p.t.Helper()
	for deadline := time.Now().Add(beforePatrol); ; time.Sleep(5 * time.Millisecond) {
		p.seeing.Lock()
		seen, missing := slices.Clone(p.seen), kinds
		p.seeing.Unlock()
		for _, kind := range seen {
			if len(missing) > 0 && kind == missing[0] {
				missing = missing[1:]
			}
		}
		if len(missing) == 0 {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("saw %q, want %q", seen, kinds)
		}
	}
}

// loses breaks the connection that carries a bulletin with some word, and closes the channel that it returns.
func (p *peer) loses(word string) <-chan struct{} {
	lost, payload := make(chan struct{}), regexp.MustCompile(`0 (ey[A-Za-z0-9+/=]+)`)
	note := sync.OnceFunc(func() { close(lost) })
	p.link.Filter(func(data []byte, _ bool) bool {
		for _, found := range payload.FindAllSubmatch(data, -1) {
			if news, _ := base64.StdEncoding.AppendDecode(nil, found[1]); bytes.Contains(news, []byte(word)) {
				note()
				return false
			}
		}
		return true
	})
	return lost
}

// beforePatrol is patient, but ends before the periodic look at the store could mend what a test is about.
const beforePatrol = 25 * time.Second

func receive[T any](t *testing.T, what string, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(beforePatrol):
		t.Fatal("waited in vain for " + what)
	}
	return value
}

// A port that missed a run's end would show typing for ever, and one that missed text would stream an answer with a hole.
func TestPortsLearnThatNewsOfARunWasLost(t *testing.T) {
	t.Parallel()
	for _, loser := range []string{"runner", "listener"} {
		for word, want := range map[string][]EventKind{"run_ended": {RunEnded}, "middle": {Skipped, ToolStarted}} {
			t.Run(loser+" loses "+word, func(t *testing.T) {
				t.Parallel()
				database := postgres.Database(t)
				runner, listener, goOn := newPeer(t, database), newPeer(t, database), make(chan struct{})
				lost := map[string]*peer{"runner": runner, "listener": listener}[loser].loses(word)
				runner.works(func(ctx context.Context, run *Run) {
					await.Next(ctx, goOn)
					if run.Publish(Event{Kind: TextDelta, Text: "middle"}); word == "middle" {
						for await.Next(ctx, lost) && await.Sleep(ctx, 20*time.Millisecond) {
							run.Publish(Event{Kind: ToolStarted})
						}
					}
				})
				listener.must(listener.Accept(message("ann", "ann", "hello")))
				listener.sees(RunStarted)
				close(goOn)
				receive(t, "the loss", lost)
				listener.sees(want...)
			})
		}
	}
}

func TestRunKnowsOfWhatWasStoredBeforeItsClaim(t *testing.T) {
	t.Parallel()
	database := postgres.Database(t)
	here, there, byAdmin := newPeer(t, database), newPeer(t, database), make(chan bool, 1)
	there.works(func(_ context.Context, run *Run) { byAdmin <- run.ByAdmin() })
	here.must(here.Accept(message("ann", "ann", "one")))
	if receive(t, "the first run", byAdmin) {
		t.Fatal("she is an admin already")
	}

	there.link.Filter(func(data []byte, toServer bool) bool {
		if !toServer && bytes.Contains(data, []byte("clawgate\x00\x00")) { // the alert is slow
			await.Next(t.Context(), time.After(3*time.Second))
		}
		return true
	})
	here.must(here.store.Write(func(tx *store.Tx) error { return tx.SavePerson(store.Person{ID: "test:ann", Role: store.Admin}) }))
	here.must(here.Accept(message("ann", "ann", "two")))
	if !receive(t, "the second run", byAdmin) {
		t.Error("the run does not know of her promotion")
	}
}

// As when a channel's token is a variable that one machine lacks.
func TestNodeWithoutAChannelLeavesItsWorkToTheOthers(t *testing.T) {
	t.Parallel()
	database := postgres.Database(t)
	with, without := newPeer(t, database), newPeer(t, database)
	without.Attach("test", nil)
	without.works(func(context.Context, *Run) { t.Error("a node has run a task of a channel that it lacks") })
	serving, began, release := await.NewBell(), make(chan struct{}, 2), make(chan struct{})
	with.meanwhile(func(ctx context.Context) error {
		return with.Serve(ctx, "test", func(ctx context.Context) error { serving.Ring(); <-ctx.Done(); return nil })
	})
	receive(t, "the channel", serving)
	with.works(func(ctx context.Context, _ *Run) { began <- struct{}{}; await.Next(ctx, release) })
	with.must(with.Accept(message("ann", "ann", "one")))
	receive(t, "the first run", began)

	taken := await.NewBell()
	without.link.Filter(func(data []byte, toServer bool) bool {
		if !toServer && bytes.Contains(data, []byte(`"conversation": 2`)) {
			taken.Ring()
		}
		return true
	})
	with.must(with.Accept(message("bo", "bo", "two")))
	receive(t, "the idle node to take the offer", taken)
	close(release)
	receive(t, "the second run", began)
}

func TestSettingsChangeDuringAnOutage(t *testing.T) {
	t.Parallel()
	p, ran := newPeer(t, postgres.Database(t)), await.NewBell()
	p.works(func(context.Context, *Run) { ran.Ring() })
	p.must(p.Accept(message("ann", "ann", "one")))
	receive(t, "the first run", ran)
	p.Attach("test", nil)
	p.must(p.Accept(message("ann", "ann", "two")))

	var back atomic.Bool
	p.link.Filter(func([]byte, bool) bool { return back.Load() })
	changed := make(chan struct{})
	go func() {
		p.Configure(*p.config())
		p.Attach("test", p)
		close(changed)
	}()
	receive(t, "the change", changed)
	back.Store(true)
	receive(t, "the second run", ran)
}
