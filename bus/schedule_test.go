package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

// serve runs a bus until the function that it returns is called.
func serve(t testing.TB, b *Bus) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- b.Run(ctx, echo) }()
	return func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func openStore(t testing.TB) *store.Store {
	return storetest.Open(t, t.TempDir(), quiet)
}

// asPerson runs a change to the jobs of a chat.
func (b *Bus) asPerson(person, chat string, change func(Jobs) error) error {
	return b.transact(func(d *desk) error {
		in := message(person, chat, "")
		l, err := d.lineAt(in.Place)
		if err != nil {
			return err
		}
		return change(Jobs{d, l, in.Person(), d.IsAdmin(in.Person())})
	})
}

func TestRoutineRunsOnceForEachTimeAndOnceAfterDowntime(t *testing.T) {
	s := openStore(t)
	synctest.Test(t, func(t *testing.T) {
		defer s.Close()
		var rounds []string
		var failure error
		live := func(d time.Duration) {
			b := New(s, Config{Members: openToAll, MaxRunning: 1}, quiet)
			err := b.Every("review", "0 1 * * *", func(Round) error {
				rounds = append(rounds, time.Now().Format("2 15:04"))
				return failure
			})
			if err != nil {
				t.Fatal(err)
			}
			defer serve(t, b)()
			time.Sleep(d)
		}
		now := time.Now()
		time.Sleep(time.Until(time.Date(2000, 1, 3, 0, 0, 0, 0, now.Location())))
		live(26 * time.Hour)
		live(time.Hour)
		time.Sleep(5 * 24 * time.Hour)
		failure = errors.New("not today")
		live(time.Hour)
		failure = nil
		live(time.Hour)
		live(time.Hour)
		if want := []string{"3 01:00", "4 01:00", "9 03:00", "9 04:00"}; !slices.Equal(rounds, want) {
			t.Errorf("rounds at %q, want %q", rounds, want)
		}
	})
}

func TestAJobFiresOnceForATimeThatComesRoundAgain(t *testing.T) {
	onBench(t, 1, echo, func(b bench) {
		job := &store.Job{Message: "once", Reminder: true, At: store.Now().Add(time.Second)}
		if err := b.asPerson("1", "chat", func(j Jobs) error { return j.Add(job) }); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		// As if the host's clock had been put back.
		if err := b.store.Write(func(tx *store.Tx) error { return tx.SaveJob(job) }); err != nil {
			t.Fatal(err)
		}
		b.rearm.Ring()
		time.Sleep(time.Minute)
		if got := b.shown("chat"); len(got) != 1 {
			t.Errorf("the chat got %q", got)
		}
	})
}

func TestAnothersOutboundDoesNotHoldUpAReminder(t *testing.T) {
	onBench(t, 1, echo, func(b bench) {
		b.accept(message("2", "other", "/help")) // its reply stays in the outbox, under the id of a reminder long gone
		job := &store.Job{Message: "monthly", Reminder: true, At: store.Now().Add(time.Second), OutboundID: 1}
		if err := b.asPerson("1", "chat", func(j Jobs) error { return j.Add(job) }); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		if got := b.shown("chat"); len(got) != 1 {
			t.Errorf("the chat got %q", got)
		}
	})
}

func TestNoJobCrossesItsScope(t *testing.T) {
	type deed struct{ what, person, chat, id, wait int }
	changes := []func(Jobs, store.JobID) (*store.Job, error){Jobs.Find, Jobs.Pause, Jobs.Resume, Jobs.Run, Jobs.Remove}
	deeds := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) deed {
		return deed{rapid.IntRange(0, 7).Draw(t, "what"), rapid.IntRange(0, 3).Draw(t, "person"), rapid.IntRange(0, 2).Draw(t, "chat"), rapid.IntRange(0, 99).Draw(t, "id"), rapid.IntRange(0, 20).Draw(t, "wait")}
	}), 60, 80)
	for seed := range 8 {
		onBench(t, 2, echo, func(b bench) {
			b.config().Operators = []PersonID{"test:0"}
			var made []deed // by id, from 1
			stored := func(id store.JobID) string {
				jobs, err := b.store.JobsBy(PersonID(fmt.Sprint("test:", made[id-1].person)))
				return fmt.Sprint(slices.DeleteFunc(jobs, func(j store.JobRecord) bool { return j.ID != id }), err)
			}
			for _, d := range deeds.Example(seed) {
				time.Sleep(time.Duration(d.wait) * time.Second)
				synctest.Wait()
				person, chat := strconv.Itoa(d.person), strconv.Itoa(d.chat)
				if d.what >= len(changes) || len(made) == 0 {
					job := &store.Job{Message: "of chat " + chat, Reminder: d.id%2 == 0, Every: 3 * time.Minute}
					if err := b.asPerson(person, chat, func(j Jobs) error { return j.Add(job) }); err != nil {
						t.Fatalf("seed %d: %v", seed, err)
					}
					made = append(made, d)
					continue
				}
				id := store.JobID(d.id%len(made) + 1)
				owner, before := made[id-1], stored(id)
				allowed := owner.chat == d.chat && (d.what == 0 || d.person == 0 || d.person == owner.person)
				var outcome error
				err := b.asPerson(person, chat, func(j Jobs) error {
					_, outcome = changes[d.what](j, id)
					listed, err := j.List(100, 0)
					if slices.ContainsFunc(listed, func(job *store.Job) bool { return made[job.ID-1].chat != d.chat }) {
						t.Errorf("seed %d: chat %s lists another's job", seed, chat)
					}
					return err
				})
				gone, barred := strings.HasPrefix(before, "[]"), strings.Contains(fmt.Sprint(outcome), "no such job") || strings.Contains(fmt.Sprint(outcome), "someone else's")
				if err != nil || barred != (gone || !allowed) || !allowed && stored(id) != before {
					t.Fatalf("seed %d: %+v on the job of %+v: %v, %v", seed, d, owner, outcome, err)
				}
			}
			time.Sleep(4 * time.Minute)
			heard := 0
			for chat := range 3 {
				for _, got := range b.shown(strconv.Itoa(chat)) {
					if heard++; !strings.HasSuffix(got, fmt.Sprint("of chat ", chat)) {
						t.Errorf("seed %d: chat %d got %q", seed, chat, got)
					}
				}
			}
			if heard == 0 {
				t.Errorf("seed %d: no job fired", seed)
			}
		})
	}
}
