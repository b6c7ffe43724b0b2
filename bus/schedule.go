package bus

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// A firing is one transaction: its entry in the log, the job's next time, and the
// reminder or task that it makes. From there on that is an outbound or a task like
// any other. The task runs in a conversation of the job's own, which is closed
// from the start so that no message comes to it, and speaks in the job's thread.

const (
	// lateAfter is the delay from which a firing is marked.
	lateAfter = 30 * time.Second
	// MaxMissed is as far as missed times are counted.
	MaxMissed = 1000
	// maxFailures in a row pause a job.
	maxFailures  = 5
	loggedResult = 500 // characters
	// firingsAtOnce share a transaction. Other writes get their turn between those.
	firingsAtOnce = 32
)

func timetableOf(job *store.Job) (timetable.Timetable, error) {
	switch {
	case job.Cron != "":
		return timetable.ParseCron(job.Cron, timetable.Zone(job.Zone))
	case job.Every > 0:
		return timetable.Interval{From: job.CreatedAt.Time(), Every: job.Every}, nil
	}
	return timetable.Once(job.At.Time()), nil
}

// plan makes a job active until its next time, or completed if it has none.
func (d *desk) plan(job *store.Job, table timetable.Timetable) {
	job.State, job.NextAt = store.JobCompleted, 0
	if next := table.Next(d.tx.Now.Time()); !next.IsZero() {
		job.State, job.NextAt = store.JobActive, store.Instant(next.UnixMilli())
	}
}

// fireJobs fires some of the jobs that are due, and returns when to look again, if that is before next.
// The jobs of a channel that is not attached wait, as its tasks do.
func (d *desk) fireJobs(next store.Instant) (store.Instant, error) {
	channels := slices.Collect(maps.Keys(d.ports()))
	for range firingsAtOnce {
		job, err := d.tx.NextJob(channels)
		if job == nil {
			return next, err
		}
		if job.NextAt > d.tx.Now {
			return min(next, job.NextAt), nil
		}
		if err := d.fireOnTime(job); err != nil {
			return 0, fmt.Errorf("fire job %d: %w", job.ID, err)
		}
	}
	return d.tx.Now, nil
}

// fireOnTime fires a job once, however many of its times have passed.
func (d *desk) fireOnTime(job *store.Job) error {
	table, err := timetableOf(job)
	if err != nil {
		return err
	}
	f := store.Firing{DueAt: job.NextAt, Missed: timetable.Count(table, job.NextAt.Time(), d.tx.Now.Time(), MaxMissed)}
	f.Late = f.Missed > 0 || d.tx.Now >= f.DueAt.Add(lateAfter)
	d.plan(job, table)
	hindrance, err := d.hindrance(job, table)
	if hindrance != "" {
		job.State = store.JobPaused
		d.log.Warn("a job is paused", "job", job.ID, "creator", job.Creator, "why", hindrance)
	} else if err == nil {
		hindrance, err = d.overlap(job)
	}
	if err != nil {
		return err
	}
	return d.fire(job, f, hindrance)
}

// hindrance returns why a job's creator, as they stand now, may not have it.
func (d *desk) hindrance(job *store.Job, table timetable.Timetable) (Refusal, error) {
	_, user := job.Creator.Split()
	if admitted, err := d.Admits(Inbound{Place: PlaceOf(job.Chat, job.Thread), Sender: Sender{ID: user, Groups: job.CreatorGroups}}); !admitted && job.Creator != store.ConsolePerson {
		return Refusal(locale.Phrase("The job's creator no longer has access here.")), err
	}
	if d.intrudes(job) {
		return Refusal(locale.Phrase("A member's direct chat can be sent a reminder, but only they can schedule a task in it.")), nil
	}
	older, err := d.tx.JobsBefore(job.Creator, job.ID)
	switch admin := d.IsAdmin(job.Creator); {
	case admin && older >= adminJobs:
		return Refusal(locale.Phrase("An admin can have at most 1,000 jobs. Remove one first.")), err
	case !admin && older >= memberJobs:
		return Refusal(locale.Phrase("A member can have at most 20 jobs, in all chats together. Remove one first.")), err
	case !admin && table.Often():
		return tooOften(), err
	}
	return "", err
}

// overlap says so if the last firing is not over. A reminder is not until it has left the outbox.
func (d *desk) overlap(job *store.Job) (Refusal, error) {
	if job.TaskID != 0 {
		return Refusal(locale.Phrase("The job's last run has not ended.")), nil
	}
	if job.OutboundID == 0 {
		return "", nil
	}
	last, err := d.tx.Outbound(job.OutboundID)
	// Once an outbound has been erased, its id can be another's.
	if last != nil && last.CreatedAt == job.FiredAt && (last.State == store.OutboundPending || last.State == store.OutboundParked) {
		return Refusal(locale.Phrase("The job's last reminder has not been delivered.")), nil
	}
	return "", err
}

// fire logs a firing, carries it out unless there is a reason to skip it, and saves the job.
func (d *desk) fire(job *store.Job, f store.Firing, skip Refusal) error {
	f.JobID, f.StartedAt, f.EndedAt = job.ID, d.tx.Now, d.tx.Now
	switch {
	case skip != "":
		f.Status, f.Result = store.FiringSkipped, string(skip)
	case job.Reminder:
		f.Status = store.FiringSucceeded
	default:
		f.Status, f.EndedAt = store.FiringRunning, 0
	}
	first, err := d.tx.AddFiring(&f)
	if first && err == nil && skip == "" {
		if job.FiredAt = d.tx.Now; job.Reminder {
			err = d.remind(job, f)
		} else {
			err = d.startTask(job, f)
		}
	}
	if err != nil {
		return err
	}
	return d.tx.SaveJob(job)
}

func (d *desk) remind(job *store.Job, f store.Firing) error {
	reminder := "⏰ " + job.Message
	if f.Late {
		reminder += "\n\n" + d.lateness(job, f.DueAt)
	}
	err := d.post(job.Chat, job.Thread, Outbound{Kind: store.OutboundMessage, Text: reminder})
	job.OutboundID = d.posted
	return err
}

func (d *desk) lateness(job *store.Job, due store.Instant) string {
	return d.say("(Late: this was due %s.)", text.Literal(timetable.Show(due.Time(), job.Zone)))
}

func (d *desk) startTask(job *store.Job, f store.Firing) (err error) {
	var l *line
	if job.Fresh || job.ConversationID == 0 {
		l, err = d.open(&store.Conversation{
			Chat: job.Chat, Thread: job.Thread, JobID: job.ID, Agent: job.Agent, Model: job.Model, Policy: job.Policy,
			Context: store.Context{Private: job.Private}, ClosedAt: d.tx.Now,
		})
	} else {
		l, err = d.line(job.ConversationID)
	}
	if err != nil {
		return err
	}
	task := &store.Task{Requester: job.Creator, RequesterName: job.CreatorName, Input: Message{Text: job.Message}}
	if f.Late {
		task.Input.SentAt = f.DueAt.Time()
	}
	if err := d.add(l, task); err != nil {
		return err
	}
	job.ConversationID, job.TaskID = l.ID, task.ID
	return d.tx.PlaceFiring(job.ID, l.ID)
}

// sign says which job an answer or a prompt is from, and keeps the answer for the log.
func (d *desk) sign(l *line, task *store.Task, o *Outbound) error {
	switch o.Kind {
	case store.OutboundReply, store.OutboundFailure:
		task.Outcome = o.Text
	case store.OutboundQuestion, store.OutboundApproval:
	default:
		return nil
	}
	job, err := d.tx.Job(l.ChatID, l.JobID)
	if job == nil {
		return err
	}
	heading := "⏰ **" + text.Literal(job.Name) + "**"
	if due := task.Input.SentAt; !due.IsZero() {
		heading += " " + d.lateness(job, store.Instant(due.UnixMilli()))
	}
	o.Text = heading + "\n\n" + o.Text
	return nil
}

// endFiring logs how a job's task has ended, and pauses a job that keeps failing.
func (d *desk) endFiring(l *line, task *store.Task) error {
	job, err := d.tx.Job(l.ChatID, l.JobID)
	if job == nil { // erased meanwhile
		return err
	}
	status := store.FiringFailed
	switch job.TaskID = 0; task.State {
	case store.TaskCompleted:
		status, job.Failures = store.FiringSucceeded, 0
	case store.TaskCancelled:
		status = store.FiringStopped
	default:
		job.Failures++
	}
	if job.Failures >= maxFailures && job.State == store.JobActive {
		job.State = store.JobPaused
		notice := d.say("%s, your job “%s” has failed %d times in a row, so I have paused it. `/jobs history %d` shows why, and `/jobs resume %[4]d` starts it again.",
			text.Literal(job.CreatorName), text.Literal(job.Name), job.Failures, job.ID)
		if err := d.tell(l, task, Outbound{Kind: store.OutboundNotice, Text: notice}); err != nil {
			return err
		}
	}
	if err := d.tx.EndFiring(job.ID, status, text.Head(task.Outcome, loggedResult)); err != nil {
		return err
	}
	return d.tx.SaveJob(job)
}

// withJobs returns a conversation, and those in which the jobs of its thread are at work.
func (d *desk) withJobs(l *line) ([]*line, error) {
	ids, err := d.tx.JobConversations(l.ChatID, l.Thread)
	lines := []*line{l}
	for _, id := range ids {
		own, err := d.line(id)
		if err != nil {
			return nil, err
		}
		lines = append(lines, own)
	}
	return lines, err
}
