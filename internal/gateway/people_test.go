package gateway_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

var knockCode = regexp.MustCompile(`[A-Z2-7]{6}\b`)

func withNobody(w *world) {
	w.config.Channels.Telegram.Admins, w.config.Channels.Telegram.AllowFrom = nil, nil
}

func (w *world) pairingCode() string {
	code, err := w.gateway.Bus().NewPairingCode()
	w.check(err)
	return code
}

func (w *world) decide(decision bus.Decision, who string) bus.Outcome {
	w.Helper()
	outcome, err := w.gateway.Bus().Decide(decision, who, "cli:operator")
	w.check(err)
	w.settle()
	return outcome
}

func (w *world) cannot(decision bus.Decision, who, why string) {
	w.Helper()
	_, err := w.gateway.Bus().Decide(decision, who, "cli:operator")
	w.has(fmt.Sprint(err), why)
}

func (p person) knocks() string {
	p.w.Helper()
	p.says("hello")
	return knockCode.FindString(p.gets("give its operator this code").Text)
}

func TestPairingCodeIsTakenHoweverItIsSent(t *testing.T) {
	stories(t, map[string]func(string) string{
		"a link":    func(code string) string { return "/start " + code },
		"by itself": func(code string) string { return " " + strings.ToLower(code) + "\n" },
		"mistyped": func(code string) string {
			return "/pair " + strings.NewReplacer("-", "", "O", "0", "I", "1").Replace(code)
		},
		"the prompt": func(code string) string { return "/pair " + code },
	}, func(w *world, spell func(string) string) {
		code, spare := w.pairingCode(), w.pairingCode()
		w.restart()
		w.bob.says(spell(code))
		w.bob.gets("You are an admin")
		for _, used := range []string{code, spare} {
			w.cyd.says(spell(used))
			w.cyd.gets("wrong or has expired")
		}
		w.restart()
		w.bob.says("/whoami")
		w.bob.gets("an admin")
		w.wantModelCalls(0)
		w.lacks(w.log(), code, spare)
	}, withNobody)
}

func TestPairingCodeExpiresAndGuessesRunOut(t *testing.T) {
	story(t, func(w *world) {
		stale := w.pairingCode()
		w.wait(bus.PairingLifetime)
		code := w.pairingCode()
		for range 5 {
			w.bob.Say(stale)
		}
		w.wait(time.Second)
		w.bob.Say(code)
		w.has(strings.Join(textsOf(w.bob.news()), ""), "wrong or has expired")
		w.equal("admins after a sixth guess", w.gateway.Bus().Admins(), "[]")

		w.wait(time.Minute)
		w.bob.says(code)
		w.bob.gets("You are an admin")
	}, withNobody)
}

func TestMemberPairsAndOtherAdminsHearOfIt(t *testing.T) {
	story(t, func(w *world) {
		code := w.pairingCode()
		w.bob.says("ABCD-EFGH-JKLM") // a product's key, say
		w.bob.gets("Re: ABCD-EFGH-JKLM")
		w.bob.says("/pair ABCD-EFGH-JKLM")
		w.bob.gets("wrong or has expired")
		w.bob.says(code)
		w.bob.gets("You are an admin")
		w.ada.gets("Bob (telegram:2) has become an admin")

		w.on("write", appendsTo(w.outside("x")))
		w.cyd.says("write")
		w.bob.presses(w.bob.gets("Approval needed"), 0)
		w.cyd.gets("Approval needed", "Result")
		w.wantFile(w.outside("x"), "x")
		w.lacks(w.prompt(), code)
	})
}

func TestAdminAdmitsAndRefusesByButton(t *testing.T) {
	story(t, func(w *world) {
		code := w.bob.knocks()
		request := w.ada.gets("Bob (telegram:2) asks to be let in, with the code " + code)
		w.wait(time.Hour)
		w.equal("the code when he writes again", w.bob.knocks(), code)
		w.ada.getsNothing()
		w.restart()
		w.ada.presses(request, 0)
		w.ada.gets("is now a member")
		w.bob.gets("You have been let in")
		w.ada.presses(request, 1)
		w.ada.gets("Nobody waits with that code")

		code = w.cyd.knocks()
		w.bob.says("/admit " + code)
		w.bob.gets("Only an admin")
		w.ada.says("/admit")
		w.ada.presses(w.ada.gets(code, code), 1)
		w.ada.gets("stays out")
		w.wait(time.Hour)
		w.cyd.says("hello")
		w.equal("the reply to someone refused", w.cyd.gets("private").Text, "This bot is private.")
		w.ada.getsNothing()
		w.wantModelCalls(0)

		code = w.direct(4, "Dee").knocks()
		w.wait(24 * time.Hour)
		w.cannot(bus.Admit, code, "nobody waits")
	}, admitting())
}

func TestCrowdOfStrangersIsBounded(t *testing.T) {
	story(t, func(w *world) {
		crowd := func(from, to int64, gap time.Duration) (answered int) {
			for id := from; id < to; id++ {
				w.direct(id, "Someone").Say("hello")
				w.wait(gap)
			}
			for id := from; id < to; id++ {
				answered += len(w.direct(id, "Someone").Messages())
			}
			return answered
		}
		if n := crowd(100, 140, time.Millisecond); n == 0 || n > 10 {
			w.Errorf("%d of 40 who came at once were answered", n)
		}
		w.wait(time.Minute)
		w.equal("those answered of a slow crowd", crowd(200, 310, 4*time.Second), 110)
		knocks, err := w.store.Knocks()
		w.check(err)
		w.equal("knocks kept", len(knocks), 100)
		w.equal("notices to the admin", len(w.ada.news()), 10)
		totals, err := w.store.Totals()
		w.check(err)
		w.equal("chats", totals.Chats, 1)
	}, admitting())
}

func TestRemovalEndsEverythingAtOnce(t *testing.T) {
	stories(t, map[string]func(*world){
		"by everyone":     func(*world) {},
		"by the settings": admitting("2", "3"),
		"by an admin": func(w *world) {
			admitting("3")(w)
			w.decide(bus.Admit, "telegram:2")
		},
	}, func(w *world, admit func(*world)) {
		admit(w)
		w.restart()
		w.link(w.bob, w.cyd)
		w.bob.schedules("tick", args{"every_seconds": 3600})
		w.on("write", appendsTo(w.outside("x")))
		w.bob.says("write")
		w.bob.gets("Approval needed")
		request := w.ada.gets("Approval needed")
		w.on("slow", after(time.Minute, answer("too late")))
		inGroup := w.bob.in(team)
		inGroup.says("slow")
		w.on("plan", asks("Where to?"))
		w.cyd.says("plan")
		w.cyd.gets("Where to?")
		calls := len(w.model.Requests())

		outcome := w.decide(bus.Remove, "telegram:2")
		w.equal("tasks stopped and jobs paused", []int{outcome.StoppedTasks, outcome.PausedJobs}, "[2 1]")
		w.bob.gets("withdrawn access")
		inGroup.gets("withdrawn access")
		w.ada.seesOutcome(request, "Cancelled")
		w.ada.presses(request, 0)
		w.ada.gets("was cancelled")
		w.equal("the job", w.bob.job().State, store.JobPaused)
		w.cyd.says("/whoami")
		w.lacks(w.cyd.gets("a member").Text, "Linked")

		w.restart()
		w.wait(2 * time.Hour)
		w.bob.says("hello")
		w.bob.gets("This bot is private.")
		inGroup.says("hello")
		inGroup.getsNothing()
		w.wantModelCalls(calls)
		w.wantFile(w.outside("x"), "")
		w.cyd.says("the coast")
		w.cyd.gets("Result: the coast")
	})
}

func TestGroupIsAdmittedFromWithinAndRemovedWhole(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, cyd := w.inTeam()
		ada.says("/admit here")
		ada.gets("Everyone in this group")
		w.on("plan", asks("Where to?"))
		bob.says("plan")
		cyd.says("plan")
		bob.gets("Where to?", "Where to?")
		w.bob.knocks()
		w.ada.gets("asks to be let in")
		w.cannot(bus.Promote, "telegram:-1001", "never written to the bot directly")

		w.equal("tasks stopped", w.decide(bus.Remove, "telegram:-1001").StoppedTasks, 1)
		bob.gets("withdrawn access")
		bob.says("hello")
		bob.getsNothing()
		cyd.says("the coast") // she is admitted in her own right
		cyd.gets("Result: the coast")
	}, admitting("3"))
}

func TestRolesChangeAndTheSettingsKeepTheirAdmins(t *testing.T) {
	story(t, func(w *world) {
		for _, decision := range []bus.Decision{bus.Remove, bus.Demote, bus.Reset} {
			w.cannot(decision, "telegram:1", "channels.telegram.admins")
		}
		w.cannot(bus.Promote, "telegram:2", "never written")
		w.cannot(bus.Demote, "telegram:2", "not an admin")
		w.cannot(bus.Admit, "telegram:@bob", "not an id")
		w.cannot(bus.Admit, "telegram:*", "only the settings")
		w.cannot(bus.Remove, "cli:operator", "no chat channel")
		w.cannot(bus.Remove, "api:robot/", "token revoke")

		w.bob.says("hello")
		w.bob.gets("Re: hello")
		w.equal("his name", w.decide(bus.Promote, "telegram:2").Name, "Bob")
		w.bob.gets("You are now an admin")
		w.on("write", appendsTo(w.outside("x")))
		w.cyd.says("write")
		request := w.bob.gets("Approval needed")
		w.decide(bus.Demote, "telegram:2")
		w.bob.presses(request, 0)
		w.bob.gets("no longer an admin", "Only an admin can decide")

		w.decide(bus.Remove, "telegram:2")
		w.decide(bus.Reset, "telegram:2")
		w.bob.says("again")
		w.bob.gets("Re: again")
		w.decide(bus.Remove, "telegram:2")
		w.config.Channels.Telegram.Admins[0] = "2" // the way back for an operator who is locked out
		w.restart()
		w.bob.says("/whoami")
		w.bob.gets("an admin")
	})
}

func TestRolesThatAnotherProcessStoredAreTakenUp(t *testing.T) {
	story(t, func(w *world) {
		w.decide(bus.Admit, "telegram:3")
		w.check(w.store.Write(func(tx *store.Tx) error {
			if err := tx.SavePerson(store.Person{ID: "telegram:3"}); err != nil {
				return err
			}
			return tx.SavePerson(store.Person{ID: "telegram:2", Role: store.Admin})
		}))
		w.check(w.gateway.Bus().LoadAccess())
		w.bob.says("/whoami")
		w.bob.gets("an admin")
		w.cyd.knocks()
	}, admitting())
}
