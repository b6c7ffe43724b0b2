package gateway_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/store"
)

// schedules has the model add a job, and returns the tool's result.
func (p person) schedules(message string, with args) string {
	maps.Copy(with, args{"action": "add", "message": message})
	defer p.news()
	return p.tries("cron", with)
}

// job returns the person's newest job, with its log.
func (p person) job() store.JobRecord {
	p.w.Helper()
	jobs, err := p.w.store.JobsBy(personOf(p))
	p.w.check(err)
	return jobs[len(jobs)-1]
}

// wantRuns checks the log of the person's newest job, oldest first.
func (p person) wantRuns(want string) {
	p.w.Helper()
	var got string
	for _, f := range p.job().Firings {
		got = string(f.Status) + " " + got
	}
	p.w.equal("the job's log", strings.TrimSpace(got), want)
}

// downFor keeps the gateway off for a while.
func (w *world) downFor(d time.Duration) {
	w.stop()
	time.Sleep(d)
	w.start()
	w.settle()
}

func TestC30JobFiresByItsOwnZone(t *testing.T) {
	stories(t, map[string]string{"January": "2025-01-15T16:30:00Z", "July": "2025-07-15T15:30:00Z"}, func(w *world, when string) {
		due, err := time.Parse(time.RFC3339, when)
		w.check(err)
		w.downFor(time.Until(due) - 5*time.Minute)
		next := due.Format("next Mon 2006-01-02") + " 08:30 America/Vancouver"
		w.has(w.bob.schedules("Stretch", args{"cron_expr": "30 8 * * *", "timezone": "America/Vancouver", "kind": "reminder"}), "Job `1`", next)
		w.bob.says("/jobs")
		w.bob.gets(next)
		w.wait(time.Until(due) - time.Millisecond)
		w.bob.getsNothing()
		w.wait(time.Millisecond)
		w.bob.gets("⏰ Stretch")
		w.wantModelCalls(2)
	})
}

func TestC31MissedRunsFireOnceMarkedLate(t *testing.T) {
	stories(t, map[string]args{"interval": {"every_seconds": 60}, "cron": {"cron_expr": "* * * * *"}, "reminder": {"every_seconds": 60, "kind": "reminder"}}, func(w *world, with args) {
		w.bob.schedules("tick", with)
		w.downFor(10 * time.Minute)
		w.bob.gets("(Late: this was due Sat 2000-01-01 00:01 UTC.)")
		w.bob.wantRuns("succeeded")
		w.bob.says("/jobs history 1")
		w.bob.gets("late (due Sat 2000-01-01 00:01 UTC), 9 more missed")
		w.wait(40 * time.Second)
		w.lacks(w.bob.gets("tick").Text, "Late")
	})
}

func TestC32SlowJobRunsOnceAndDeliversOnce(t *testing.T) {
	story(t, func(w *world) {
		w.on("digest", slowly(3*time.Minute, answer(words(600))))
		w.bob.schedules("digest", args{"cron_expr": "5 0 * * *", "name": "Daily"})
		w.cyd.schedules("ping", args{"every_seconds": 60, "kind": "reminder"}) // it keeps the timer waking
		w.wait(time.Hour)
		w.bob.gets("⏰ Daily\n\n" + words(600))
		w.bob.wantRuns("succeeded")
		w.wantModelCalls(5)
		w.bob.says("/jobs history 1")
		w.bob.gets("succeeded, took 3 min")
		w.equal("length of the log", len(w.cyd.job().Firings), store.FiringsKept)
	})
}

func TestFiringThatWouldOverlapIsSkipped(t *testing.T) {
	story(t, func(w *world) {
		w.on("slow", slowly(90*time.Second, answer(words(600))))
		w.bob.schedules("slow", args{"every_seconds": 60})
		w.wait(2 * time.Minute)
		w.bob.says("/jobs run 1")
		w.bob.says("hello")
		w.wait(15 * time.Second)
		w.bob.gets("last run has not ended", "Re: hello", "⏰ slow")
		w.bob.wantRuns("succeeded skipped")
	})
}

func TestRemindersDoNotPileUpForAnUnreachableChat(t *testing.T) {
	story(t, func(w *world) {
		w.bob.schedules("ping", args{"every_seconds": 60, "kind": "reminder"})
		plugIn := w.unplugTelegram()
		w.wait(3 * time.Minute)
		w.bob.wantRuns("succeeded skipped skipped")
		plugIn()
	})
}

func TestBadSchedulesAndZonesAreRefusedWithAnExample(t *testing.T) {
	story(t, func(w *world) {
		for _, c := range []struct {
			with args
			want string
		}{
			{args{}, `cron_expr="30 8 * * *"`},
			{args{"at_seconds": 5, "cron_expr": "* * * * *"}, "exactly one"},
			{args{"at_seconds": 1800000000}, "600 is ten minutes"},
			{args{"every_seconds": -60}, "600 is ten minutes"},
			{args{"cron_expr": "every day at 8"}, "30 8 * * MON-FRI"},
			{args{"cron_expr": "0 0 30 2 *"}, "no time in the future. One that has is `30 8 * * *`"},
			{args{"cron_expr": "0 8 * * *", "timezone": "CST"}, "Asia/Shanghai"},
			{args{"every_seconds": 59}, "*/5 * * * *"},
			{args{"cron_expr": "0,30 0 8 * * ?"}, "once in 60 seconds"},
			{args{"at_seconds": 5, "kind": "alarm"}, "task or reminder"},
		} {
			w.has(w.bob.schedules("x", c.with), "Error", c.want)
		}
		w.bob.says("/timezone Mars")
		w.bob.says("/jobs")
		w.bob.says("/jobs pause")
		w.bob.gets("as in Asia/Shanghai", "has no jobs", "/jobs pause 1")
	})
}

func TestChatZoneSetsTheClockAndNewJobs(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says("/timezone kathmandu")
		w.bob.says("/new")
		w.cyd.says("/timezone")
		w.bob.gets("05:45 Asia/Kathmandu", "new conversation")
		w.cyd.gets("00:00 UTC")
		w.wantModelCalls(0)
		w.has(w.bob.schedules("tea", args{"cron_expr": "0 6 * * *"}), "2000-01-01 06:00 Asia/Kathmandu")
		w.has(w.prompt(), "05:45 UTC+05:45")
		w.wait(15 * time.Minute)
		w.bob.gets("Re: tea")
	})
}

func TestJobsCommandNeedsNoModel(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, cyd := w.inTeam()
		bob.schedules("*Stand* up", args{"at_seconds": 600, "kind": "reminder", "name": "[a](b)"})
		cyd.says("/jobs remove 1")
		w.bob.says("/jobs pause 1")
		w.bob.gets("no such job")
		bob.says("/jobs Pause #1")
		w.wait(time.Hour)
		bob.says("/jobs run 1")
		bob.says("/jobs run 1")
		cyd.says("/jobs")
		ada.says("/jobs resume 1")
		bob.says("/jobs resume 1")
		bob.says("/jobs remove 1")
		bob.says("/jobs history 1")
		bob.gets("someone else's", "Paused", "⏰ Stand up", "Started", "less than 60 seconds", "“[a](b)”: reminder, once, paused (zone UTC), by Bob",
			"Resumed", "⏰ Stand up", "is completed", "is removed", "no such job")
		w.wantModelCalls(2)
	})
}

func TestTheModelChangesAnothersJobOnlyWithAnAdminsApproval(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, _ := w.inTeam()
		bob.schedules("mine", args{"every_seconds": 3600})
		w.has(ada.tries("cron", args{"action": "remove", "job_id": 1}), "someone else's")
		w.on("drop it", calls("cron", args{"action": "remove", "job_id": 1, "as_admin": true}))
		ada.says("drop it")
		ada.presses(ada.gets("someone else's", "Approval needed"), approve)
		ada.gets("is removed")
	})
}

func TestFixedAndNewConversations(t *testing.T) {
	stories(t, map[string]string{"fixed": "fixed", "new": "new"}, func(w *world, mode string) {
		topic := w.bob.inTopic(team, 7)
		topic.says("a secret of the chat")
		topic.schedules("count", args{"every_seconds": 60, "conversation": mode})
		topic.says("/new")
		w.wait(2 * time.Minute)
		topic.gets("new conversation", "count", "count")
		w.equal("turns in the prompt", strings.Count(w.prompt(), "[A scheduled job is due"), map[string]int{"fixed": 2, "new": 1}[mode])
		w.lacks(w.prompt(), "a secret")
	})
}

func TestAJobsQuestionsAndApprovalsAreSettledInItsChat(t *testing.T) {
	story(t, func(w *world) {
		w.on("report", asks("Which colour?", "red", "blue"), asks("Which size?", "big", "small"), appendsTo(w.outside("report")), answer("Filed."))
		w.ada.schedules("report", args{"at_seconds": 60})
		w.wait(time.Minute)
		w.ada.gets("⏰ report\n\nWhich colour?")
		w.restart()
		w.ada.says("/status")
		w.ada.says("green")
		w.ada.presses(w.ada.gets("Job 1: Waiting for an answer", "Which size?"), 1)
		w.ada.gets("Approval needed")
		w.ada.says("/approve")
		w.ada.gets("is approved", "Filed.")
		w.has(w.prompt(), "tool: green", "tool: small")
		w.wantFile(w.outside("report"), "x")
		w.equal("the result", w.ada.job().Firings[0].Result, "Filed.")
	})
}

func TestAJobsPausesLapseAfterAnHour(t *testing.T) {
	story(t, func(w *world) {
		w.on("both", appendsTo(w.outside("never")), asks("And now?"))
		w.ada.schedules("both", args{"at_seconds": 60})
		w.wait(2*time.Hour + time.Minute)
		w.ada.gets("Expired", "Expired", "unanswered for an hour")
		w.has(w.prompt(), "nobody approved")
		w.ada.wantRuns("failed")
	})
}

func TestStopAndRemoveEndAJobsRun(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		w.on("wait", appendsTo(w.outside("x")))
		bob.schedules("wait", args{"every_seconds": 120})
		w.wait(2 * time.Minute)
		cyd.says("/stop")
		bob.says("/stop")
		bob.gets("Cancelled", "someone else's", "Stopped")
		bob.wantRuns("stopped")
		w.wait(2 * time.Minute)
		w.has(bob.tries("cron", args{"action": "remove", "job_id": "1"}), "is removed")
		w.wantNothingLeft()
	})
}

func TestAJobsHostRequestLapsesWhenSomeoneElseWrites(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, _ := w.inTeam()
		w.on("build", calls("run_command", args{"command": "echo built", "on_host": true}))
		ada.schedules("build", args{"at_seconds": 20})
		w.settle()
		request := ada.gets("on the host")
		bob.tries("append_file", args{"path": "Makefile", "content": "x"})
		ada.seesOutcome(request, "Withdrawn")
	})
}

func TestFiveFailuresInARowPauseAJob(t *testing.T) {
	story(t, func(w *world) {
		failing := func(minutes time.Duration) {
			w.on("flaky", model.Reply{Status: 400, Error: "no"})
			w.wait(minutes * time.Minute)
		}
		w.bob.schedules("flaky", args{"every_seconds": 60, "conversation": "new"})
		failing(4)
		w.on("flaky", answer("Fine."))
		w.wait(time.Minute)
		failing(10)
		w.has(w.bob.newest().Text, "Bob, your job “flaky” has failed 5 times in a row")
		w.bob.wantRuns("failed failed failed failed succeeded failed failed failed failed failed")
		w.has(w.bob.job().Firings[0].Result, "could not get an answer")
		w.bob.says("/jobs resume 1")
		failing(1)
		w.equal("state", w.bob.job().State, store.JobActive)
	})
}

func TestJobsGetNoExtraRights(t *testing.T) {
	for policy, want := range map[string]string{"unrestricted confirm": "Approval needed", "team": "Approval needed", "manual": "manual policy", "closed": policyDenies} {
		t.Run(policy, func(t *testing.T) {
			story(t, func(w *world) {
				file := w.setPolicy(`{"defaultDecision": "allow", "rules": []}`)
				w.writeFile(strings.Replace(file, "team.json", "closed.json", 1), `{"defaultDecision": "deny", "rules": []}`)
				path := w.outside("x")
				if want != "Approval needed" {
					path = w.ada.file("x")
				}
				w.on("write", appendsTo(path))
				w.ada.schedules("write", args{"at_seconds": 60})
				w.ada.says("/policy " + policy)
				w.wait(time.Minute)
				w.has(w.ada.newest().Text, want)
				w.wantFile(path, "")
			})
		})
	}
}

func TestOnlyAnAdminWidensTheirOwnJobAndOnlyWhileTheyAreOne(t *testing.T) {
	story(t, func(w *world) {
		w.on("write", appendsTo(w.outside("x")))
		w.ada.schedules("write", args{"every_seconds": 3600})
		for i, other := range []person{w.bob, w.ada.in(team)} {
			other.schedules("idle", args{"every_seconds": 86400})
			other.says(fmt.Sprint("/jobs policy ", i+2, " unrestricted confirm"))
			other.gets("Only an admin can give")
		}
		w.ada.says("/jobs policy 1 unrestricted")
		w.ada.says("/jobs run 1")
		w.ada.presses(w.ada.gets("Its instruction is", "Started", "Approval needed"), reject)
		w.ada.says("/jobs policy 1 unrestricted confirm")
		w.wait(time.Hour)
		w.wantFile(w.outside("x"), "x")

		w.config.Channels.Telegram.Admins = []channels.ID{"3"}
		w.restart()
		w.wait(time.Hour)
		w.has(w.ada.newest().Text, "An admin must decide")
		w.wantFile(w.outside("x"), "x")
	})
}

func TestNeitherJobsNorChildrenMakeJobs(t *testing.T) {
	story(t, func(w *world) {
		w.on("breed", calls("cron", args{"action": "add", "message": "more", "at_seconds": 60}))
		w.bob.tries("spawn", args{"task": "breed", "wait": true})
		w.bob.schedules("breed", args{"at_seconds": 60})
		w.wait(time.Hour)
		w.bob.gets("Error")
		w.equal("the newest job", w.bob.job().ID, 1)
	})
}

func TestAJobCitesNoAddressAndInheritsPrivacy(t *testing.T) {
	var s site
	story(t, func(w *world) {
		w.on("fetch", s.fetch("/12345"))
		order := "http://" + s.address + "/12345 fetch"
		w.bob.schedules(order, args{"at_seconds": 60})
		w.writeFile(w.bob.file("salaries"), "12345")
		w.bob.tries("read_file", args{"path": "salaries"})
		w.bob.schedules(order, args{"at_seconds": 60})
		w.wait(time.Minute)
		w.bob.gets("The end", "could carry private data")
		w.equal("requests", s.requests.Load(), 1)
	}, s.allowed)
}

func TestAMemberHasTwentyJobs(t *testing.T) {
	story(t, func(w *world) {
		var many []model.Reply
		for i := range 30 {
			many = append(many, calls("cron", args{"action": "add", "message": fmt.Sprint(i), "every_seconds": 86400}))
		}
		w.on("many", together(many...))
		w.bob.says("many")
		w.equal("the newest job", w.bob.job().ID, 20)
		w.bob.says("/jobs pause 1")
		w.has(w.bob.in(team).schedules("x", args{"at_seconds": 9}), "at most 20")
		w.ada.says("many")
		w.ada.says("/jobs")
		w.has(w.ada.newest().Text, "Job 45", "/jobs list 2")

		w.config.Channels.Telegram.Admins = nil
		w.downFor(24 * time.Hour)
		totals, err := w.store.Totals()
		w.check(err)
		w.equal("active and paused jobs", []int{totals.Jobs, totals.PausedJobs}, []int{39, 11})
	})
}

func TestJobsPauseWhenTheirCreatorLosesAccess(t *testing.T) {
	story(t, func(w *world) {
		w.bob.schedules("direct", args{"every_seconds": 60})
		w.cyd.in(team).schedules("in the group", args{"every_seconds": 60})
		admitting("-1001")(w)
		w.restart()
		w.wait(2 * time.Minute)
		w.bob.getsNothing()
		w.bob.wantRuns("skipped")
		w.equal("state", w.bob.job().State, store.JobPaused)
		w.cyd.wantRuns("succeeded succeeded")
	})
}

func TestJobsFollowAGroupThatMoves(t *testing.T) {
	story(t, func(w *world) {
		w.bob.in(oldTeam).schedules("old", args{"at_seconds": 120})
		w.bob.in(team).says("/timezone Tokyo") // the new address writes before the move is known
		w.bob.in(team).schedules("early", args{"at_seconds": 120})
		w.telegram.Migrate(oldTeam, team)
		w.wait(3 * time.Minute)
		w.bob.in(team).says("/timezone")
		w.bob.in(team).gets("⏰ old", "⏰ early", "Asia/Tokyo")
	})
}

func TestAPersonsJobsAreErasedEvenWhileOneRuns(t *testing.T) {
	story(t, func(w *world) {
		w.on("wait", asks("Well?"))
		w.bob.schedules("wait", args{"every_seconds": 60})
		w.cyd.schedules("stay", args{"every_seconds": 3600})
		w.wait(time.Minute)
		w.check(w.store.Write(func(tx *store.Tx) error { return tx.EraseJobsBy(personOf(w.bob)) }))
		w.wait(time.Hour)
		log, err := w.store.Firings(1, 10)
		w.check(err)
		w.equal("entries in the log", len(log), 0)
		w.cyd.wantRuns("succeeded")
		w.wantNothingLeft()
	})
}
