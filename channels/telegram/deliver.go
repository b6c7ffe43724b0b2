package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/clawgate/clawgate/bus"
)

// deliver hands a batch to the sink in order, and only then moves the offset
// past it. It is false if ctx ended first.
func (p *poller) deliver(ctx context.Context, batch []json.RawMessage) bool {
	var (
		offset  int64
		events  []bus.Inbound
		presses []string
	)
	for _, raw := range batch {
		var u update
		err := json.Unmarshal(raw, &u) // fills in what it can, the id included
		offset = max(offset, u.ID+1)
		if err != nil {
			p.log.Warn("skipped a Telegram update that cannot be read", "update_id", u.ID, "field", faultyField(err))
			continue
		}
		if from, to := u.migration(); to != "" {
			if !p.receive(ctx, events) || !p.store(ctx, func() error { return p.sink.Move(from, to) }) {
				return false
			}
			events = nil
		} else if event, ok := p.reader.read(&u, raw); ok {
			events = append(events, event)
			if u.Press != nil {
				presses = append(presses, u.Press.ID)
			}
			if u.Message != nil && u.Message.Chat.IsForum && !event.Message.Overheard {
				p.forums.Store(event.Place.Chat, true)
			}
		}
	}
	if !p.receive(ctx, events) {
		return false
	}
	p.offset = offset
	for _, id := range presses {
		p.errands.Go(func() { p.stopSpinner(ctx, id) })
	}
	return true
}

func (p *poller) receive(ctx context.Context, events []bus.Inbound) bool {
	return len(events) == 0 || p.store(ctx, func() error { return p.sink.Receive(ctx, events) })
}

func (p *poller) store(ctx context.Context, write func() error) bool {
	return p.persist(ctx, func() error {
		if err := write(); err != nil {
			return fmt.Errorf("cannot store what Telegram delivered; check the database and its disk: %w", err)
		}
		return nil
	})
}

// faultyField says where decoding failed. The error's own text can quote the value.
func faultyField(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return mismatch.Field
	}
	return ""
}

// stopSpinner answers a press, which counts whether or not this works.
func (c *Channel) stopSpinner(ctx context.Context, id string) {
	if _, err := c.api.call(ctx, "answerCallbackQuery", params{"callback_query_id": id}); err != nil {
		c.log.Debug("could not answer a Telegram button press", "error", err)
	}
}
