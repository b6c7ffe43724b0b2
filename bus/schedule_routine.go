package bus

import (
	"context"
	"fmt"
	"time"

	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/store"
)

// A Round is one run of a routine: a recurring job that is the gateway's own.
type Round struct {
	Tx *store.Tx
	// Since is when the routine last ran, or was first known.
	Since store.Instant

	desk *desk
}

// Background queues work about a conversation, on someone's account, as [Change.Background] does.
func (r Round) Background(about store.ConversationID, requester PersonID, tasks ...store.Task) error {
	l, err := r.desk.line(about)
	if err != nil {
		return err
	}
	return r.desk.queueBackground(l, requester, "", tasks...)
}

type routine struct {
	name  string
	table timetable.Timetable
	run   func(Round) error
	// next is when to look at the routine's row again. It belongs to the timer.
	next store.Instant
}

// Every adds a routine, with a cron expression in the server's zone. run is called in the transaction
// that records the round, so what it writes happens once for each time, and once for all that a downtime
// missed. It must be quick, and leave model calls to the tasks that it queues. If it fails, its
// writes are undone, and it is tried again at its next time or the next start.
func (b *Bus) Every(name, expression string, run func(Round) error) error {
	table, err := timetable.ParseCron(expression, time.Local)
	if err != nil {
		return fmt.Errorf("schedule %s: %w", name, err)
	}
	b.routines = append(b.routines, &routine{name: name, table: table, run: run})
	return nil
}

// runRoutines runs those that are due, and returns when to look again, if that is before next.
func (b *Bus) runRoutines(ctx context.Context, next store.Instant) store.Instant {
	for _, r := range b.routines {
		if now := store.Now(); r.next <= now {
			r.next = r.after(now)
			b.logFailure("run the routine "+r.name, b.persist(ctx, r.runIfDue))
		}
		next = min(next, r.next)
	}
	return next
}

func (r *routine) runIfDue(d *desk) error {
	since, err := d.tx.RoutineDoneTo(r.name)
	if err != nil || r.after(since) > d.tx.Now {
		return err
	}
	if err := r.run(Round{d.tx, since, d}); err != nil {
		return err
	}
	return d.tx.FinishRoutine(r.name)
}

func (r *routine) after(t store.Instant) store.Instant {
	if next := r.table.Next(t.Time()); !next.IsZero() {
		return store.Instant(next.UnixMilli())
	}
	return 1 << 62 // never
}
