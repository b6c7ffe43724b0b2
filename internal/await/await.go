// Package await has the ways of waiting that end with a context.
package await

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Next receives from c, and is false if ctx has ended first.
func Next[T any](ctx context.Context, c <-chan T) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// Sleep waits for d, and is false if ctx has ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		Next(ctx, time.After(d))
	}
	return ctx.Err() == nil
}

// A Bell wakes the one goroutine that receives from it. Rings that come while that is busy count as one.
type Bell chan struct{}

// NewBell returns a bell that has not rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Lock locks a file against other processes, making it and its folder if need be.
// When patience runs out, the error is [context.DeadlineExceeded].
func Lock(ctx context.Context, path string, patience time.Duration) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(path)
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	return lock, err
}
