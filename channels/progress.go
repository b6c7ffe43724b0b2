package channels

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/markup"
)

const (
	// An answer that comes sooner than these gets no typing, or no preview.
	typingAfter  = 500 * time.Millisecond
	previewAfter = 700 * time.Millisecond

	typingEvery = 4 * time.Second
	// maxPreview bounds the bytes of a reply that are previewed, as each preview renders them all.
	maxPreview = 32 << 10
	// progressTimeout bounds how long an answer can wait behind a preview.
	progressTimeout = 5 * time.Second
)

// progress is what a lane knows of a run.
type progress struct {
	task    bus.TaskID
	chat    bus.Chat
	place   bus.Place
	replyTo bus.MessageID
	began   time.Time

	// Guarded by courier.mu.
	reply     strings.Builder
	replyFrom time.Time // when its first text came
	unseen    bool      // reply has grown since it was last shown

	typingDue                  time.Time
	noDrafts, noEdits, reacted bool
}

// observe notes a run's event. The caller holds courier.mu.
func (l *lane) observe(event bus.Event) {
	p := l.runs[event.Task]
	switch {
	case event.Kind == bus.RunStarted:
		l.runs[event.Task] = &progress{
			task: event.Task, chat: event.Chat, place: bus.PlaceOf(event.Chat, event.Thread), replyTo: event.ReplyTo,
			began: time.Now(), typingDue: time.Now().Add(typingAfter),
		}
		l.news.Ring()
	case p == nil:
	case event.Kind == bus.RunEnded:
		delete(l.runs, event.Task)
		l.news.Ring()
	case event.Kind == bus.Concluding: // if storing it is slow, a preview would pass for an answer that can still be lost
		p.unseen = false
	case event.Kind == bus.ReplyStarted:
		p.reply.Reset()
		p.unseen = false
	case event.Kind == bus.TextDelta && p.reply.Len() < maxPreview && l.previewEvery(p.chat) > 0:
		if p.reply.Len() == 0 {
			p.replyFrom = time.Now()
		}
		p.reply.WriteString(event.Text)
		// A run's first typing is due before any preview is, so a quick answer need not wake the lane.
		if !p.unseen && time.Since(p.began) >= typingAfter {
			l.news.Ring()
		}
		p.unseen = true
	}
}

// showProgress shows typing and previews that are due, and returns when the next are, or zero.
// Both are best-effort: one that fails, or for which there is no budget, is dropped.
func (l *lane) showProgress(ctx context.Context) (next time.Time) {
	l.mu.Lock()
	runs := slices.Collect(maps.Values(l.runs))
	l.mu.Unlock()
	l.undoReactions(runs)
	if len(runs) > 0 && time.Now().Before(l.quietUntil) {
		return l.quietUntil
	}
	soonest := func(t time.Time) {
		if next.IsZero() || t.Before(next) {
			next = t
		}
	}
	for _, p := range runs {
		if reply, due := l.takeReply(p); reply != "" {
			l.showReply(ctx, p, reply)
			soonest(l.nextPreview)
		} else if !due.IsZero() {
			soonest(due)
		}
		if !time.Now().Before(p.typingDue) {
			p.typingDue = time.Now().Add(typingEvery)
			l.showWorking(ctx, p)
		}
		soonest(p.typingDue)
	}
	return next
}

// showWorking types, or else reacts to the run's message once.
func (l *lane) showWorking(ctx context.Context, p *progress) {
	if typist, ok := l.channel.(Typist); ok {
		_ = l.signal(ctx, func(ctx context.Context) error { return typist.Typing(ctx, p.place) })
		return
	}
	reactor, ok := l.channel.(Reactor)
	if !ok || p.reacted || p.replyTo == "" || !l.signals.Allow() {
		return
	}
	p.reacted = true
	ctx, cancel := context.WithTimeout(l.sending, progressTimeout)
	defer cancel()
	if undo, err := reactor.React(ctx, p.place, p.replyTo); err == nil {
		l.reactions = append(l.reactions, reaction{p, undo})
	}
}

type reaction struct {
	of   *progress
	undo func(context.Context) error
}

// undoReactions takes back the reactions of all runs but these.
func (l *lane) undoReactions(running []*progress) {
	l.reactions = slices.DeleteFunc(l.reactions, func(r reaction) bool {
		if slices.Contains(running, r.of) {
			return false
		}
		ctx, cancel := context.WithTimeout(l.sending, progressTimeout)
		defer cancel()
		_ = r.undo(ctx) // one that stays does no harm
		return true
	})
}

// takeReply returns a run's reply so far if it is time to show it, and else when that will be, or zero.
func (l *lane) takeReply(p *progress) (reply string, due time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !p.unseen || l.owed {
		return "", time.Time{}
	}
	if due = p.replyFrom.Add(previewAfter); due.Before(l.nextPreview) {
		due = l.nextPreview
	}
	if time.Now().Before(due) {
		return "", due
	}
	p.unseen = false
	return p.reply.String(), time.Time{}
}

func (l *lane) previewEvery(chat bus.Chat) time.Duration {
	if chat.Direct {
		return l.caps.DirectPreviewEvery
	}
	return l.caps.GroupPreviewEvery
}

func (l *lane) showReply(ctx context.Context, p *progress, reply string) {
	l.nextPreview = time.Now().Add(l.previewEvery(p.chat))
	parts := markup.Split(markup.Render(reply), l.caps.Text)
	if len(parts) == 0 {
		return
	}
	if drafter, ok := l.channel.(Drafter); ok && !p.noDrafts {
		err := l.signal(ctx, func(ctx context.Context) error {
			return drafter.Draft(ctx, p.place, int64(p.task), parts[len(parts)-1])
		})
		if p.noDrafts = err != nil && classify(err).Failure == Refused; !p.noDrafts {
			return
		}
	}
	if _, ok := l.channel.(Editor); ok && !p.noEdits {
		l.editPreviews(ctx, p, parts)
	}
}

// signal makes a call that leaves nothing behind, and so can be abandoned as soon as there is an outbound.
func (l *lane) signal(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, progressTimeout)
	defer cancel()
	l.mu.Lock()
	owed := l.owed
	l.interrupt = cancel
	l.mu.Unlock()
	if owed || !l.signals.Allow() {
		return nil
	}
	err := call(ctx)
	if err != nil {
		l.nextPreview = time.Now().Add(max(classify(err).RetryAfter, time.Until(l.nextPreview)))
	}
	return err
}
