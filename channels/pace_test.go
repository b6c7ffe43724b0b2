package channels

import (
	"flag"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the properties. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A send is one use of a pacer. The platform counts it between its way there and its way back.
type send struct {
	start, there, back time.Duration
	droppable          bool
}

// counted runs the sends side by side, and returns when the platform counted each, in order.
func counted(t *testing.T, rates []Rate, sends []send) (times []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		p, began := newPacer(rates), time.Now()
		var mu sync.Mutex
		var senders sync.WaitGroup
		for _, s := range sends {
			senders.Go(func() {
				time.Sleep(s.start)
				var done func()
				if s.droppable {
					done, _ = p.spare()
				} else {
					done, _ = p.wait(t.Context())
				}
				if done == nil {
					return
				}
				time.Sleep(s.there)
				mu.Lock()
				times = append(times, time.Since(began))
				mu.Unlock()
				time.Sleep(s.back)
				done()
			})
		}
		senders.Wait()
	})
	return times
}

func TestPacerExceedsNoWindowAsThePlatformCountsIt(t *testing.T) {
	upTo := func(tenths int) *rapid.Generator[time.Duration] {
		return rapid.Map(rapid.IntRange(0, tenths), func(n int) time.Duration { return time.Duration(n) * time.Second / 10 })
	}
	rapid.Check(t, func(r *rapid.T) {
		rates := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) Rate {
			return Rate{Count: rapid.IntRange(1, 6).Draw(r, "count"), Per: time.Second + upTo(50).Draw(r, "period")}
		}), 1, 2).Draw(r, "rates")
		// Each call takes less than two periods, past which it counts as hung.
		sends := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) send {
			return send{upTo(100).Draw(r, "start"), upTo(14).Draw(r, "there"), upTo(5).Draw(r, "back"), rapid.Bool().Draw(r, "droppable")}
		}), 10, 40).Draw(r, "sends")

		times := counted(t, rates, sends)
		if due := slices.DeleteFunc(sends, func(s send) bool { return s.droppable }); len(times) < len(due) {
			r.Fatalf("only %d of %d messages were sent", len(times), len(due))
		}
		for _, rate := range rates {
			for i := rate.Count; i < len(times); i++ {
				if times[i]-times[i-rate.Count] < rate.Per {
					r.Fatalf("messages at %v exceed %v", times[i-rate.Count:i+1], rate)
				}
			}
		}
	})
}

func TestPacerUsesTheWholeRate(t *testing.T) {
	got := counted(t, []Rate{{Count: 2, Per: time.Second}, {Count: 4, Per: time.Minute}}, make([]send, 5))
	if want := []time.Duration{0, 0, time.Second, time.Second, time.Minute}; !slices.Equal(got, want) {
		t.Errorf("sent at %v, want %v", got, want)
	}
}

func TestHungCallHoldsItsSlotForTwoPeriods(t *testing.T) {
	got := counted(t, []Rate{{Count: 1, Per: time.Second}}, []send{{back: time.Hour}, {start: time.Millisecond}})
	if want := []time.Duration{0, 2 * time.Second}; !slices.Equal(got, want) {
		t.Errorf("sent at %v, want %v", got, want)
	}
}
