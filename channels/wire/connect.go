package wire

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/await"
)

// A Pace spaces attempts: by First after a failure, and then by twice as much each time, up to Longest.
type Pace struct {
	First, Longest time.Duration
	// Stable is how long an attempt must last for its failure to count as a first one.
	Stable time.Duration
}

// Persist repeats attempt until it succeeds, and is false if ctx ended first. It
// reports each failure, and waits from half a second up to 15, or as [After] asks.
// An attempt that holds a connection for as long as it can never succeeds, and so is repeated for good.
func Persist(ctx context.Context, report func(error), attempt func() error) bool {
	return Pace{First: 500 * time.Millisecond, Longest: 15 * time.Second, Stable: 2 * time.Minute}.Persist(ctx, report, attempt)
}

// Persist is the function [Persist] at a platform's own pace, give or take a quarter.
func (p Pace) Persist(ctx context.Context, report func(error), attempt func() error) bool {
	pauses := backoff.ExponentialBackOff{InitialInterval: p.First, MaxInterval: p.Longest, Multiplier: 2, RandomizationFactor: 0.25}
	for {
		began := time.Now()
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return ctx.Err() == nil
		}
		report(err)
		if time.Since(began) > p.Stable {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if asked, ok := errors.AsType[*channels.SendError](err); ok {
			pause = max(pause, asked.RetryAfter)
		}
		if !await.Sleep(ctx, pause) {
			return false
		}
	}
}

// After marks a failure after which [Persist] must wait at least that long.
func After(wait time.Duration, err error) error {
	return &channels.SendError{Failure: channels.Throttled, RetryAfter: wait, Err: err}
}
