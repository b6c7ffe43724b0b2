package console_test

import (
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/store"
)

// schedule creates a daily task in the console, unless the fields say otherwise.
func schedule(g *consoletest.Gateway, fields ...string) consoletest.Response {
	return g.Post("/jobs", append(fields, "kind", "task", "message", "Sum up the news", "repeat", "cron", "cron", "30 8 * * *")...)
}

func TestAJobIsCreatedPausedRunAndRemoved(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Model.Script(model.Replies(model.Reply{Text: "All quiet. " + markup}))
	g.Want(schedule(g, "name", markup, "zone", "asia/shanghai"), 204)
	wantWithout(t, g.Want(g.Get("/jobs"), 200, escapedMarkup, "Asia/Shanghai", "T00:30:00Z"))
	g.Want(g.Post("/jobs/1", "do", "pause", "listed", "yes"), 200, `value="resume"`)
	g.Want(g.Get("/jobs?state=active"), 200, "Nothing matches")
	g.Want(g.Post("/jobs/1", "do", "run"), 204)
	awaitPage(t, g, "/jobs/1", "All quiet.")
	wantWithout(t, g.Want(g.Get("/jobs/1"), 200, "succeeded", "on request"))
	g.Want(g.Get("/chat/1"), 200, "All quiet.")
	g.Want(g.Post("/jobs/1", "do", "resume"), 204)
	g.Want(g.Get("/jobs?state=active&q=CONSOLE:"), 200, "/jobs/1")
	g.Want(g.Get("/jobs?q=%25"), 200, "Nothing matches")
	g.Want(g.Post("/jobs/1", "do", "juggle"), 400)
	g.Want(g.Post("/jobs/1", "do", "remove"), 409)
	g.Want(g.Post("/jobs/1", "do", "remove", "confirmed", "yes"), 204)
	g.Want(g.Post("/jobs/1", "do", "run"), 404)
	g.Want(g.Get("/jobs?state=odd"), 400)

	g.Want(schedule(g, "repeat", "every", "every", "90", "unit", "minutes"), 204)
	g.Want(g.Get("/jobs/2"), 200, "every 1 h 30 min")
	at := time.Now().Add(48 * time.Hour).Truncate(time.Minute)
	g.Want(schedule(g, "repeat", "once", "zone", "UTC+8", "at", at.In(timetable.Zone("Asia/Shanghai")).Format("2006-01-02T15:04")), 204)
	g.Want(g.Get("/jobs/3"), 200, at.UTC().Format(time.RFC3339))
}

func TestASearchOfJobsGoesOnToTheOldest(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, func(g *consoletest.Gateway) {
		g.Seed(func(tx *store.Tx) error {
			c, err := seedChat(tx, "1", true)
			for i := 0; i < 2040 && err == nil; i++ {
				name := "common"
				if i < 45 {
					name = "old"
				}
				err = tx.AddJob(&store.Job{Chat: c.Chat, Name: name, State: store.JobPaused})
			}
			return err
		})
	})
	wantEachOnce(t, throughPages(g, "/jobs?q=old", `id="job-(\d+)"`), 45)
	wantEachOnce(t, throughPages(g, "/jobs?q=old", `(Nothing matches)`), 0)
	wantEachOnce(t, throughPages(g, "/jobs?state=active", `(Nothing matches|Look further)`), 2)
}

func TestABadJobIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	for cause, fields := range map[string][]string{
		"it has 2 fields":       {"cron", "8 30"},
		"no time in the future": {"cron", "0 0 30 2 *"},
		`"field":"zone"`:        {"zone", "Mars/Olympus"},
		`"field":"every"`:       {"repeat", "every", "unit", "days", "every", "9223372036854775807"},
		"from a minute":         {"repeat", "every", "unit", "days", "every", "-1"},
		`"field":"at"`:          {"repeat", "once", "at", "2020-01-01T08:00"},
		`"field":"chat"`:        {"chat", "pigeon:1"},
		`"field":"message"`:     {"message", " "},
	} {
		g.Want(schedule(g, fields...), 422, cause)
	}
	for _, name := range []string{"kind", "repeat", "agent"} {
		g.Want(schedule(g, name, "odd"), 400)
	}
	g.Want(g.Get("/jobs"), 200, "No jobs yet")
	wantWithout(t, g.Get("/chat"), "Sum up the news")
}

func TestJobsOfOtherChats(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, map[string][]model.Reply{
		"Remind": {calling("cron", args{"action": "add", "kind": "reminder", "message": "Stretch", "every_seconds": 3600}), {Text: "I will."}},
		"Sum up": {{Text: "All quiet."}},
	})
	owner, member := g.Telegram.Direct(telegram.User{ID: 1, Name: "Owner"}), g.Telegram.Direct(telegram.User{ID: 7, Name: "Mia"})
	member.Say("Remind me")
	awaitInChat(t, g, member, "I will.")
	g.Want(g.Get("/jobs?q=mia"), 200, "Stretch", "telegram:7")
	g.Want(g.Post("/jobs/1", "do", "run"), 204)
	awaitInChat(t, g, member, "⏰ Stretch")

	g.Want(schedule(g, "chat", "telegram:7"), 422, "only they can")
	g.Want(schedule(g, "chat", "telegram:7", "kind", "reminder", "message", "Hand in the hours"), 204)
	g.Want(g.Post("/jobs/2", "do", "run"), 204)
	awaitInChat(t, g, member, "Hand in the hours")

	owner.Say("Hi")
	awaitInChat(t, g, owner, "Hello.")
	g.Want(schedule(g, "chat", "telegram:1"), 204)
	g.Want(g.Post("/jobs/3", "do", "run"), 204)
	awaitInChat(t, g, owner, "All quiet.")
}

func TestSchedulingAJobInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Want(schedule(g, "kind", "reminder", "message", "Water the plants", "repeat", "every", "every", "3", "unit", "days"), 204)
	tab := g.Browser("/jobs/new")
	tab.Type("[name=message]", "Sum up yesterday's support tickets")
	tab.Type("[name=cron]", "30 25 * * *")
	tab.Click("button >> Create the job")
	tab.Wait(".field:has([name=cron]) .form-error")
	tab.Shot("new-job")
	tab.Type("[name=cron]", "30 8 * * MON-FRI")
	tab.Click("button >> Create the job")
	tab.Click("button >> Run now")
	tab.Wait(".list >> succeeded")
	tab.Shot("job")
	tab.Go("/jobs")
	tab.Click("#job-1 button >> Pause")
	tab.Wait("#job-1 button >> Resume")
	tab.Shot("jobs")
}
