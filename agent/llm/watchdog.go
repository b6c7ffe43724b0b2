package llm

import (
	"fmt"
	"time"
)

const (
	// stallFraction is the part of the timeout after which a stream that has gone dead is tried again.
	stallFraction = 5
	// wholeTimeouts bounds a reply that keeps coming: by default, at an hour.
	wholeTimeouts = 12
	// runawayBytes, for each token of the output cap, show that a server does not keep to it.
	runawayBytes = 64
	// afterFinish is how long a server may stay silent once its reply is
	// complete, before we stop waiting for token counts or the end of the body.
	afterFinish = 2 * time.Second
)

// A watchdog cancels a request that is getting nowhere, and leaves a slow one
// alone. Only the goroutine that reads the reply may use it.
type watchdog struct {
	timer   *time.Timer
	timeout time.Duration // the longest wait for output, be it the first or the next
	stall   time.Duration // the same after output, while not even a keep-alive arrives
	whole   time.Duration // for all of the reply
	runaway int           // the size from which that is only timeout
	began   time.Time
	output  time.Time     // the latest, or zero
	wait    time.Duration // from then until the timer fires
}

func newWatchdog(config *Config, quirks quirk, cancel func()) watchdog {
	timeout := config.timeout()
	w := watchdog{
		timer: time.AfterFunc(timeout, cancel), began: time.Now(), runaway: runawayBytes * config.outputCap(),
		timeout: timeout, stall: timeout / stallFraction, whole: wholeTimeouts * timeout,
	}
	if quirks.has(longPauses | responsesAPI) { // there a model may reason, unheard, after its first words
		w.stall = timeout
	}
	return w
}

// progressed notes that the reply has grown to size bytes.
func (w *watchdog) progressed(size int) {
	if w.output = time.Now(); size > w.runaway {
		w.whole = w.timeout
	}
	w.wait = min(w.stall, w.left())
	w.timer.Reset(w.wait)
}

func (w *watchdog) left() time.Duration { return w.whole - w.output.Sub(w.began) }

// keptAlive notes that the server is there, though it has nothing to say.
func (w *watchdog) keptAlive() {
	if w.wait == w.stall {
		w.wait = min(w.timeout, w.left())
		w.timer.Reset(time.Until(w.output.Add(w.wait)))
	}
}

// finished notes that the reply is complete.
func (w *watchdog) finished() {
	w.wait = 0
	w.timer.Reset(afterFinish)
}

// failure says why the timer has fired.
func (w *watchdog) failure() *failure {
	switch {
	case w.output.IsZero() || w.wait == w.timeout:
		return timedOut(w.timeout)
	case w.wait != w.stall:
		return timedOut(w.whole)
	}
	f := brokeOff(fmt.Sprintf("silent for %v s", w.stall.Seconds()))
	f.demand = longPauses // in case the server was only thinking
	return f
}
