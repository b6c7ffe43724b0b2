package cron

import (
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	jobsListed, firingsListed = 25, 10
	shownLength               = 160 // characters of a message or a result
)

// A wording describes jobs to one kind of reader.
type wording struct {
	language locale.Language
	// quote keeps a text from being read as more than text.
	quote func(string) string
}

func forPeople(language locale.Language) wording { return wording{language, text.Literal} }
func forModel() wording                          { return wording{locale.English, text.Visible} }

func (w wording) say(phrase string, args ...any) string { return w.language.Say(phrase, args...) }

func (w wording) time(at store.Instant, job *store.Job) string {
	return w.quote(timetable.Show(at.Time(), job.Zone))
}

// list describes a page of jobs, from 1, and reports whether another follows.
func (w wording) list(jobs bus.Jobs, page int) (_ string, more bool, _ error) {
	found, err := jobs.List(jobsListed+1, (page-1)*jobsListed)
	var lines []string
	for _, job := range found[:min(len(found), jobsListed)] {
		lines = append(lines, w.job(job))
	}
	return strings.Join(lines, "\n"), len(found) > jobsListed, err
}

// job describes a job as an item of a list.
func (w wording) job(job *store.Job) string {
	facts := []string{w.say("task"), w.say("once"), w.say("next %s", w.time(job.NextAt, job))}
	if job.Reminder {
		facts[0] = w.say("reminder")
	}
	if job.Cron != "" {
		facts[1] = "`" + job.Cron + "`"
	} else if job.Every > 0 {
		facts[1] = w.say("every %s", Span(job.Every))
	}
	switch job.State {
	case store.JobPaused:
		facts[2] = w.say("paused (zone %s)", w.quote(timetable.Name(job.Zone, job.CreatedAt.Time())))
	case store.JobCompleted:
		facts[2] = w.say("completed")
	}
	if job.TaskID != 0 {
		facts = append(facts, w.say("running now"))
	}
	if job.Policy != "" {
		facts = append(facts, w.say("policy `%s`", job.Policy))
	}
	if !job.Chat.Direct {
		facts = append(facts, w.say("by %s", w.quote(text.Excerpt(job.CreatorName, 40))))
	}
	line := w.say("- Job `%d`, “%s”: %s.", job.ID, w.quote(job.Name), strings.Join(facts, ", "))
	if message := text.Excerpt(job.Message, shownLength); message != job.Name {
		line += " " + w.quote(message)
	}
	return line
}

func (w wording) history(tx *store.Tx, jobs bus.Jobs, id store.JobID) (string, error) {
	job, err := jobs.Find(id)
	if err != nil {
		return "", err
	}
	firings, err := tx.Firings(id, firingsListed)
	lines := []string{w.job(job), "", w.say("Its latest runs:"), ""}
	if len(firings) == 0 {
		lines = append(lines[:2], w.say("It has not run yet."))
	}
	for _, f := range firings {
		lines = append(lines, w.firing(job, f))
	}
	return strings.Join(lines, "\n"), err
}

func (w wording) firing(job *store.Job, f store.Firing) string {
	facts := []string{map[store.FiringStatus]string{
		store.FiringRunning: w.say("running now"), store.FiringSucceeded: w.say("succeeded"), store.FiringFailed: w.say("failed"),
		store.FiringStopped: w.say("stopped"), store.FiringSkipped: w.say("skipped"),
	}[f.Status]}
	if f.ConversationID != 0 && f.EndedAt != 0 {
		facts = append(facts, w.say("took %s", Span(f.EndedAt.Time().Sub(f.StartedAt.Time()))))
	}
	if f.Manual {
		facts = append(facts, w.say("on request"))
	}
	if f.Late {
		facts = append(facts, w.say("late (due %s)", w.time(f.DueAt, job)))
	}
	if f.Missed >= bus.MaxMissed {
		facts = append(facts, w.say("at least %d more missed", f.Missed))
	} else if f.Missed > 0 {
		facts = append(facts, w.say("%d more missed", f.Missed))
	}
	if f.Status == store.FiringSkipped {
		f.Result = w.say(f.Result)
	}
	return strings.TrimSpace("- " + w.time(f.StartedAt, job) + ": " + strings.Join(facts, ", ") + ". " + w.quote(text.Excerpt(f.Result, shownLength)))
}
