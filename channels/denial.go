package channels

import (
	"fmt"
	"time"
)

// denialShown bounds how long a denial marks a channel as down, since a chat that is parked is not tried again.
const denialShown = time.Hour

// A denial is the last send that failed for want of something that only the operator can give.
type denial struct {
	err error
	at  time.Time
}

// noteOutcome takes the result of each attempt to deliver.
func (c *courier) noteOutcome(err error) {
	if err == nil {
		c.denial.Store(nil)
	} else if classify(err).Denied {
		c.denial.Store(&denial{err, time.Now()})
	}
}

func (c *courier) denied() error {
	if d := c.denial.Load(); d != nil && time.Since(d.at) < denialShown {
		return fmt.Errorf("cannot send: %w", d.err)
	}
	return nil
}
