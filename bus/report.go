package bus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	// reportEvery is the least time between two edits of a progress message.
	reportEvery = 5 * time.Second
	// maxDetail keeps a progress message within one message on any platform, in characters.
	maxDetail = 1200
)

// report records a task's progress as that of its turn, which has one message to show it.
func (d *desk) report(l *line, task *store.Task, progress store.Progress) error {
	turn := l.root(task)
	turn.Report = cmp.Or(turn.Report, &store.Report{})
	r := *turn.Report // a run may hold the old one
	done := progress.Total > 0 && progress.Remaining() == 0
	if news := progress.News; progress.Total == 0 {
		progress = r.Progress
		progress.News = news
	}
	r.Progress, turn.Report = progress, &r
	d.announce(l, task, Event{Kind: Progressed, Progress: &progress})
	if done {
		return d.showReport(l, turn)
	}
	return d.paceReport(l, turn)
}

// paceReport shows a turn's progress now, or leaves that to the timer.
func (d *desk) paceReport(l *line, turn *store.Task) error {
	r := turn.Report
	hold := d.tx.Now < r.At.Add(reportEvery)
	if !hold {
		last, err := d.tx.Outbound(r.Update)
		if err != nil {
			return err
		}
		if last == nil || last.State == store.OutboundSent { // edits must not pile up for a chat that is slow
			return d.showReport(l, turn)
		}
		hold = last.State == store.OutboundPending
	}
	if hold && !r.Held {
		d.tx.OnCommit(d.rearm.Ring)
	}
	r.Held = hold
	return d.tx.SaveReport(turn)
}

// showHeldReports makes the edits that were put off, and returns when to look again, or else next.
func (d *desk) showHeldReports(next store.Instant) (store.Instant, error) {
	reporting, err := d.tx.ReportingTasks()
	for _, stored := range reporting {
		if !stored.Report.Held {
			continue
		}
		due := stored.Report.At.Add(reportEvery)
		if due <= d.tx.Now {
			l, err := d.line(stored.ConversationID)
			if err != nil {
				return 0, err
			}
			if err := d.paceReport(l, l.task(stored.ID)); err != nil {
				return 0, err
			}
			due = d.tx.Now.Add(reportEvery)
		}
		next = min(next, due)
	}
	return next, err
}

// showReport brings a turn's progress message up to date.
func (d *desk) showReport(l *line, turn *store.Task) error {
	r := turn.Report
	r.Held = false
	paragraphs := []string{d.progressLine(turn), text.Head(r.Detail, maxDetail), r.News}
	if shown := strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n"); shown != r.Shown {
		update := Outbound{Kind: store.OutboundProgress, Text: shown, Amends: r.Message}
		if err := d.tell(l, turn, update); err != nil {
			return err
		}
		r.Message, r.Update, r.At, r.Shown = cmp.Or(r.Message, d.posted), d.posted, d.tx.Now, shown
	}
	return d.tx.SaveReport(turn)
}

func (b *Bus) progressLine(turn *store.Task) string {
	r, mark := turn.Report, "⏳"
	switch {
	case r.Total == 0:
		return ""
	case r.Remaining() == 0 && r.Failed == 0:
		mark = "✅"
	case r.Remaining() == 0:
		mark = "⚠️"
	case turn.EndedAt != 0:
		mark = "⏹"
	}
	return mark + " " + b.say("%s: %d done, %d failed, %d remaining", text.Literal(text.Excerpt(r.Label, 60)), r.Done, r.Failed, r.Remaining())
}
