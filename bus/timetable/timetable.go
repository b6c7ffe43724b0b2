// Package timetable reads schedules and time zones, and says when a schedule is next due.
//
// A cron expression speaks of the clock on the wall. Each time that it names is
// due at the first instant at which the zone's clock shows that time or a later
// one. So a time that a clock change repeats is due once, and those that it
// skips are due together, at the change.
package timetable

import "time"

// A Timetable is a series of times.
type Timetable interface {
	// Next returns the first time after t, or the zero Time if there is none.
	Next(t time.Time) time.Time
	// Often reports whether some of its times are less than a minute apart.
	Often() bool
}

// Once is a single time.
type Once time.Time

// Next is [Timetable.Next].
func (o Once) Next(t time.Time) time.Time {
	if time.Time(o).After(t) {
		return time.Time(o)
	}
	return time.Time{}
}

// Often is [Timetable.Often].
func (Once) Often() bool { return false }

// An Interval repeats by elapsed time, whatever clocks show. It does not drift with late firings.
type Interval struct {
	From  time.Time
	Every time.Duration
}

// Next is [Timetable.Next].
func (i Interval) Next(t time.Time) time.Time {
	return i.From.Add((max(t.Sub(i.From), 0)/i.Every + 1) * i.Every)
}

// Often is [Timetable.Often].
func (i Interval) Often() bool { return i.Every < time.Minute }

// Count returns how many times come after from and no later than to, but at most limit.
func Count(table Timetable, from, to time.Time, limit int) (n int) {
	for t := table.Next(from); n < limit && !t.IsZero() && !t.After(to); t = table.Next(t) {
		n++
	}
	return n
}
