package jobs

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/clawgate/clawgate/agent/cron"
	"github.com/clawgate/clawgate/agent/usage"
	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

const longest = cron.MaxSeconds * time.Second

func (c Config) agents() []store.Agent {
	return c.Agents.Available(store.Chat{Channel: store.ConsoleChannel, Address: store.ConsoleChat, Direct: true}, true)
}

func (c Config) blank(r *web.Request) error {
	speakers, err := c.Store.RecentSpeakers()
	if err != nil {
		return err
	}
	return r.Page(r.Say("New job"), "new-job", map[string]any{"Agents": c.agents(), "Chats": speakers.Chats()})
}

func (c Config) create(r *web.Request) error {
	message, err := r.Required("message", cron.MaxMessage)
	if err != nil {
		return err
	}
	kind, agent := r.Field("kind"), cmp.Or(r.Field("agent"), store.DefaultAgent)
	if kind != "task" && kind != "reminder" || !slices.ContainsFunc(c.agents(), func(a store.Agent) bool { return a.Name == agent }) {
		return unreadable(r)
	}
	job := &store.Job{CreatorName: r.User, Reminder: kind == "reminder", Fresh: r.Field("fresh") != ""}
	job.Name, job.Message = cron.Texts(r.Field("name"), message, c.Mask())
	chat, err := c.destination(r)
	if err != nil {
		return err
	}
	if chat != nil {
		job.Zone = chat.Zone
	}
	if err := readSchedule(r, job); err != nil {
		return err
	}
	if chat == nil {
		err = c.Bus.ScheduleHere(agent, job)
	} else {
		err = c.Bus.ScheduleIn(*chat, job)
	}
	if err != nil {
		return refused(r, err)
	}
	return r.Redirect(addressOf(job), r.Say("Scheduled."))
}

// destination returns nil for the console.
func (c Config) destination(r *web.Request) (*store.Chat, error) {
	if typed := r.ID("chat"); typed == "" || typed == store.ConsolePerson {
		return nil, nil
	}
	return r.Chat(c.Store.Reader, "chat")
}

func readSchedule(r *web.Request, job *store.Job) (err error) {
	if typed := r.Field("zone"); typed != "" {
		if job.Zone, err = timetable.ParseZone(typed); err != nil {
			return web.Invalid("zone", r.Say("That is no known time zone. Name a region and city, as in Asia/Shanghai, or an offset, as in UTC+8."))
		}
	}
	switch r.Field("repeat") {
	case "cron":
		if _, err := timetable.ParseCron(r.Field("cron"), time.UTC); err != nil {
			return web.Invalid("cron", r.Say("That is no valid cron expression (%s). Write minute, hour, day, month and weekday, as in 30 8 * * MON-FRI.", cmp.Or(errors.Unwrap(err), err).Error()))
		}
		job.Cron = timetable.Tidy(r.Field("cron"))
	case "every":
		unit := map[string]time.Duration{"minutes": time.Minute, "hours": time.Hour, "days": 24 * time.Hour}[r.Field("unit")]
		n := time.Duration(r.Number("every"))
		if unit == 0 || n < 1 || n > longest/unit {
			return web.Invalid("every", r.Say("Give a whole number, for an interval from a minute to ten years."))
		}
		job.Every = n * unit
	case "once":
		job.At, _, _ = usage.ParseMoment(r.Field("at"), timetable.Zone(job.Zone)) // zero is in the past
		if now := store.Now(); job.At <= now || job.At > now.Add(longest) {
			return web.Invalid("at", r.Say("Choose a time within the next ten years. In that zone it is now %s.", timetable.Show(now.Time().Truncate(time.Minute), job.Zone)))
		}
	default:
		return unreadable(r)
	}
	return nil
}
