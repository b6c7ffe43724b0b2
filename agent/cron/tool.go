package cron

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// The limits of a job.
const (
	MaxMessage, maxName = 8000, 60 // characters
	// MaxSeconds is ten years, which also tells a Unix time from a delay.
	MaxSeconds = 10 * 366 * 24 * 3600
)

//go:embed cron.md
var description string

// newTool is Replayable, since the loop commits a change with the call's result.
func newTool(b *bus.Bus) *tools.Tool {
	attended := func(t *tools.Turn) bool {
		return !t.IsChild() && t.Conversation.JobID == 0 && !t.Task.Requester.Nameless()
	}
	tool := tools.Tool{Name: "cron", Description: description, Replayable: true, Reach: tools.Local, When: attended}
	return tools.New(tool, arguments{}, func(_ context.Context, env tools.Env, a arguments) (tools.Result, error) {
		return tools.Result{Write: func(tx *store.Tx) (tools.Result, error) {
			jobs, err := b.Jobs(tx, env.Turn.Task, a.AsAdmin)
			if err != nil {
				return tools.Result{}, err
			}
			answer, err := a.carryOut(tx, jobs, env)
			if refusal, refused := refusalIn(err); refused {
				return tools.Result{Text: "Error: " + refusal, Failed: true}, nil
			}
			// Other jobs, and their results, may hold what their conversations had read.
			return tools.Result{Text: answer, Private: a.Action != "add"}, err
		}}, nil
	})
}

type arguments struct {
	Action       string `json:"action"`
	Message      string `json:"message,omitempty"`
	Name         string `json:"name,omitempty"`
	AtSeconds    int    `json:"at_seconds,omitempty"`
	EverySeconds int    `json:"every_seconds,omitempty"`
	Cron         string `json:"cron_expr,omitempty" alias:"cron"`
	Zone         string `json:"timezone,omitempty" alias:"tz"`
	Kind         string `json:"kind,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	JobID        string `json:"job_id,omitempty" alias:"id"`
	AsAdmin      bool   `json:"as_admin,omitempty" jsonschema:"lets an admin change someone else's job"`
	Page         int    `json:"page,omitempty" offer:"no"`
}

// Reach has an admin confirm a change to another's job, since anyone's text can steer the model.
func (a *arguments) Reach() tools.Reach {
	if _, changes := actionOf(a.Action); changes && a.AsAdmin {
		return tools.Anything
	}
	return tools.Local
}

func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

func (a *arguments) Normalize() error {
	switch a.Action = fold(a.Action); {
	case a.Action == "add":
		return cmp.Or(a.checkContent(), a.checkSchedule())
	case a.Action == "list":
		a.Page = min(max(a.Page, 1), 1<<15)
	case !isVerb(a.Action):
		return errors.New("action must be add, list, disable, enable, remove, run or history")
	case parseID(a.JobID) == 0:
		return errors.New("job_id must be the number of a job, as list shows it")
	}
	return nil
}

func (a *arguments) checkContent() error {
	a.Message, a.Kind, a.Conversation = strings.TrimSpace(a.Message), cmp.Or(fold(a.Kind), "task"), cmp.Or(fold(a.Conversation), "fixed")
	switch {
	case a.Message == "" || utf8.RuneCountInString(a.Message) > MaxMessage:
		return fmt.Errorf("add needs a message, of at most %d characters", MaxMessage)
	case a.Kind != "task" && a.Kind != "reminder":
		return errors.New("kind must be task or reminder")
	case a.Conversation != "fixed" && a.Conversation != "new":
		return errors.New("conversation must be fixed or new")
	}
	return nil
}

func (a *arguments) checkSchedule() (err error) {
	given := 0
	for _, set := range []bool{a.AtSeconds != 0, a.EverySeconds != 0, timetable.Tidy(a.Cron) != ""} {
		if set {
			given++
		}
	}
	switch seconds := cmp.Or(a.AtSeconds, a.EverySeconds); {
	case given != 1:
		return errors.New(`add takes exactly one schedule, such as at_seconds=600, every_seconds=3600 or cron_expr="30 8 * * *"`)
	case seconds < 0 || seconds > MaxSeconds:
		return errors.New("at_seconds and every_seconds count from now, from 1 second to ten years: 600 is ten minutes")
	case seconds == 0:
		_, err = timetable.ParseCron(a.Cron, time.UTC)
	}
	if a.Cron = timetable.Tidy(a.Cron); err == nil && strings.TrimSpace(a.Zone) != "" {
		a.Zone, err = timetable.ParseZone(a.Zone)
	}
	return err
}

func (a *arguments) carryOut(tx *store.Tx, jobs bus.Jobs, env tools.Env) (string, error) {
	switch w := forModel(); a.Action {
	case "add":
		job := a.job(tx.Now, env)
		if err := jobs.Add(job); err != nil {
			return "", err
		}
		return "Scheduled:\n" + w.job(job), nil
	case "list":
		list, more, err := w.list(jobs, a.Page)
		if more {
			list += fmt.Sprintf("\nThere are more: list again with page=%d.", a.Page+1)
		}
		return cmp.Or(list, "There are no jobs."), err
	default:
		return w.perform(tx, jobs, a.Action, parseID(a.JobID))
	}
}

func (a *arguments) job(now store.Instant, env tools.Env) *store.Job {
	task := env.Turn.Task
	job := &store.Job{
		CreatorName: task.RequesterName, CreatorGroups: task.Input.Groups,
		Reminder: a.Kind == "reminder", Fresh: a.Conversation == "new",
		Every: time.Duration(a.EverySeconds) * time.Second, Cron: a.Cron, Zone: strings.TrimSpace(a.Zone),
	}
	job.Name, job.Message = Texts(a.Name, a.Message, env.Mask)
	if a.AtSeconds != 0 {
		job.At = now.Add(time.Duration(a.AtSeconds) * time.Second)
	}
	return job
}

// Texts returns a job's name and message as they are kept. Without a name, it goes by the start of its message.
func Texts(name, message string, mask secret.Masker) (string, string) {
	message = mask.Hide(message)
	return text.Excerpt(cmp.Or(mask.Hide(strings.TrimSpace(name)), message), maxName), message
}
