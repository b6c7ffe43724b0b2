package channels

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/await"
)

// uploadPatience is how long a failing file may hold up its chat, unless text is failing too.
const uploadPatience = 5 * time.Minute

// insist sends a part, or puts it in place of a message, until that succeeds or
// cannot. This is the one place where sends are retried.
func (l *lane) insist(ctx context.Context, o *bus.Outbound, part Part, inPlaceOf bus.MessageID) (bus.MessageID, error) {
	pause := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 15 * time.Second}
	var failingSince time.Time
	for textWorks := false; ; {
		done, err := l.waitTurn(ctx, o.Chat)
		if err != nil {
			return "", err
		}
		l.endPrompt()
		l.endPrompt = l.beginPrompt(o)
		id, err := l.attempt(ctx, o, part, inPlaceOf)
		done()
		l.noteOutcome(err)
		if err == nil {
			return id, nil
		}
		l.endPrompt()
		switch failed := classify(err); {
		case failed.Failure == Transient && textWorks:
			return "", &SendError{Failure: Refused, Err: err}
		case failed.Failure == Transient:
			textWorks = part.File != nil && !failingSince.IsZero() && time.Since(failingSince) > uploadPatience && l.probe(ctx, o)
			l.keepQuiet(time.Now().Add(pause.NextBackOff()))
			if failingSince.IsZero() {
				failingSince = time.Now()
				l.log.Warn("a send failed, and will be tried until it works", "task", o.TaskID, "chat", o.Chat.Address, "error", err)
				if err := l.outbox.Postpone(ctx, o, l.quietUntil, err); err != nil {
					return "", err
				}
			}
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
			part.Text.Spans, part.Key = nil, keyOf(part.Key)
		default:
			return "", err
		}
	}
}

// probe tells an outage from a file that will never go, by whether a word about it does.
func (l *lane) probe(ctx context.Context, o *bus.Outbound) bool {
	done, err := l.waitTurn(ctx, o.Chat)
	if err != nil {
		return false
	}
	defer done()
	_, err = l.channel.Send(l.sending, bus.PlaceOf(o.Chat, o.Thread), notePart(l.bus.Language().Say("A file is slow to send. I will try it once more.")))
	return err == nil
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
	if !await.Sleep(ctx, time.Until(l.quietUntil)) {
		return nil, ctx.Err()
	}
	chatDone, err := l.pacerOf(chat).wait(ctx)
	if err != nil {
		return nil, err
	}
	accountDone, err := l.account.wait(ctx)
	done = func() { accountDone(); chatDone() }
	if err == nil {
		if err = l.bus.StillServing(ctx); err != nil {
			done()
		}
	}
	return done, err
}

func (l *lane) keepQuiet(until time.Time) {
	if until.After(l.quietUntil) {
		l.quietUntil = until
	}
}
