package channels

import (
	"context"
	"time"

	"github.com/clawgate/clawgate/bus"
)

// promptPatience is how long a message waits for a prompt's record, well within any platform's deadline for an acknowledgement.
const promptPatience = time.Second

// beginPrompt notes that a prompt may be on screen from now on, though it is not yet recorded as sent.
func (c *courier) beginPrompt(o *bus.Outbound) (end func()) {
	if o.PauseID == 0 {
		return func() {}
	}
	address, ended := o.Chat.Address, make(chan struct{})
	c.prompts.Store(address, ended)
	return func() {
		if c.prompts.CompareAndDelete(address, ended) {
			close(ended)
		}
	}
}

// awaitPrompts keeps an answer from overtaking the record of its prompt, by which the bus knows that it can have been seen.
func (c *courier) awaitPrompts(ctx context.Context, events []bus.Inbound) {
	var patience <-chan time.Time
	for _, in := range events {
		ended, inFlight := c.prompts.Load(in.Place.Chat)
		if !inFlight || in.Press != "" {
			continue
		}
		if patience == nil {
			patience = time.After(promptPatience)
		}
		select {
		case <-ended.(chan struct{}):
		case <-patience:
			return
		case <-ctx.Done():
			return
		}
	}
}
