// Package jobs is the console's pages for the scheduled jobs of all chats.
package jobs

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/cron"
	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
)

//go:embed files
var files embed.FS

const pageSize = 30

// Config is what the pages work on.
type Config struct {
	Bus    *bus.Bus
	Store  *store.Store
	Agents *roster.Roster
	Mask   func() secret.Masker
}

// Area returns the pages.
func Area(c Config) web.Area {
	funcs := map[string]any{
		"span": cron.Span, "hide": func(s string) string { return c.Mask().Hide(s) },
		"zone": func(job *store.Job) string { return timetable.Name(job.Zone, job.CreatedAt.Time()) },
		"took": func(f store.Firing) string { return cron.Span(f.EndedAt.Time().Sub(f.StartedAt.Time())) },
	}
	return web.Area{Files: files, Funcs: funcs, Routes: []web.Route{
		{Pattern: "GET /jobs", Serve: c.list},
		{Pattern: "GET /jobs/new", Serve: c.blank},
		{Pattern: "POST /jobs", Serve: c.create},
		{Pattern: "GET /jobs/{id}", Serve: c.show},
		{Pattern: "POST /jobs/{id}", Serve: c.change},
	}}
}

type listing struct {
	store.JobFilter
	Jobs []*store.Job
	// Next is the Before of the following page, or 0.
	Next store.JobID
	// Found says that this page or an earlier one has a job.
	Found bool
}

func (c Config) list(r *web.Request) (err error) {
	l := listing{JobFilter: store.JobFilter{
		State: store.JobState(r.FormValue("state")), Words: strings.TrimSpace(r.FormValue("q")), Before: store.JobID(r.Number("before")),
	}}
	if !slices.Contains([]store.JobState{"", store.JobActive, store.JobPaused, store.JobCompleted}, l.State) || len(l.Words) > 1000 {
		return unreadable(r)
	}
	if l.Jobs, l.Next, err = c.Store.AllJobs(l.JobFilter, pageSize); err != nil {
		return err
	}
	l.Found = len(l.Jobs) > 0 || r.FormValue("found") != ""
	if r.Scripted() {
		return r.Fragment("job-rows", l)
	}
	return r.Page(r.Say("Jobs"), "jobs", l)
}

func unreadable(r *web.Request) error {
	return web.Refuse(http.StatusBadRequest, r.Say("The form could not be read."))
}

func (c Config) job(r *web.Request) (*store.Job, error) {
	job, err := c.Store.AnyJob(store.JobID(r.Number("id")))
	if job == nil {
		return nil, cmp.Or(err, r.NotFound())
	}
	return job, nil
}

func (c Config) show(r *web.Request) error {
	job, err := c.job(r)
	if err != nil {
		return err
	}
	firings, err := c.Store.Firings(job.ID, store.FiringsKept)
	if err != nil {
		return err
	}
	page := map[string]any{"Job": job, "Agent": cmp.Or(job.Agent, store.DefaultAgent), "Firings": firings}
	if r.Scripted() {
		return r.Fragment("job-body", page)
	}
	return r.Page(job.Name, "job", page)
}

func (c Config) change(r *web.Request) error {
	job, err := c.job(r)
	if err != nil {
		return err
	}
	var do func(bus.Jobs, store.JobID) (*store.Job, error)
	var notice string
	switch r.Field("do") {
	case "pause":
		do, notice = bus.Jobs.Pause, r.Say("Paused.")
	case "resume":
		do, notice = bus.Jobs.Resume, r.Say("Resumed.")
	case "run":
		do, notice = bus.Jobs.Run, r.Say("Started. The result goes to the job's chat.")
	case "remove":
		if err := r.Confirm(r.Say("Remove “%s” with its log? A run that is under way stops.", job.Name), r.Say("Remove")); err != nil {
			return err
		}
		if err := c.Bus.ChangeJob(job, bus.Jobs.Remove); err != nil {
			return refused(r, err)
		}
		return r.Redirect("/jobs", r.Say("Removed."))
	default:
		return unreadable(r)
	}
	if err := c.Bus.ChangeJob(job, do); err != nil {
		return refused(r, err)
	}
	if r.Field("listed") == "" || !r.Scripted() {
		return r.Redirect(addressOf(job), notice)
	}
	if job, err = c.job(r); err != nil {
		return err
	}
	r.Notify(notice)
	return r.Fragment("job-row", job)
}

func addressOf(job *store.Job) string { return fmt.Sprint("/jobs/", job.ID) }

func refused(r *web.Request, err error) error {
	if refusal, ok := errors.AsType[bus.Refusal](err); ok {
		return web.Invalid("", strings.ReplaceAll(r.Say(string(refusal)), "`", "")) // it is worded for a chat
	}
	return err
}
