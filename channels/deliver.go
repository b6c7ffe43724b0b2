package channels

import (
	"context"
	"errors"

	"github.com/clawgate/clawgate/bus"
)

// deliver sends the parts of an outbound that are not yet sent, recording each.
// It returns an error only if the outbound is still pending.
func (l *lane) deliver(ctx context.Context, o *bus.Outbound) error {
	l.keepQuiet(o.NotBefore.Time())
	err := l.sendParts(ctx, o)
	l.endPrompt()
	failed, ok := errors.AsType[*SendError](err)
	switch {
	case !ok:
		return err
	case failed.Failure == Unreachable:
		l.log.Warn("a chat takes no messages; they wait until it writes", "task", o.TaskID, "chat", o.Chat.Address, "error", err)
		return l.outbox.Park(l.sending, o, err)
	}
	l.log.Warn("a message cannot be delivered", "task", o.TaskID, "chat", o.Chat.Address, "outbound", o.ID, "error", err)
	return l.outbox.Fail(l.sending, o, err)
}

func (l *lane) sendParts(ctx context.Context, o *bus.Outbound) error {
	if _, canEdit := l.channel.(Editor); o.Amended != nil && (canEdit || o.Kind == bus.OutboundProgress) {
		id := o.Amended.MessageID
		if id != "" && canEdit { // without an id, it never showed
			if _, err := l.insist(ctx, o, amended(o, l.caps), id); err != nil {
				return err
			}
		}
		return l.outbox.Advance(l.sending, o, id, true, nil)
	}
	if o.File != nil && o.File.Size > l.caps.MaxUpload {
		why := l.bus.Language().Say("it is over this platform's limit of %d MB", l.caps.MaxUpload/1e6)
		if l.caps.MaxUpload == 0 {
			why = l.bus.Language().Say("this platform takes no files from a bot")
		}
		return &SendError{Failure: Refused, Err: errors.New(why)}
	}
	parts := partsOf(o, l.caps)
	if o.PartsSent >= len(parts) {
		return l.outbox.Advance(l.sending, o, o.MessageID, true, nil)
	}
	for _, part := range parts[o.PartsSent:] {
		last := o.PartsSent == len(parts)-1
		if last && l.caps.Exchanges {
			rests, err := l.outbox.Rests(o)
			if err != nil {
				return err
			}
			part.Resting = rests
		}
		id, replaced, err := l.sendPart(ctx, o, part)
		if err != nil {
			return err
		}
		if err := l.outbox.Advance(l.sending, o, id, last, replaced); err != nil {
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
		if l.caps.SealsPreviews || !previews[0].shows(part.Text) {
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
