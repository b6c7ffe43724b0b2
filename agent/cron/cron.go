// Package cron lets people and the model manage a chat's scheduled jobs: the
// cron tool, /jobs and /timezone. The bus keeps the jobs, fires them, and says
// who may change them.
package cron

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

// New returns the feature. policies are those that an admin can give a job.
func New(b *bus.Bus, policies policy.Folder) agent.Feature {
	c := commands{forPeople(b.Language()), policies}
	return agent.Feature{
		Tools: []*tools.Tool{newTool(b)},
		Commands: []bus.Command{
			{CommandInfo: bus.CommandInfo{Name: "jobs", Usage: "[pause|resume|run|remove|history ID]", Help: c.say("List or change the scheduled jobs")}, Run: c.jobs},
			{CommandInfo: bus.CommandInfo{Name: "timezone", Usage: "[ZONE]", Help: c.say("Show or change this chat's time zone")}, Run: c.timezone},
		},
	}
}

// An action is something done to one job, by the tool or by /jobs.
type action struct {
	do func(bus.Jobs, store.JobID) (*store.Job, error)
	// done is the phrase that comes before the job.
	done string
}

func actionOf(verb string) (action, bool) {
	switch verb {
	case "disable", "pause":
		return action{bus.Jobs.Pause, locale.Phrase("Paused:")}, true
	case "enable", "resume":
		return action{bus.Jobs.Resume, locale.Phrase("Resumed:")}, true
	case "run":
		return action{bus.Jobs.Run, locale.Phrase("Started; its result comes as a message of its own:")}, true
	case "remove", "cancel", "delete":
		return action{do: bus.Jobs.Remove}, true
	}
	return action{}, false
}

// perform carries out an action, or history, and describes the outcome.
func (w wording) perform(tx *store.Tx, jobs bus.Jobs, verb string, id store.JobID) (string, error) {
	a, changes := actionOf(verb)
	if !changes {
		return w.history(tx, jobs, id)
	}
	job, err := a.do(jobs, id)
	switch {
	case err != nil:
		return "", err
	case a.done == "":
		return w.say("Job `%d`, “%s”, is removed.", id, w.quote(job.Name)), nil
	}
	return w.say(a.done) + "\n\n" + w.job(job), nil
}

func isVerb(verb string) bool {
	_, changes := actionOf(verb)
	return changes || verb == "history"
}

// parseID returns zero for what is no id.
func parseID(s string) store.JobID {
	id, _ := strconv.ParseUint(strings.Trim(timetable.Tidy(s), "#."), 10, 62)
	return store.JobID(id)
}

// refusalIn returns the bus's refusal, if that is what an error is.
func refusalIn(err error) (string, bool) {
	refusal, ok := errors.AsType[bus.Refusal](err)
	return string(refusal), ok
}

// Span writes a length of time without its empty units.
func Span(d time.Duration) (s string) {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "min"}, {time.Second, "s"}} {
		if n := d / unit.size; n > 0 || s == "" && unit.size == time.Second {
			s, d = s+fmt.Sprintf(" %d %s", n, unit.name), d%unit.size
		}
	}
	return s[1:]
}
