package bus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

var quiet = slog.New(slog.DiscardHandler)

type silentPort struct{}

func (silentPort) Wake(ChatID, string) {}
func (silentPort) Observe(Event)       {}
func (silentPort) Download(context.Context, Attachment, func(io.Reader) error) error {
	return errors.ErrUnsupported
}

// A bench is a bus on a real store, in fake time.
type bench struct {
	*Bus
	t *testing.T
}

func onBench(t *testing.T, maxRunning int, worker Worker, story func(b bench)) {
	t.Helper()
	dir := t.TempDir()
	s := storetest.Open(t, dir, quiet)
	synctest.Test(t, func(t *testing.T) {
		defer s.Close()
		b := New(s, Config{Members: openToAll, MaxRunning: maxRunning, Spool: filepath.Join(dir, "spool")}, quiet)
		b.Attach("test", silentPort{})
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- b.Run(ctx, worker) }()
		defer func() {
			cancel()
			if err := <-ended; err != nil {
				t.Error(err)
			}
		}()
		synctest.Wait()
		story(bench{b, t})
	})
}

func message(person, chat, text string) Inbound {
	return Inbound{Place: Place{Channel: "test", Chat: chat}, Sender: Sender{ID: person}, Message: Message{Text: text}}
}

func (b bench) accept(events ...Inbound) {
	b.t.Helper()
	if err := b.Accept(events...); err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) shown(chat string) (texts []string) {
	b.t.Helper()
	owed, _, err := b.Outbox().Collect(Place{Channel: "test", Chat: chat})
	if err != nil {
		b.t.Fatal(err)
	}
	for _, o := range owed {
		texts = append(texts, o.Text)
	}
	return texts
}

// echo takes a second, and answers the task's message together with those that steer it.
func echo(ctx context.Context, run *Run) error {
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return nil
	}
	change := Change{End: store.TaskCompleted, Joined: run.Steering}
	for _, task := range append([]store.Task{run.Task}, run.Steering...) {
		change.Send = append(change.Send, Outbound{Kind: store.OutboundReply, Text: task.Input.Text})
	}
	return run.Commit(change)
}

func TestBusySlotsAreSharedBetweenPeople(t *testing.T) {
	onBench(t, 2, echo, func(b bench) {
		for chat := range 50 {
			b.accept(message("flooder", fmt.Sprint(chat), "more"))
		}
		b.accept(message("other", "theirs", "hello"))
		time.Sleep(2500 * time.Millisecond)
		if len(b.shown("theirs")) != 1 {
			t.Error("one person's 50 chats kept another waiting for more than one turn")
		}
	})
}

func TestFloodInOneChatIsAnsweredWholeAndInOrder(t *testing.T) {
	onBench(t, 4, echo, func(b bench) {
		var want []string
		for n := range 5 * store.QueueWindow {
			want = append(want, fmt.Sprint(n))
			b.accept(message("a", "1", fmt.Sprint(n)))
		}
		time.Sleep(time.Minute)
		if got := b.shown("1"); !slices.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	})
}

func TestStopReachesPastTheQueueWindow(t *testing.T) {
	onBench(t, 4, echo, func(b bench) {
		for range 3 * store.QueueWindow {
			b.accept(message("a", "1", "work"))
		}
		b.accept(message("b", "1", "someone else's"), message("a", "1", "/stop"))
		time.Sleep(time.Minute)
		if got := b.shown("1"); !slices.Equal(got, []string{"Stopped.", "someone else's"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestStoppedRunCanStoreOnlyItsUsage(t *testing.T) {
	var late error
	stubborn := func(ctx context.Context, run *Run) error {
		<-ctx.Done()
		late = run.Commit(Change{End: store.TaskCompleted, Send: []Outbound{{Text: "late"}}, Usage: []store.Usage{{InputTokens: 7}}})
		return late
	}
	onBench(t, 1, stubborn, func(b bench) {
		b.accept(message("a", "1", "work"))
		b.accept(message("a", "1", "/stop"))
		synctest.Wait()
		usage, _ := b.store.Usage(1)
		if got := b.shown("1"); !errors.Is(late, store.ErrLeaseLost) || len(got) != 1 || len(usage) != 1 {
			t.Errorf("the commit gave %v, the chat has %q, and the usage is %+v", late, got, usage)
		}
	})
}

func TestApprovalLapsesUntilItsCallBegins(t *testing.T) {
	var began []bool
	worker := func(_ context.Context, run *Run) error {
		switch {
		case run.Task.Input.Text == "write":
			return run.Commit(Change{Writes: true, End: store.TaskCompleted})
		case run.Pause == nil:
			return run.Commit(Change{Pause: &store.Pause{Kind: store.PauseApproval, OnHost: true}})
		}
		time.Sleep(time.Second) // claimed with its approval, and not yet begun
		if err := run.Commit(Change{Act: true}); err != nil {
			return err
		}
		began = append(began, run.Task.Acting)
		return run.Commit(Change{End: store.TaskCompleted})
	}
	onBench(t, 2, worker, func(b bench) {
		for _, writer := range []string{"a", "b"} {
			write := message(writer, "1", "write")
			write.Place.Thread = "another topic"
			b.accept(message("a", "1", "run"))
			synctest.Wait()
			request, _ := b.store.NextToExpire()
			b.accept(message("a", "1", "/approve "+request.Code))
			b.accept(write)
			time.Sleep(time.Minute)
			synctest.Wait()
		}
		if !slices.Equal(began, []bool{true, false}) {
			t.Errorf("after the requester's own write and after another's, the call began: %v", began)
		}
	})
}

func TestQuestionThatADeadProcessMayHaveSentCanBeAnswered(t *testing.T) {
	asker := func(_ context.Context, run *Run) error {
		return run.Commit(Change{Pause: &store.Pause{Kind: store.PauseInput}})
	}
	for _, failedBefore := range []bool{false, true} {
		onBench(t, 1, asker, func(b bench) {
			fail := func(in *Bus) {
				prompt, _, _ := in.Outbox().Next(1)
				if err := in.Outbox().Postpone(t.Context(), prompt, time.Now(), errors.New("no connection")); err != nil {
					t.Fatal(err)
				}
			}
			b.accept(message("a", "1", "ask me"))
			time.Sleep(time.Second)
			if failedBefore {
				fail(b.Bus)
			}
			next := New(b.store, *b.config(), quiet)
			fail(next) // as when the platform is not yet connected again
			bench{next, t}.accept(message("a", "1", "the answer"))
			if p, _ := b.store.Pause(1); (p.State == store.PauseAnswered) == failedBefore {
				t.Errorf("with a failure before the restart %v, the question is %s", failedBefore, p.State)
			}
		})
	}
}

func TestBrokenWorkerEndsInANoticeAndFreesItsSlot(t *testing.T) {
	broken := func(ctx context.Context, run *Run) error {
		switch run.Task.Input.Text {
		case "panic":
			panic("a bug")
		case "error":
			return errors.New("a bug")
		case "nothing":
			return nil
		}
		return echo(ctx, run)
	}
	onBench(t, 1, broken, func(b bench) {
		b.accept(message("a", "1", "panic"), message("b", "1", "error"), message("c", "1", "nothing"), message("d", "1", "fine"))
		time.Sleep(time.Minute)
		got := b.shown("1")
		if len(got) != 4 || got[3] != "fine" || strings.Count(strings.Join(got, ""), "went wrong") != 3 {
			t.Errorf("got %q", got)
		}
	})
}

func TestFailedIntakeLeavesNoTrace(t *testing.T) {
	onBench(t, 1, echo, func(b bench) {
		full := errors.New("full")
		in := message("a", "1", "hello")
		in.Key = "k"
		err := b.store.Write(func(tx *store.Tx) error {
			d := &desk{Bus: b.Bus, tx: tx}
			return errors.Join(d.accept(in), d.dispatch(), full) // it fails with the one slot taken
		})
		if !errors.Is(err, full) {
			t.Fatal(err)
		}
		b.accept()
		b.accept(in)
		time.Sleep(time.Minute)
		if got := b.shown("1"); !slices.Equal(got, []string{"hello"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestKeysAreKeptForAWeek(t *testing.T) {
	onBench(t, 1, echo, func(b bench) {
		in := message("a", "1", "hello")
		in.Key = "k"
		for i, wait := range []time.Duration{6 * 24 * time.Hour, 2 * 24 * time.Hour, time.Minute} {
			b.accept(in)
			time.Sleep(wait)
			if got, want := len(b.shown("1")), []int{1, 1, 2}[i]; got != want {
				t.Errorf("after delivery %d there are %d answers, want %d", i+1, got, want)
			}
		}
	})
}

func TestSpoolKeepsOnlyWhatIsOwed(t *testing.T) {
	var spool string
	sender := func(_ context.Context, run *Run) error {
		return run.Commit(Change{End: store.TaskCompleted, Send: []Outbound{{Kind: store.OutboundFile, File: &File{Path: filepath.Join(spool, "owed")}}}})
	}
	onBench(t, 1, sender, func(b bench) {
		spool = b.config().Spool
		for _, name := range []string{"owed", "orphan"} {
			path := filepath.Join(spool, name)
			if err := errors.Join(os.MkdirAll(spool, 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, time.Now(), time.Now())); err != nil {
				t.Fatal(err)
			}
		}
		b.accept(message("a", "1", "send"))
		for _, want := range []int{2, 1} {
			time.Sleep(20 * time.Hour)
			if left, _ := os.ReadDir(spool); len(left) != want || left[want-1].Name() != "owed" {
				t.Errorf("the spool holds %v", left)
			}
		}
	})
}

// TestAnyTrafficIsAnsweredOnceAndInOrder also watches the two limits on running tasks.
func TestAnyTrafficIsAnsweredOnceAndInOrder(t *testing.T) {
	type arrival struct{ Person, Chat, Key, AfterMS int }
	traffic := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) arrival {
		return arrival{rapid.IntRange(0, 2).Draw(t, "person"), rapid.IntRange(0, 5).Draw(t, "chat"), rapid.IntRange(0, 60).Draw(t, "key"), rapid.IntRange(0, 700).Draw(t, "wait")}
	}), 20, 60)
	for seed := range 12 {
		limit := 1 + seed%4
		var mu sync.Mutex
		active := map[store.ConversationID]bool{}
		watched := func(ctx context.Context, run *Run) error {
			mu.Lock()
			if active[run.Task.ConversationID] || len(active) == limit {
				t.Errorf("seed %d: conversation %d starts beside %v", seed, run.Task.ConversationID, active)
			}
			active[run.Task.ConversationID] = true
			mu.Unlock()
			time.Sleep(time.Second)
			mu.Lock()
			delete(active, run.Task.ConversationID)
			mu.Unlock()
			return echo(ctx, run)
		}
		onBench(t, limit, watched, func(b bench) {
			seen, want := map[int]bool{}, map[[2]int][]string{}
			for _, a := range traffic.Example(seed) {
				time.Sleep(time.Duration(a.AfterMS) * time.Millisecond)
				in := message(fmt.Sprint(a.Person), fmt.Sprint(a.Chat), fmt.Sprint(a.Person, ":", a.Key))
				in.Key = fmt.Sprint(a.Key)
				b.accept(in)
				if at := [2]int{a.Chat, a.Person}; !seen[a.Key] {
					seen[a.Key], want[at] = true, append(want[at], in.Message.Text)
				}
			}
			time.Sleep(time.Hour)
			for chat := range 6 {
				for person := range 3 {
					got := slices.DeleteFunc(b.shown(fmt.Sprint(chat)), func(s string) bool { return !strings.HasPrefix(s, fmt.Sprint(person, ":")) })
					if !slices.Equal(got, want[[2]int{chat, person}]) {
						t.Errorf("seed %d: chat %d got %v, want %v", seed, chat, got, want[[2]int{chat, person}])
					}
				}
			}
		})
	}
}

var openToAll = map[string][]string{"test": {Everyone}}
