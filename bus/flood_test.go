package bus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/store"
)

func (b bench) notices() int {
	return strings.Count(strings.Join(b.shown("a"), "\n"), "I have not taken this message")
}

func (b bench) load(person string) store.Load {
	b.t.Helper()
	load, err := b.store.LoadOf(PersonID("test:"+person), 1)
	if err != nil {
		b.t.Fatal(err)
	}
	return *load
}

func stuck(ctx context.Context, _ *Run) error {
	<-ctx.Done()
	return nil
}

func TestRefusalLastsAMinuteAndLeavesStopWorking(t *testing.T) {
	onBench(t, 4, stuck, func(b bench) {
		flood := func() {
			for range 400 {
				b.accept(message("bob", "a", "more"))
			}
		}
		flood()
		if queued := b.load("bob").Queued; queued < maxQueued || queued >= maxQueued+lookEvery || b.notices() != 1 {
			t.Errorf("%d are queued, with %d notices", queued, b.notices())
		}
		b.accept(message("ada", "a", "hello"), message("bob", "a", "/stop"), message("bob", "a", "too soon"))
		if bob, ada := b.load("bob"), b.load("ada"); bob.Busy != 0 || ada.Busy != 1 {
			t.Errorf("after /stop, Bob has %+v and Ada %+v", bob, ada)
		}
		time.Sleep(refusedFor)
		if b.accept(message("bob", "a", "again")); b.load("bob").Queued != 1 || b.notices() != 1 {
			t.Errorf("a minute later, Bob has %+v", b.load("bob"))
		}
	})
}

func TestUnsentRepliesCountAgainstWhoeverCausedThem(t *testing.T) {
	onBench(t, 4, echo, func(b bench) {
		for range 55 {
			b.accept(message("bob", "a", "more"))
			time.Sleep(1001 * time.Millisecond)
		}
		for range 100 {
			b.accept(message("eve", "a", "/help"), message("eve", "a", "/nonsense"), Inbound{Place: Place{Channel: "test", Chat: "a"}, Sender: Sender{ID: "eve"}, Press: "none:y"})
		}
		if shown := len(b.shown("a")); shown != maxOwed+maxReplies+2 || b.notices() != 2 {
			t.Errorf("the chat is owed %d messages, with %d notices", shown, b.notices())
		}
		for range 2 * lookEvery {
			b.accept(message("ada", "a", "/whoami"), message("ada", "a", "hello"))
		}
		if b.notices() != 2 {
			t.Error("Ada is refused for what others have done")
		}
	})
}

func TestWhatIsNotStoredCountsForNothing(t *testing.T) {
	onBench(t, 1, stuck, func(b bench) {
		large := message("bob", "a", strings.Repeat("x", maxDailyText+1))
		_ = b.transact(func(d *desk) error { return errors.Join(d.accept(large), io.ErrShortWrite) }) // as on a full disk
		if b.accept(message("bob", "a", "hello"), large); b.load("bob") != (store.Load{Busy: 1}) || b.notices() != 1 {
			t.Errorf("Bob has %+v, and the chat %.200q", b.load("bob"), b.shown("a"))
		}
	})
}

// A generousPort has files of 300 MB, and tries a download twice.
type generousPort struct{ silentPort }

func (generousPort) Read(p []byte) (int, error) { return len(p), nil }

func (p generousPort) Download(_ context.Context, _ Attachment, save func(io.Reader) error) error {
	if save(io.LimitReader(p, 300<<20)) == nil {
		return nil
	}
	return errors.New("it was tried again")
}

func TestFilesOfADayAreBounded(t *testing.T) {
	download := func(ctx context.Context, run *Run) error {
		saved, err := -1, error(nil)
		for ; err == nil && saved < 10; saved++ {
			err = run.Download(ctx, Attachment{Channel: "test"}, func(content io.Reader) error {
				_, err := io.Copy(io.Discard, content)
				return err
			})
		}
		return run.Commit(Change{End: store.TaskCompleted, Send: []Outbound{{Kind: store.OutboundReply, Text: fmt.Sprint(saved, " ", errors.Is(err, errDailyFiles))}}})
	}
	onBench(t, 1, download, func(b bench) {
		b.Attach("test", generousPort{})
		for _, step := range []struct {
			person string
			after  time.Duration
		}{{"bob", time.Second}, {"bob", time.Second}, {"ada", 24 * time.Hour}, {"bob", time.Second}} {
			b.accept(message(step.person, "a", "files"))
			time.Sleep(step.after)
			b.tabs.Purge() // as a restart does
		}
		if got := strings.Join(b.shown("a"), ", "); got != "6 true, 0 true, 6 true, 6 true" {
			t.Errorf("got %s", got)
		}
	})
}

func TestTextOfADayIsCountedAcrossRestarts(t *testing.T) {
	onBench(t, 1, stuck, func(b bench) {
		today := store.Now().Day()
		counted := func() int64 {
			n, err := b.store.BytesSent(today, store.VolumeText, "test:bob")
			if err != nil {
				t.Fatal(err)
			}
			return n
		}
		if b.accept(message("bob", "a", "hello")); counted() != 0 {
			t.Error("a short message has had its count stored")
		}
		const earlier = maxDailyText - 3*textGrain/2
		if err := b.store.Write(func(tx *store.Tx) error { return tx.AddBytesSent(today, store.VolumeText, "test:bob", earlier) }); err != nil {
			t.Fatal(err)
		}
		for range 4 {
			b.accept(message("bob", "a", strings.Repeat("x", textGrain/4)))
		}
		if counted() != earlier+textGrain+5 || b.notices() != 0 {
			t.Errorf("%d bytes are counted, with %d notices", counted(), b.notices())
		}
		b.tabs.Purge() // as a restart does
		long := strings.Repeat("x", textGrain)
		if b.accept(message("bob", "a", long), message("ada", "a", long)); b.load("bob").Queued != 4 || b.load("ada").Queued != 1 || b.notices() != 1 {
			t.Errorf("Bob has %+v, Ada %+v, and there are %d notices", b.load("bob"), b.load("ada"), b.notices())
		}
	})
}
