package bus

import (
	"context"
	"time"

	"github.com/clawgate/clawgate/store"
)

const (
	sweepEvery = 6 * time.Hour
	// firstLook and firstSweep keep the timer out of the way of a start's first answers.
	firstLook  = 20 * time.Millisecond
	firstSweep = time.Minute
	// longestSleep bounds how late a row can be after the host was suspended or its clock was set, which timers do not notice.
	longestSleep = time.Minute
)

// keepTime acts on rows as they fall due, and sleeps in between.
func (b *Bus) keepTime(ctx context.Context) {
	due, sweep := time.NewTimer(firstLook), time.NewTimer(firstSweep)
	defer due.Stop()
	defer sweep.Stop()
	var next store.Instant
	sleep := func() { due.Reset(min(time.Until(next.Time()), longestSleep)) }
	for {
		select {
		case <-ctx.Done():
			return
		case <-sweep.C:
			b.working.Go(func() { // nothing that is due waits for it
				b.logFailure("remove old records", b.store.Sweep(ctx))
				b.logFailure("tidy the spool", b.sweepSpool())
				sweep.Reset(sweepEvery)
			})
			continue
		case <-due.C:
			if store.Now() < next {
				sleep()
				continue
			}
		case <-b.rearm:
		}
		if b.unlisted.Load() {
			b.logFailure("take up waiting tasks", ignoreOutage(b.takeUp()))
		}
		err := b.persist(ctx, func(d *desk) (err error) {
			next, err = d.fireDue()
			return err
		})
		if err != nil {
			b.logFailure("act on what is due", ignoreOutage(err))
			next = store.Now().Add(time.Minute)
		}
		next = b.runRoutines(ctx, next)
		sleep()
	}
}

// fireDue acts on all that is due, and returns when to look again. Each kind of row brings that time forward to its own next.
func (d *desk) fireDue() (next store.Instant, err error) {
	next = d.tx.Now.Add(sweepEvery)
	for _, fire := range []func(store.Instant) (store.Instant, error){d.showHeldReports, d.fireJobs, d.releaseAlbums, d.expirePauses} {
		if next, err = fire(next); err != nil {
			return 0, err
		}
	}
	return next, nil
}
