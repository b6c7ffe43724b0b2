package bus

import (
	"cmp"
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
	r.Progress, turn.Report = progress, &r
	d.announce(l, task, Event{Kind: Progressed, Progress: &progress})
	due := progress.Remaining() == 0 || r.At.Add(reportEvery) <= d.tx.Now
	if due && r.Update != 0 && progress.Remaining() > 0 { // edits must not pile up for a chat that is slow
		last, err := d.tx.Outbound(r.Update)
		if err != nil {
			return err
		}
		due = last == nil || last.State == store.OutboundSent
	}
	if due {
		return d.showReport(l, turn)
	}
	return d.tx.SaveReport(turn)
}

// showReport brings a turn's progress message up to date.
func (d *desk) showReport(l *line, turn *store.Task) error {
	r := turn.Report
	if shown := d.progressLine(turn) + "\n\n" + text.Head(r.Detail, maxDetail); shown != r.Shown {
		update := Outbound{Kind: store.OutboundProgress, Text: strings.TrimSpace(shown), Amends: r.Message}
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
	case r.Remaining() == 0 && r.Failed == 0:
		mark = "✅"
	case r.Remaining() == 0:
		mark = "⚠️"
	case turn.EndedAt != 0:
		mark = "⏹"
	}
	return mark + " " + b.say("%s: %d done, %d failed, %d remaining", text.Literal(text.Excerpt(r.Label, 60)), r.Done, r.Failed, r.Remaining())
}
