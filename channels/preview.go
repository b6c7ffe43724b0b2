package channels

import (
	"context"
	"slices"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/await"
)

// A preview is a real message that shows part of an unfinished answer, where drafts cannot.
type preview struct {
	*bus.Preview
	shown markup.Text
	// unsure says that an edit may still be on its way, and could land on top of the answer.
	unsure bool
}

func (p *preview) shows(text markup.Text) bool {
	return p.shown.Plain == text.Plain && slices.Equal(p.shown.Spans, text.Spans)
}

// canBeEditedIn is false once the chat has moved, as message ids do not move with it.
func (p *preview) canBeEditedIn(chat bus.Chat) bool {
	return !p.unsure && p.Chat.Address == chat.Address
}

// editPreviews brings the first preview that is behind up to date, or starts the next one.
func (l *lane) editPreviews(ctx context.Context, p *progress, parts []markup.Text) {
	previews := l.previewsOf(p.task)
	i := 0
	for i < min(len(parts), len(previews)) && previews[i].shows(parts[i]) {
		i++
	}
	if i == len(parts) || i == len(previews) && !l.mayPostPreview(ctx) {
		return
	}
	accountDone, ok := l.account.spare()
	if !ok {
		return
	}
	defer accountDone()
	chatDone, ok := l.pacerOf(p.chat).spare()
	if !ok {
		return
	}
	defer chatDone()

	target, part := &preview{Preview: &bus.Preview{ChatID: l.chat, TaskID: p.task, Chat: p.chat}}, loosePart(parts[i])
	part.Preview = true
	if i < len(previews) {
		target = previews[i]
	} else if i == 0 && !p.chat.Direct {
		part.ReplyTo = p.replyTo
	}
	sending, cancel := context.WithTimeout(l.sending, progressTimeout)
	defer cancel()
	id, err := l.put(sending, p.place, part, target.MessageID)
	switch {
	case err != nil && classify(err).Failure == Throttled:
		l.keepQuiet(time.Now().Add(classify(err).RetryAfter))
	case err != nil:
		p.noEdits, target.unsure = true, true
	case i < len(previews):
		target.shown = part.Text
	default:
		target.MessageID, target.shown = id, part.Text
		p.noEdits = !l.keepPreview(ctx, p.place, target)
	}
}

// keepPreview records a new preview, or else takes it back: whoever sends the answer would not know of it.
func (l *lane) keepPreview(ctx context.Context, place bus.Place, p *preview) bool {
	if l.bus.StillServing(ctx) == nil && l.outbox.AddPreview(ctx, p.Preview) == nil {
		l.previews = append(l.previews, p)
		return true
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), progressTimeout)
	defer cancel()
	if err := l.channel.(Editor).Delete(ctx, place, p.MessageID); err != nil {
		l.log.Warn("a preview could be neither recorded nor deleted", "chat", p.Chat.Address, "error", err)
	}
	return false
}

// mayPostPreview asks the store, since a preview that cannot be recorded would stay beside the answer.
func (l *lane) mayPostPreview(ctx context.Context) bool {
	owed, _, err := l.outbox.Next(l.chat)
	return owed == nil && err == nil && l.outbox.Writable() && l.bus.StillServing(ctx) == nil
}

func (l *lane) previewsOf(task bus.TaskID) []*preview {
	return slices.DeleteFunc(slices.Clone(l.previews), func(p *preview) bool { return p.TaskID != task })
}

// stalePreviews returns the previews of runs that have ended.
func (l *lane) stalePreviews() []*preview {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.previews), func(p *preview) bool { return l.runs[p.TaskID] != nil })
}

// dropPreviews deletes previews from their chat.
func (l *lane) dropPreviews(ctx context.Context, previews []*preview) error {
	for _, p := range previews {
		if !await.Sleep(ctx, time.Until(l.quietUntil)) {
			return ctx.Err()
		}
		err := patiently(ctx, func() error { return l.channel.(Editor).Delete(ctx, bus.PlaceOf(p.Chat, ""), p.MessageID) })
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			l.log.Warn("a preview could not be deleted", "chat", p.Chat.Address, "error", err)
		}
		if err := l.outbox.DropPreview(ctx, p.Preview); err != nil {
			return err
		}
		l.forget(p)
	}
	return nil
}

func (l *lane) forget(p *preview) {
	l.previews = slices.DeleteFunc(l.previews, func(other *preview) bool { return other == p })
}
