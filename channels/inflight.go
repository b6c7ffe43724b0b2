package channels

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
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

// awaitPrompts keeps an answer from overtaking the record of its prompt, by which the bus knows
// that it can have been seen. It marks the events that could not wait so long.
func (c *courier) awaitPrompts(ctx context.Context, events []bus.Inbound) {
	var patient context.Context
	for i, in := range events {
		ended, inFlight := c.prompts.Load(in.Place.Chat)
		if !inFlight || in.Press != "" {
			continue
		}
		if patient == nil {
			var cancel func()
			patient, cancel = context.WithTimeout(ctx, promptPatience)
			defer cancel()
		}
		select {
		case <-ended.(chan struct{}):
		case <-patient.Done():
			events[i].Crossed = true
		}
	}
}

// attempt is put for a part of an outbound. Whenever a question may be on screen, its record says so, since
// what the person types next is then its answer: during a retry, and after an attempt that got no response.
func (l *lane) attempt(ctx context.Context, o *bus.Outbound, part Part, inPlaceOf bus.MessageID) (bus.MessageID, error) {
	retry := o.Kind == bus.OutboundQuestion && o.Error != ""
	if retry {
		if err := l.outbox.Doubt(ctx, o); err != nil {
			return "", err
		}
	}
	id, err := l.put(l.sending, bus.PlaceOf(o.Chat, o.Thread), part, inPlaceOf)
	switch {
	case err == nil || o.Kind != bus.OutboundQuestion:
	case mayHaveArrived(err):
		err = cmp.Or(l.outbox.Doubt(ctx, o), err)
	case retry:
		o.Error = err.Error()
		err = cmp.Or(l.outbox.Postpone(ctx, o, l.quietUntil, err), err)
	}
	return id, err
}

// mayHaveArrived reports whether a request failed after its connection was made, and without a response.
func mayHaveArrived(err error) bool {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Op == "read" || failed.Op == "write"
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded)
}
