package bus

import (
	"cmp"
	"errors"
	"time"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
)

// How many active and paused jobs one person may have.
const memberJobs, adminJobs = 20, 1000

// A Refusal is why a job was not changed or did not fire, as a phrase for [locale.Language.Say].
type Refusal string

func (r Refusal) Error() string { return string(r) }

// or returns err, or else the refusal if there is one.
func (r Refusal) or(err error) error {
	if err == nil && r != "" {
		return r
	}
	return err
}

func tooOften() Refusal {
	return Refusal(locale.Phrase("A member's job can run at most once in 60 seconds, as with `*/5 * * * *`."))
}

// Jobs are those of one chat, as one person may read and change them. An error
// of its methods is a [Refusal], after which nothing has changed, or the store's.
type Jobs struct {
	desk   *desk
	line   *line
	person PersonID
	admin  bool
}

// Jobs returns those of the command's chat.
func (call *Invocation) Jobs() Jobs { return Jobs{call.desk, call.line, call.Sender, call.ByAdmin} }

// Jobs returns those of a task's chat, within [Change.Also]. Only with asAdmin can its requester change other people's.
func (b *Bus) Jobs(tx *store.Tx, task store.Task, asAdmin bool) (Jobs, error) {
	d := b.current
	if d == nil || d.tx != tx {
		return Jobs{}, errors.New("jobs can be changed only in a transaction of the bus")
	}
	l, err := d.line(task.ConversationID)
	return Jobs{d, l, task.Requester, asAdmin && b.IsAdmin(task.Requester)}, err
}

// List returns a page of the jobs.
func (j Jobs) List(most, skip int) ([]*store.Job, error) {
	return j.desk.tx.Jobs(j.line.ChatID, most, skip)
}

// Find returns a job, whoever's it is.
func (j Jobs) Find(id store.JobID) (*store.Job, error) {
	job, err := j.desk.tx.Job(j.line.ChatID, id)
	if job == nil {
		return nil, Refusal(locale.Phrase("There is no such job in this chat.")).or(err)
	}
	return job, nil
}

// Add completes a job from the conversation, and stores it. Its text, kind and schedule,
// which must be valid, are the caller's to set, with the creator's name and groups.
func (j Jobs) Add(job *store.Job) error {
	d, c := j.desk, j.line.Conversation
	job.Chat, job.Thread, job.Creator, job.CreatedAt = c.Chat, c.Thread, j.person, d.tx.Now
	job.Agent, job.Model, job.Private, job.Zone = c.Agent, c.Model, c.Private, cmp.Or(job.Zone, c.Chat.Zone)
	if err := j.activate(job); err != nil {
		return err
	}
	return d.tx.AddJob(job)
}

func (j Jobs) activate(job *store.Job) error {
	d := j.desk
	table, err := timetableOf(job)
	if err != nil {
		return err
	}
	if d.plan(job, table); job.At != 0 { // if its one time passed during a pause, it fires now
		job.State, job.NextAt = store.JobActive, max(job.At, d.tx.Now)
	}
	if job.State == store.JobCompleted {
		return Refusal(locale.Phrase("That schedule has no time in the future. One that has is `30 8 * * *`, for 08:30 each day."))
	}
	d.tx.OnCommit(d.rearm.Ring)
	hindrance, err := d.hindrance(job, table)
	return hindrance.or(err)
}

// change applies a change to a job that the person may change.
func (j Jobs) change(id store.JobID, apply func(*store.Job) error) (*store.Job, error) {
	job, err := j.Find(id)
	switch {
	case err != nil:
		return nil, err
	case job.Creator != j.person && !j.admin:
		return nil, Refusal(locale.Phrase("That job is someone else's. Only they or an admin can change it."))
	}
	return job, apply(job)
}

// move takes a job to a state, unless it is there already.
func (j Jobs) move(id store.JobID, to store.JobState) (*store.Job, error) {
	return j.change(id, func(job *store.Job) error {
		switch {
		case job.State == to:
			return nil
		case job.State == store.JobCompleted:
			return Refusal(locale.Phrase("That job is completed: its schedule has no time left."))
		case to == store.JobActive:
			if err := j.activate(job); err != nil {
				return err
			}
			job.Failures = 0
		}
		job.State = to
		return j.desk.tx.SaveJob(job)
	})
}

// Pause keeps a job from firing. A run that is under way goes on.
func (j Jobs) Pause(id store.JobID) (*store.Job, error) { return j.move(id, store.JobPaused) }

// Resume lets a job fire again. The times that passed meanwhile are not made up for, unless it has only one.
func (j Jobs) Resume(id store.JobID) (*store.Job, error) { return j.move(id, store.JobActive) }

// Run fires a job now, whatever its state, and leaves its schedule as it is.
func (j Jobs) Run(id store.JobID) (*store.Job, error) {
	return j.change(id, func(job *store.Job) error {
		d := j.desk
		table, err := timetableOf(job)
		if err != nil {
			return err
		}
		if hindrance, err := d.hindrance(job, table); hindrance != "" || err != nil {
			return hindrance.or(err)
		}
		if overlap, err := d.overlap(job); overlap != "" || err != nil {
			return overlap.or(err)
		}
		if !d.IsAdmin(j.person) && d.tx.Now < job.FiredAt.Add(time.Minute) {
			return Refusal(locale.Phrase("That job ran less than 60 seconds ago. Try again in a minute."))
		}
		return d.fire(job, store.Firing{DueAt: d.tx.Now, Manual: true}, "")
	})
}

// Remove deletes a job with its log, and stops a run that is under way.
func (j Jobs) Remove(id store.JobID) (*store.Job, error) {
	return j.change(id, func(job *store.Job) error {
		d := j.desk
		if err := d.tx.DeleteJob(id); err != nil || job.TaskID == 0 {
			return err
		}
		l, err := d.line(job.ConversationID)
		if err != nil {
			return err
		}
		return d.abort(l, l.task(job.TaskID), store.TaskCancelled, "")
	})
}

// Widenable returns a job if the person may give it a policy of its own.
func (j Jobs) Widenable(id store.JobID) (*store.Job, error) {
	return j.change(id, func(job *store.Job) error {
		if !j.admin || job.Creator != j.person || !job.Chat.Direct || job.Reminder {
			return Refusal(locale.Phrase("Only an admin can give a job a policy, and only a task that they made in their own direct chat."))
		}
		return nil
	})
}

// Widen gives a job a policy from its next call, or takes it away if that is empty. No tool may lead here.
func (j Jobs) Widen(id store.JobID, policy string) error {
	job, err := j.Widenable(id)
	if err != nil {
		return err
	}
	job.Policy = policy
	if err := j.desk.tx.SaveJob(job); err != nil || job.ConversationID == 0 {
		return err
	}
	l, err := j.desk.line(job.ConversationID)
	if err != nil {
		return err
	}
	l.Policy = policy
	return j.desk.tx.SaveConversation(l.Conversation)
}
