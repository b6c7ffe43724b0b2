package bus

import (
	"crypto/rand"
	"errors"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
)

// These methods act as the console's person, who is an admin. As with [Jobs], an error may be a [Refusal].

// ChangeJob calls one of the methods of [Jobs] for a job of any chat.
func (b *Bus) ChangeJob(job *store.Job, change func(Jobs, store.JobID) (*store.Job, error)) error {
	return b.transact(func(d *desk) error {
		chat := &line{Conversation: &store.Conversation{ChatID: job.ChatID}} // a change needs no conversation
		_, err := change(Jobs{d, chat, store.ConsolePerson, true}, job.ID)
		return err
	})
}

// ScheduleHere is [Jobs.Add] in a new conversation of the console, with an agent. That is named after the job.
func (b *Bus) ScheduleHere(agent string, job *store.Job) error {
	thread := rand.Text()
	return b.transact(func(d *desk) error {
		l, err := d.lineWith(ConsolePlace(thread), agent)
		if err != nil {
			return err
		}
		d.owe(l.Chat, thread)
		if err := errors.Join(d.tx.TouchThread(thread, job.Name), d.tx.NameThread(thread, job.Name)); err != nil {
			return err
		}
		return Jobs{d, l, store.ConsolePerson, true}.Add(job)
	})
}

// ScheduleIn is [Jobs.Add] in a chat of another channel.
func (b *Bus) ScheduleIn(chat store.Chat, job *store.Job) error {
	if b.ports()[chat.Channel] == nil {
		return Refusal(locale.Phrase("That chat's channel is not set up."))
	}
	return b.transact(func(d *desk) error {
		l, err := d.lineAt(PlaceOf(chat, ""))
		if err != nil {
			return err
		}
		return Jobs{d, l, store.ConsolePerson, true}.Add(job)
	})
}

// intrudes reports whether the console's person has a task in a member's direct chat, to which its runs would bring their own memory.
func (b *Bus) intrudes(job *store.Job) bool {
	return job.Creator == store.ConsolePerson && job.Chat.Direct && !job.Reminder && !b.IsAdmin(PersonID(job.Chat.Label()))
}

// RunRound does the work of a routine now, and leaves its schedule as it is.
func (b *Bus) RunRound(run func(Round) error) error {
	return b.transact(func(d *desk) error { return run(Round{Tx: d.tx, Since: d.tx.Now, desk: d}) })
}
