package wire

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clawgate/clawgate/channels"
)

// stableAfter is how long an attempt must last for its failure to count as a first one.
const stableAfter = 2 * time.Minute

// Persist repeats attempt until it succeeds, and is false if ctx ended first. It
// reports each failure, and waits from half a second up to 15, or as [After] asks.
// An attempt that holds a connection for as long as it can never succeeds, and so is repeated for good.
func Persist(ctx context.Context, report func(error), attempt func() error) bool {
	pauses := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, MaxInterval: 15 * time.Second, Multiplier: 2, RandomizationFactor: 0.25}
	for {
		began := time.Now()
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return ctx.Err() == nil
		}
		report(err)
		if time.Since(began) > stableAfter {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if asked, ok := errors.AsType[*channels.SendError](err); ok {
			pause = max(pause, asked.RetryAfter)
		}
		if !Sleep(ctx, pause) {
			return false
		}
	}
}

// After marks a failure after which [Persist] must wait at least that long.
func After(wait time.Duration, err error) error {
	return &channels.SendError{Failure: channels.Throttled, RetryAfter: wait, Err: err}
}

// Sleep waits, and is false if ctx has ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
