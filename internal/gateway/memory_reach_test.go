package gateway_test

import (
	"slices"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent/usage"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/store"
)

func (m *mind) wantAllReviewed(people ...person) {
	m.Helper()
	for _, r := range m.records(people...) {
		if r.Pending {
			m.Errorf("%q has had no review", r.Content)
		}
	}
}

func TestOneMembersWaitingReviewDoesNotStandForAnothers(t *testing.T) {
	mindStory(t, func(m *mind) {
		m.auxiliary.Script(model.Replies(after(50*time.Second, verdict("insert"))))
		_, bob, cyd := m.inTeam()
		m.remember(bob, "Bob keeps bees.")
		m.remember(bob, "Bob sells honey.")
		m.remember(cyd, "Cyd rows.")
		m.wait(time.Hour)
		m.wantAllReviewed(bob, cyd)
		m.equal("her review counts for her", m.tokensUsed(store.UsageFilter{Person: personOf(cyd), Model: "cheap"}) > 0, true)
	})
}

func TestAReviewThatTheCapForbadeFollowsALaterTurn(t *testing.T) {
	stories(t, map[string]func(*world){
		"after midnight":      func(w *world) { w.wait(24 * time.Hour) },
		"after a raise of it": func(w *world) { w.capAt(usage.Caps{}) },
	}, func(w *world, lift func(*world)) {
		m := withMind(w)
		m.bob.says(words(9000)) // so that the cap has room for a short turn
		m.bob.says("/new")
		m.bob.leaves(1)
		m.on("note", calls("memory", args{"action": "remember", "content": "Bob keeps bees."}))
		m.bob.says("note")
		lift(w)
		m.equal("reviews", len(m.auxiliary.Requests()), 0)
		m.bob.says("hello")
		m.bob.says("hello")
		m.equal("reviews", len(m.auxiliary.Requests()), 1)
		m.wantAllReviewed(m.bob)
	})
}

func TestASearchOfMemoryPointsToDocumentsInItsScopeAlone(t *testing.T) {
	mindStory(t, func(m *mind) {
		m.writeFile(m.bob.file("rules.md"), "Staff get 25 days of leave.")
		m.call(m.bob, "knowledge", args{"action": "add", "path": "rules.md"})
		m.bob.says("/new")
		m.has(m.search(m.bob, "leave"), "knowledge tool")
		m.lacks(m.search(m.cyd, "leave")+m.search(m.bob.in(team), "leave"), "knowledge tool")
	})
}

func TestChildrenAndJobsHaveTheMemoryOfTheChatThatTheyWorkIn(t *testing.T) {
	stories(t, map[string]model.Reply{
		"a child": spawns("use memory", awaited),
		"a job":   calls("cron", args{"action": "add", "message": "use memory", "at_seconds": 60}),
	}, func(w *world, start model.Reply) {
		m, bobInTeam := withMind(w), w.bob.in(team)
		owners := map[string]person{"zqbobqz": m.bob, "zqcydqz": m.cyd, "zqteamqz": bobInTeam}
		for secret, p := range owners {
			m.remember(p, secret, "type", "rule")
		}
		m.on("hand over", start, answer("Done."))
		for secret, p := range owners {
			m.on("use memory", calls("memory", args{"action": "list"}), calls("memory", args{"action": "remember", "content": "again " + secret}), answer("Done."))
			p.says("/new")
			m.model.Forget()
			p.says("hand over")
			m.wait(2 * time.Minute)
			m.equal("what the model saw", slices.Compact(marker.FindAllString(bodiesOf(m.model.Requests()), -1)), []string{secret})
			m.has(m.list(p), "again "+secret)
		}
	})
}
