package gateway

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// restAfter is how long after its last turn a gateway counts as at rest.
	restAfter = 3 * time.Second
	// worthReturning is the least garbage for which a collection is forced. A
	// plain turn makes a small part of it, so a quiet gateway seldom collects.
	worthReturning = 1 << 20
)

// rest gives memory back to the system whenever the timer, which turns keep
// putting off, fires. Left alone, Go would keep a burst's garbage for minutes.
func rest(ctx context.Context, timer *time.Timer) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for returnedAt := uint64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		if metrics.Read(allocated); allocated[0].Value.Uint64()-returnedAt >= worthReturning {
			returnedAt = allocated[0].Value.Uint64()
			debug.FreeOSMemory()
		}
	}
}
