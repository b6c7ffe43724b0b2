package bus

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

// A family is a worker whose tasks start children, ask, fail and dawdle, each by the number that is its input.
type family struct {
	t  *testing.T
	mu sync.Mutex
	// collected counts, by commits that are on disk, how often each outcome was taken in.
	collected map[store.TaskID]int
}

const familyWidth = 2

func (f *family) work(ctx context.Context, run *Run) error {
	seed, _ := strconv.ParseUint(run.Task.Input.Text, 10, 64)
	random := rand.New(rand.NewPCG(seed, 0))
	pace, asks, fails, children := time.Duration(random.IntN(3000))*time.Millisecond, random.IntN(6) == 0, random.IntN(6) == 0, random.IntN(5)
	if run.Task.Brief != nil && run.Task.Brief.Label == "grandchild" {
		children = 0
	}
	step := []store.Step{{Role: store.RoleAssistant}}
	for {
		select {
		case <-time.After(pace):
		case <-ctx.Done():
			return nil
		}
		ended, err := run.Ended()
		if err != nil {
			return err
		}
		var change Change
		switch {
		case len(run.Steps) == 0:
			change.Steps = step
			for range children {
				brief := store.Brief{Label: "child", Width: familyWidth, Timeout: time.Duration(2+random.IntN(20)) * time.Second}
				if run.Task.ParentID != 0 {
					brief.Label = "grandchild"
				}
				change.Start = append(change.Start, store.Task{Input: Message{Text: fmt.Sprint(random.Uint32())}, Brief: &brief})
			}
		case len(run.Steps) == 1 && asks && run.Pause == nil:
			change.Pause = &store.Pause{Kind: []store.PauseKind{store.PauseInput, store.PauseApproval}[seed%2]}
		case len(run.Steps) == 1:
			change.Steps = step
		case fails: // whatever its children are doing
			change.End, change.Send = store.TaskFailed, []Outbound{{Kind: store.OutboundFailure, Text: "failed"}}
		case len(run.Children)+len(ended) > 0:
			change.Wait = true
			for _, child := range ended {
				if child.State == store.TaskCompleted && child.Outcome != child.Input.Text {
					f.t.Errorf("task %d answered %q, and its parent got %q", child.ID, child.Input.Text, child.Outcome)
				}
				change.Collected = append(change.Collected, child.ID)
			}
		default:
			change.End, change.Send = store.TaskCompleted, []Outbound{{Kind: store.OutboundReply, Text: run.Task.Input.Text}}
		}
		if err := run.Commit(change); err != nil {
			return err
		}
		f.mu.Lock()
		for _, id := range change.Collected {
			f.collected[id]++
		}
		f.mu.Unlock()
	}
}

// tasks returns every task in the store by its id, and checks what must hold at any instant.
func (f *family) tasks(s *store.Store) map[store.TaskID]*store.Task {
	all, begun := map[store.TaskID]*store.Task{}, map[store.TaskID]int{}
	for id := store.TaskID(1); ; id++ {
		task, err := s.Task(id)
		if task == nil {
			if err != nil {
				f.t.Fatal(err)
			}
			return all
		}
		if all[id] = task; task.ParentID == 0 || task.EndedAt != 0 {
			continue
		}
		if all[task.ParentID].EndedAt != 0 {
			f.t.Errorf("task %d is %s, but its parent has ended", id, task.State)
		}
		if begun[task.ParentID] += min(task.Lease, 1); begun[task.ParentID] > familyWidth {
			f.t.Errorf("task %d has more than %d children under way", task.ParentID, familyWidth)
		}
	}
}

func TestAnyFamilyOfTasksEndsWithNoOrphanAndEachOutcomeTakenOnce(t *testing.T) {
	type event struct {
		What          string
		Chat, AfterMS int
		Seed          uint32
	}
	events := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) event {
		what := rapid.SampledFrom([]string{"work", "work", "work", "work", "work", "/stop", "/new", "restart", "crash"})
		return event{what.Draw(t, "what"), rapid.IntRange(0, 2).Draw(t, "chat"), rapid.IntRange(500, 9000).Draw(t, "wait"), rapid.Uint32().Draw(t, "seed")}
	}), 10, 16)
	states := map[store.TaskState]int{}
	for seed := range 8 {
		s := storetest.Open(t, t.TempDir(), quiet)
		synctest.Test(t, func(t *testing.T) {
			defer s.Close()
			f := &family{t: t, collected: map[store.TaskID]int{}}
			var b bench
			var stop func(crash bool)
			start := func() {
				b = bench{New(s, Config{MaxRunning: 1 + seed*seed}, quiet), t}
				b.Attach("test", silentPort{})
				ctx, cancel := context.WithCancel(t.Context())
				ended := make(chan error)
				go func() { ended <- b.Run(ctx, f.work) }()
				stop = func(crash bool) {
					before := f.tasks(s)
					cancel()
					err := <-ended
					for id, task := range f.tasks(s) {
						if err == nil && crash && running(before[id]) && queued(task) { // as a dead process leaves it
							err = s.Write(func(tx *store.Tx) error { return tx.ClaimTask(task, 0) })
						}
					}
					if err != nil {
						t.Error(err)
					}
				}
				synctest.Wait()
			}
			start()
			for _, e := range events.Example(seed) {
				switch e.What {
				case "restart", "crash":
					stop(e.What == "crash")
					start()
				case "work":
					b.accept(message("a", fmt.Sprint(e.Chat), fmt.Sprint(e.Seed)))
				default:
					b.accept(message("a", fmt.Sprint(e.Chat), e.What))
				}
				time.Sleep(time.Duration(e.AfterMS) * time.Millisecond)
				synctest.Wait()
				f.tasks(s)
			}
			for range 200 { // approvals are left to expire, and so is every other question
				time.Sleep(13 * time.Hour)
				synctest.Wait()
				if p, _ := s.NextToExpire(); p == nil {
					break
				} else if c, _ := s.Conversation(p.ConversationID); p.ID%2 == 0 {
					b.accept(Inbound{Place: PlaceOf(c.Chat, ""), Sender: Sender{ID: "a"}, Message: Message{Text: "0"}})
				}
			}
			stop(false)

			all := f.tasks(s)
			for id, task := range all {
				parent := all[task.ParentID]
				if parent != nil {
					states[task.State]++
				}
				if task.EndedAt == 0 {
					t.Errorf("seed %d: task %d is still %s", seed, id, task.State)
				}
				if n := f.collected[id]; n > 1 || n == 0 && parent != nil && parent.State == store.TaskCompleted {
					t.Errorf("seed %d: the outcome of task %d was collected %d times", seed, id, n)
				}
			}
			for id := store.PauseID(1); ; id++ {
				p, _ := s.Pause(id)
				if p == nil {
					break
				}
				if p.DecidedAt == 0 {
					t.Errorf("seed %d: pause %d is still %s", seed, id, p.State)
				}
			}
		})
		s.Close()
	}
	if len(states) != 4 {
		t.Errorf("the children ended as %v, which is not in every way", states)
	}
}

// A watcher is a port that counts its wake-ups.
type watcher struct {
	silentPort
	wakes chan struct{}
}

func (w watcher) Wake(ChatID, string) { w.wakes <- struct{}{} }

func TestTerminalIsWokenAndAtRestWhenChildrenWaitForThePerson(t *testing.T) {
	worker := func(_ context.Context, run *Run) error {
		if run.Task.ParentID != 0 {
			time.Sleep(time.Duration(run.Task.ID) * time.Second)
			return run.Commit(Change{Pause: &store.Pause{Kind: store.PauseInput}})
		}
		child := store.Task{Brief: &store.Brief{Width: 2}}
		return run.Commit(Change{Start: []store.Task{child, child, child}, Wait: true})
	}
	onBench(t, 4, worker, func(b bench) {
		terminal := watcher{wakes: make(chan struct{}, 100)}
		b.Attach("test", terminal)
		b.accept(message("a", "1", "work"))
		for busy := true; busy; _, busy, _ = b.Outbox().Collect(Place{Channel: "test", Chat: "1"}) {
			select {
			case <-terminal.wakes:
			case <-time.After(time.Minute):
				t.Fatal("the terminal would never take the answer")
			}
		}
	})
}

func TestProgressThatIsPutOffIsShownLater(t *testing.T) {
	worker := func(ctx context.Context, run *Run) error {
		for done := range 3 {
			if err := run.Commit(Change{Progress: &store.Progress{Label: "Job", Done: done, Total: 9}}); err != nil {
				return err
			}
		}
		err := run.Commit(Change{Progress: &store.Progress{News: "news"}})
		<-ctx.Done()
		return err
	}
	onBench(t, 1, worker, func(b bench) {
		b.accept(message("a", "1", "work"))
		time.Sleep(time.Minute)
		first, _, _ := b.Outbox().Collect(Place{Channel: "test", Chat: "1"})
		if len(first) != 1 {
			t.Fatalf("%d messages have piled up", len(first))
		}
		if err := b.Outbox().Advance(t.Context(), first[0], "1", true, nil); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		if got := b.shown("1"); !slices.EqualFunc(got, []string{"2 done, 0 failed, 7 remaining\n\nnews"}, strings.HasSuffix) {
			t.Errorf("got %q", got)
		}
	})
}
