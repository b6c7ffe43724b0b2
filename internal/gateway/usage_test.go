package gateway_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent/usage"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/store"
)

const overOwnCap = "You have reached your daily limit"

func (w *world) tokensUsed(filter store.UsageFilter) int {
	totals, err := w.store.UsageTotals(filter)
	w.check(err)
	return totals[0].Tokens()
}

// capAt restarts the gateway with some caps.
func (w *world) capAt(caps usage.Caps) {
	w.config.Limits.DailyTokens = caps
	w.restart()
}

// leaves caps a person at so many tokens more than they have used.
func (p person) leaves(tokens int) {
	p.w.capAt(usage.Caps{People: map[string]int{string(personOf(p)): p.w.tokensUsed(store.UsageFilter{Person: personOf(p)}) + tokens}})
}

var usageLine = regexp.MustCompile(`(?m)^(You, in \w+ chats?|This chat|Everyone): [\d,]+ tokens \(([\d,]+) in.*calls: (\d+)`)

// The expected figures are counted from what the model received.
func TestNoUsageFigureCrossesItsScope(t *testing.T) {
	stories(t, map[string]uint64{"seed 1": 1, "seed 2": 2, "seed 3": 3}, func(w *world, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		type spent struct {
			by     person
			tokens int
		}
		var ledger []spent
		w.capAt(usage.Caps{})
		w.on("delegate", spawns("look it up"), answer("Waiting."))
		w.on("how much", calls("query_token_usage", args{"type": "total"}))
		w.on("look", looksAround())
		for range 40 {
			p := []person{w.ada, w.bob, w.cyd}[random.IntN(3)]
			p = p.in([]int64{p.user.ID, team, team - 1}[random.IntN(3)])
			before, said := len(w.model.Requests()), []string{words(random.IntN(900) + 6), "delegate", "look", "how much", "/usage", "/usage total"}[random.IntN(6)]
			p.news()
			p.says(said)
			requests := w.model.Requests()[before:]
			for _, r := range requests {
				ledger = append(ledger, spent{p, r.Tokens()})
			}
			shown, counted := "", ledger
			switch {
			case said == "how much":
				shown, counted = requests[1].Last().Text, ledger[:len(ledger)-1]
			case said[0] == '/':
				shown = p.gets("sage").Text
				w.equal("model calls", len(requests), 0)
			default:
				continue
			}
			line := func(title string, counts func(person) bool) string {
				tokens, calls := 0, 0
				for _, s := range counted {
					if counts(s.by) {
						tokens, calls = tokens+s.tokens, calls+1
					}
				}
				return fmt.Sprint(title, " ", tokens, " ", calls)
			}
			want := []string{line("You, in all chats", func(o person) bool { return o.user == p.user }), line("This chat", func(o person) bool { return o.chat == p.chat })}
			if p.chat < 0 {
				want[0] = line("You, in this chat", func(o person) bool { return o.user == p.user && o.chat == p.chat })
				w.lacks(shown, "limit")
			} else if p.user == w.ada.user {
				want = append(want, line("Everyone", func(person) bool { return true }))
			}
			var got []string
			for _, m := range usageLine.FindAllStringSubmatch(shown, -1) {
				got = append(got, m[1]+" "+strings.ReplaceAll(m[2], ",", "")+" "+m[3])
			}
			w.equal(said, got, want)
		}
	})
}

func TestUsageIsAskedForByDay(t *testing.T) {
	story(t, func(w *world) {
		w.on("unmetered", model.Reply{Text: "Fine.", Style: model.NoUsage})
		w.bob.says("unmetered")
		w.wait(24 * time.Hour)
		w.bob.says("one")
		w.bob.says("two")
		w.bob.news()
		for command, want := range map[string]string{
			"/usage": "calls: 2\n", "/usage Total": "calls: 3 (1 estimated)", "/usage 2000-01-01": "calls: 1 (1", "/usage 2000-01-01 2000-01-02": "calls: 3",
			"/usage 2000-01-02 2000-01-01": "the earlier first", "/usage 1/2/2000": "the earlier first",
		} {
			w.bob.says(command)
			w.bob.gets(want)
		}
		for want, with := range map[string]args{
			"calls: 1 (1":           {"type": "range", "start_date": "2000-01-01", "end_date": "2000-01-01"},
			"to 2000-01-02":         {"startDate": "2000-01-01"},
			"reversed":              {"type": "range", "start_date": "2000-01-02", "end_date": "2000-01-01"},
			"is not a date":         {"type": "range", "start_date": "2000-02-30"},
			"needs start_date":      {"type": "range"},
			"today, total or range": {"type": "week"},
		} {
			w.on("ask", calls("query_token_usage", with))
			w.bob.says("ask")
			w.has(w.lastRequest().Last().Text, want)
		}
	})
}

func TestEachCapStopsThoseItAppliesToUntilMidnight(t *testing.T) {
	type variant struct {
		caps    usage.Caps
		stopped string // of Bob, Bob in the group, Cyd, Ada and Ada in the group
	}
	stories(t, map[string]variant{
		"defaults":    {usage.Caps{}, "-----"},
		"member":      {usage.Caps{Member: new(1)}, "xx---"},
		"lifted":      {usage.Caps{Member: new(1), People: map[string]int{"telegram:2": 0}}, "-----"},
		"members":     {usage.Caps{Members: new(1)}, "xxx--"},
		"named admin": {usage.Caps{People: map[string]int{"telegram:1": 1}}, "---xx"},
		"chat":        {usage.Caps{Chats: map[string]int{fmt.Sprint("telegram:", team): 1}}, "-x--x"},
		"gateway":     {usage.Caps{Gateway: 1}, "xxxxx"},
	}, func(w *world, v variant) {
		ada, bob, _ := w.inTeam()
		w.ada.says("hello")
		bob.says("hello")
		w.capAt(v.caps) // so what was used is read back
		for i, p := range []person{w.bob, bob, w.cyd, w.ada, ada} {
			p.news()
			before := len(w.model.Requests())
			if p.says("more"); v.stopped[i] == 'x' {
				p.gets("daily limit of tokens")
				w.wantModelCalls(before)
			} else {
				p.gets("more")
			}
		}
		w.wait(24 * time.Hour)
		bob.says("again")
		bob.gets("again")
	})
}

func TestMembersAreCappedByDefault(t *testing.T) {
	story(t, func(w *world) {
		w.capAt(usage.Caps{})
		spend := func(who string, tokens int) {
			w.check(w.store.Write(func(tx *store.Tx) error {
				return tx.AddUsage(store.Spender{Task: &store.Task{Requester: store.PersonID(who)}, Member: true}, []store.Usage{{InputTokens: tokens}})
			}))
		}
		spend("telegram:2", 1_999_999)
		w.bob.says("last")
		w.bob.says("over")
		w.bob.gets("Re: last", overOwnCap)
		spend("telegram:9", 18_000_000)
		w.cyd.says("hello")
		w.cyd.gets("that all chats share")
		w.ada.says("hello")
		w.ada.gets("Re: hello")
	})
}

func TestBatchStopsAtTheCapWithOneNoticeAndGoesOnLater(t *testing.T) {
	story(t, func(w *world) {
		ids := numbered(40)
		s := w.sweeping(sweepSettings, ids...)
		s.taking(100 * time.Millisecond)
		w.bob.leaves(12_000)
		w.bob.says("sweep")
		w.wait(time.Minute)
		news := strings.Join(textsOf(w.bob.news()), "\n")
		w.equal("notices in "+news, strings.Count(news, overOwnCap), 1)
		w.has(news, " 0 failed")
		first := s.requestsFor()
		if len(first) == 0 || len(first) >= len(ids) {
			w.Fatalf("%d items were begun", len(first))
		}
		w.wantNothingLeft()

		w.wait(24 * time.Hour)
		w.capAt(usage.Caps{})
		w.bob.says("sweep")
		w.wait(time.Minute)
		w.has(s.report(), "40 done, 0 failed")
		s.wantSeen(w.bob, ids...)
		if again := s.requestsFor(); slices.Contains(again, first[0]) {
			w.Errorf("%s was done twice", first[0])
		}
	})
}

func TestMemoryIsKeptWithoutAReviewAtTheCap(t *testing.T) {
	mindStory(t, func(m *mind) {
		m.bob.leaves(1)
		m.on("note", calls("memory", args{"action": "remember", "content": "Bob keeps bees."}))
		m.bob.says("note")
		m.bob.gets(overOwnCap)
		m.equal("memories", m.kept(m.bob), []string{"Bob keeps bees."})
		m.equal("side calls", m.sideCalls(), 0)
		m.wait(24 * time.Hour)
		m.capAt(usage.Caps{})
		m.remember(m.bob, "Bob sells honey.")
		m.equal("reviews", len(m.auxiliary.Requests()), 2)
		m.equal("memories", len(m.kept(m.bob)), 2)
	})
}

func TestScheduledRunsCountTowardsTheirCreatorAndStopAtTheCap(t *testing.T) {
	story(t, func(w *world) {
		w.on("plan", calls("cron", args{"action": "add", "message": "report", "every_seconds": 3600}))
		w.bob.says("plan")
		w.bob.leaves(1)
		w.bob.news()
		w.wait(2 * time.Hour)
		w.bob.gets("report", overOwnCap)
		w.wantModelCalls(3)
	})
}

func TestHistoryIsNotGivenUpForARecapThatTheCapForbids(t *testing.T) {
	story(t, func(w *world) {
		w.bob.talks(1, 2, 600)
		w.bob.leaves(0)
		w.bob.news()
		w.bob.says("/compact")
		w.bob.says("more")
		w.bob.gets(overOwnCap, overOwnCap)
		w.equal("turns left out", w.bob.conversation().HistoryFrom, 0)
	})
}
