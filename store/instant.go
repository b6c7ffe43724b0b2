package store

import "time"

// An Instant is a time in Unix milliseconds. Zero means none.
type Instant int64

// Now returns the current Instant.
func Now() Instant { return Instant(time.Now().UnixMilli()) }

// Time returns the instant in the local zone.
func (i Instant) Time() time.Time { return time.UnixMilli(int64(i)) }

// Add returns the instant that comes d later.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d.Milliseconds()) }
