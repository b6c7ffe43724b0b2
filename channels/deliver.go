package channels

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clawgate/clawgate/bus"
)

// deliver sends the parts of an outbound that are not yet sent, recording each.
// It returns an error only if the outbound is still pending.
func (l *lane) deliver(ctx context.Context, o *bus.Outbound) error {
	l.keepQuiet(o.NotBefore.Time())
	err := l.sendParts(ctx, o)
	failed, ok := errors.AsType[*SendError](err)
	switch {
	case !ok:
		return err
	case failed.Failure == Unreachable:
		l.log.Warn("a chat takes no messages; they wait until it writes", "chat", o.Chat.Address, "error", err)
		return l.outbox.Park(l.sending, o, err)
	}
	l.log.Warn("a message cannot be delivered", "chat", o.Chat.Address, "outbound", o.ID, "error", err)
	return l.outbox.Fail(l.sending, o, err)
}

func (l *lane) sendParts(ctx context.Context, o *bus.Outbound) error {
	if _, canEdit := l.channel.(Editor); o.Prompt != nil && canEdit {
		id := o.Prompt.MessageID
		if id != "" { // or else the prompt never showed
			if _, err := l.insist(ctx, o, amended(o, l.caps), id); err != nil {
				return err
			}
		}
		return l.outbox.Advance(l.sending, o, id, true, nil)
	}
	if o.File != nil && o.File.Size > l.caps.MaxUpload {
		return &SendError{Failure: Refused, Err: fmt.Errorf("it is over this platform's limit of %d MB", l.caps.MaxUpload/1e6)}
	}
	parts := partsOf(o, l.caps)
	if o.PartsSent >= len(parts) {
		return l.outbox.Advance(l.sending, o, o.MessageID, true, nil)
	}
	for _, part := range parts[o.PartsSent:] {
		id, replaced, err := l.sendPart(ctx, o, part)
		if err != nil {
			return err
		}
		if err := l.outbox.Advance(l.sending, o, id, o.PartsSent == len(parts)-1, replaced); err != nil {
			return err
		}
	}
	return nil
}

// sendPart puts a part in place of its task's first preview if it can, and else
// clears the previews away and sends it anew. Prompts are always new, as an edit notifies nobody.
func (l *lane) sendPart(ctx context.Context, o *bus.Outbound, part Part) (_ bus.MessageID, replaced *bus.Preview, _ error) {
	previews := l.previewsOf(o.TaskID)
	if len(previews) > 0 && previews[0].canBeEditedIn(o.Chat) && o.File == nil && o.PauseID == 0 {
		var err error
		if !previews[0].shows(part.Text) {
			_, err = l.insist(ctx, o, part, previews[0].MessageID)
		}
		if err == nil {
			l.forget(previews[0])
			return previews[0].MessageID, previews[0].Preview, nil
		}
		if classify(err).Failure != Refused {
			return "", nil, err
		}
	}
	if err := l.dropPreviews(ctx, previews); err != nil {
		return "", nil, err
	}
	id, err := l.insist(ctx, o, part, "")
	return id, nil, err
}

// insist sends a part, or puts it in place of a message, until that succeeds or
// cannot. This is the one place where sends are retried.
func (l *lane) insist(ctx context.Context, o *bus.Outbound, part Part, inPlaceOf bus.MessageID) (bus.MessageID, error) {
	pause := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 15 * time.Second}
	for failures := 0; ; {
		done, err := l.waitTurn(ctx, o.Chat)
		if err != nil {
			return "", err
		}
		id, err := l.put(l.sending, bus.PlaceOf(o.Chat, o.Thread), part, inPlaceOf)
		done()
		if err == nil {
			return id, nil
		}
		switch failed := classify(err); {
		case failed.Failure == Transient:
			if failures++; failures == 1 {
				l.log.Warn("a send failed, and will be tried until it works", "chat", o.Chat.Address, "error", err)
			}
			l.keepQuiet(time.Now().Add(pause.NextBackOff()))
		case failed.Failure == Throttled:
			l.keepQuiet(time.Now().Add(failed.RetryAfter))
			if err := l.outbox.Postpone(ctx, o, l.quietUntil, err); err != nil {
				return "", err
			}
		case failed.Failure == Moved && failed.MovedTo != o.Chat.Address:
			if err := l.bus.Move(l.name, o.Chat.Address, failed.MovedTo); err != nil {
				return "", err
			}
			o.Chat.Address, part.ReplyTo = failed.MovedTo, ""
			if inPlaceOf != "" { // message ids do not move with a chat
				return "", &SendError{Failure: Refused, Err: err}
			}
		case failed.Failure == BadMarkup && len(part.Text.Spans) > 0:
			part.Text.Spans = nil
		default:
			return "", err
		}
	}
}

// put makes one attempt to send a part, or to edit a message into it.
func (l *lane) put(ctx context.Context, to bus.Place, part Part, inPlaceOf bus.MessageID) (bus.MessageID, error) {
	if inPlaceOf == "" {
		return l.channel.Send(ctx, to, part)
	}
	return inPlaceOf, l.channel.(Editor).Edit(ctx, to, inPlaceOf, part)
}

// waitTurn blocks until the chat, and then the account, may be sent a message.
func (l *lane) waitTurn(ctx context.Context, chat bus.Chat) (done func(), err error) {
	if err := sleep(ctx, time.Until(l.quietUntil)); err != nil {
		return nil, err
	}
	chatDone, err := l.pacerOf(chat).wait(ctx)
	if err != nil {
		return nil, err
	}
	accountDone, err := l.account.wait(ctx)
	return func() { accountDone(); chatDone() }, err
}

func (l *lane) keepQuiet(until time.Time) {
	if until.After(l.quietUntil) {
		l.quietUntil = until
	}
}
