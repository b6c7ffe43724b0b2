package bus

import (
	"sync/atomic"
	"time"
)

// headStart is about how long a message takes from its intake to its reply, apart from the model.
const headStart = 5 * time.Millisecond

// A rightOfWay lets a turn that a person waits for go ahead of children and background
// work, which could otherwise keep the processors and the disk busy between its steps.
type rightOfWay struct{ until atomic.Int64 }

// claim is called when such a turn is about to have work for the gateway.
func (w *rightOfWay) claim() { w.until.Store(time.Now().Add(headStart).UnixNano()) }

// give waits at most one headStart, so that steady chatter slows other work but cannot stop it.
func (w *rightOfWay) give() {
	time.Sleep(min(time.Until(time.Unix(0, w.until.Load())), headStart))
}
