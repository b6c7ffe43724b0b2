package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
)

// A delivery is a batch of updates that has been read, on its way to the sink.
type delivery struct {
	legs []leg // those not yet stored
	// reopened are the chats that have let the bot write again.
	reopened []string
	// presses are the ids of the presses, which await an answer.
	presses []string
	// offset acknowledges the batch to a poll.
	offset int64
}

// A leg is a run of events, and the move of a group that ends it, if one does.
type leg struct {
	events   []bus.Inbound
	from, to string
}

// read translates a batch. An update that cannot be read is left out, so that it blocks no other.
func (c *Channel) read(batch ...json.RawMessage) *delivery {
	var (
		d      delivery
		events []bus.Inbound
	)
	for _, raw := range batch {
		var u update
		err := json.Unmarshal(raw, &u) // fills in what it can, the id included
		d.offset = max(d.offset, u.ID+1)
		if err != nil {
			c.log.Warn("skipped a Telegram update that cannot be read", "update_id", u.ID, "field", faultyField(err))
			continue
		}
		if from, to := u.migration(); to != "" {
			d.legs, events = append(d.legs, leg{events, from, to}), nil
		} else if s := u.Standing; s != nil && s.canSend() {
			d.reopened = append(d.reopened, decimal(s.Chat.ID))
		} else if s != nil { // what the chat is owed is set aside when a send finds this out
			c.log.Info("the bot was blocked, muted or removed in a Telegram chat", "chat", decimal(s.Chat.ID), "status", s.Now.Status)
		} else if event, ok := c.reader.Load().read(&u, raw); ok {
			events = append(events, event)
			if u.Press != nil {
				d.presses = append(d.presses, u.Press.ID)
			}
			if u.Message != nil && u.Message.Chat.IsForum && !event.Message.Overheard {
				c.forums.Store(event.Place.Chat, true)
			}
		}
	}
	d.legs = append(d.legs, leg{events: events})
	return &d
}

// store hands the batch to the sink in order. After an error it can be called again.
func (d *delivery) store(ctx context.Context, sink channels.Sink) error {
	for ; len(d.legs) > 0; d.legs = d.legs[1:] {
		var err error
		next := d.legs[0]
		if len(next.events) > 0 {
			err = sink.Receive(ctx, next.events)
		}
		if err == nil && next.to != "" {
			err = sink.Move(next.from, next.to)
		}
		if err != nil {
			return storageFault(err)
		}
	}
	for _, chat := range d.reopened {
		if err := sink.Reopen(chat); err != nil {
			return storageFault(err)
		}
	}
	return nil
}

func storageFault(err error) error {
	return fmt.Errorf("cannot store what Telegram delivered; check the database and its disk: %w", err)
}

// faultyField says where decoding failed. The error's own text can quote the value.
func faultyField(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return mismatch.Field
	}
	return ""
}
