package bus

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// A backup is not a crash: the gateway went on after it, and may have done all that was open
// in it. So nothing with a side effect goes on by itself, and each chat is told what is in doubt.

// Doubts count what was open in a backup, by what a restore has made of it.
type Doubts struct {
	// Stopped tasks have ended with a notice, and Skipped jobs have missed their time.
	Stopped, Skipped int
	// Unsent outbounds will be delivered, and Pauses stay open.
	Unsent, Pauses int
}

// A restorer is the desk that settles a backup's open work.
type restorer struct {
	*desk
	Doubts
	taken store.Instant
	told  map[notice]bool
}

type notice struct {
	chat         ChatID
	thread, text string
}

// SettleRestored makes a store that comes from a backup safe to run. The bus must have no ports.
// spooled returns where a file that waits in the outbox is for now.
func (b *Bus) SettleRestored(taken time.Time, spooled func(*File) string) (doubts Doubts, _ error) {
	err := b.transact(func(d *desk) error {
		r := &restorer{desk: d, taken: store.Instant(taken.UnixMilli()), told: map[notice]bool{}}
		for _, step := range []func() error{func() error { return r.flagUnsent(spooled) }, r.stopTasks, r.reopenPauses, r.skipJobs} {
			if err := step(); err != nil {
				return err
			}
		}
		doubts = r.Doubts
		return nil
	})
	return doubts, err
}

func (r *restorer) explain(chat Chat, consequence string) string {
	return r.say("The gateway has been restored from a backup of %s.", text.Literal(timetable.Show(r.taken.Time(), chat.Zone))) + " " + consequence
}

// warn tells a thread each thing once. Programs and devices read no notices.
func (r *restorer) warn(chat Chat, thread, consequence string) error {
	_, device := r.config().Devices[chat.Channel]
	n := notice{chat.ID, thread, consequence}
	if r.told[n] || device || chat.Channel == store.APIChannel {
		return nil
	}
	r.told[n] = true
	return r.post(chat, thread, Outbound{Kind: store.OutboundNotice, Text: r.explain(chat, consequence)})
}

// flagUnsent leaves messages in the outbox, as a repeat does less harm than a loss.
func (r *restorer) flagUnsent(spooled func(*File) string) error {
	unsent, err := r.tx.UnsentOutbounds()
	if err != nil {
		return err
	}
	for _, o := range unsent {
		if o.File != nil {
			if _, err := os.Stat(spooled(o.File)); errors.Is(err, fs.ErrNotExist) { // it left the spool, by being sent, during the backup
				o.State = store.OutboundSent
				if err := r.tx.SaveOutbound(o); err != nil {
					return err
				}
				continue
			}
		}
		r.Unsent++
		if err := r.warn(o.Chat, o.Thread, r.say("You may have seen my last messages before.")); err != nil {
			return err
		}
	}
	return nil
}

// stopTasks ends each turn of which any part was at work. What only waits for a person stays.
func (r *restorer) stopTasks() error {
	busy, err := r.tx.BusyConversations()
	if err != nil {
		return err
	}
	for _, id := range busy {
		l, err := r.line(id)
		if err != nil {
			return err
		}
		if err := r.readAllTasks(l); err != nil {
			return err
		}
		for _, task := range slices.Clone(l.tasks) {
			if !queued(task) && !running(task) || harmless(l, task) {
				continue
			}
			r.Stopped++
			why := r.say("This request was under way then, and may have been carried out since, so I have not taken it up again. Ask again if you still need it.")
			if err := r.abort(l, l.root(task), store.TaskFailed, r.explain(l.Chat, why)); err != nil {
				return err
			}
		}
		r.lines = nil // each is saved, and looking one up among thousands is slow
	}
	return nil
}

// harmless reports whether a task changes nothing but the restored store. An erasure must even go on.
func harmless(l *line, task *store.Task) bool {
	return task.Kind == store.TaskErase || task.Input.Overheard || l.About != 0 && task.Kind != store.TaskSpeech
}

// reopenPauses gives each the time that it had left, and warns those who might approve a call for the second time.
func (r *restorer) reopenPauses() error {
	pauses, err := r.tx.PendingPauses()
	if err != nil {
		return err
	}
	r.Pauses = len(pauses)
	for _, p := range pauses {
		p.ExpiresAt += max(r.tx.Now-r.taken, 0)
		if _, err := r.tx.MovePause(p, store.PausePending); err != nil {
			return err
		}
		prompts, err := r.tx.Prompts(p.ID)
		if err != nil {
			return err
		}
		warning := r.say("My question is open again. If you have answered it before, I may have done that work already: `/stop` drops it.")
		if p.Kind == store.PauseApproval {
			warning = r.say("Request `%s` is open again. If it was approved since then, it has run, and `/approve %[1]s` would run it once more.", p.Code)
		}
		for _, prompt := range prompts {
			if err := r.warn(prompt.Chat, prompt.Thread, warning); err != nil {
				return err
			}
		}
	}
	return nil
}

// skipJobs passes over the times that have come since the backup.
func (r *restorer) skipJobs() error {
	due, err := r.tx.DueJobs(r.tx.Now)
	if err != nil {
		return err
	}
	r.Skipped = len(due)
	for _, job := range due {
		table, err := timetableOf(job)
		if err != nil {
			return err
		}
		firing := store.Firing{DueAt: job.NextAt, Late: true, Missed: timetable.Count(table, job.NextAt.Time(), r.tx.Now.Time(), MaxMissed)}
		r.plan(job, table)
		if err := r.fire(job, firing, Refusal(locale.Phrase("The gateway was restored from an earlier backup."))); err != nil {
			return err
		}
		skipped := r.say("The job “%s” has been due since, and may have run, so I have skipped it. `/jobs run %d` runs it now.", text.Literal(job.Name), job.ID)
		if err := r.warn(job.Chat, job.Thread, skipped); err != nil {
			return err
		}
	}
	return nil
}
