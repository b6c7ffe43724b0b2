package self

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Within does a copy's work, and gives up with tooMuch once the process holds more
// than so many bytes. The work is not stopped, so the copy must then end. Unlike
// a limit that the system sets, this works everywhere, and can give the reason.
func Within(memory uint64, tooMuch error, work func() error) error {
	debug.SetMemoryLimit(int64(memory / 4 * 3)) // so that garbage does not count
	done := make(chan error, 1)
	go func() { done <- work() }()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case err := <-done:
			return err
		case <-tick:
			if metrics.Read(samples); samples[0].Value.Uint64()-samples[1].Value.Uint64() > memory {
				return tooMuch
			}
		}
	}
}
