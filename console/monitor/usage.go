package monitor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/usage"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

const (
	maxDays = 3660
	// colours is how many series a chart has. With more models, the last stands for the rest.
	colours   = 6
	topModels = 20
)

type usagePage struct {
	selection
	usage.Period
	Presets []preset
	// Reached is set while the days are still being added up, which Again goes on with.
	Reached store.Day
	Again   string

	Total  store.UsageTotal
	Models []modelTotal
	Series []string
	// Step is the days in one of the Bars.
	Step   int
	Bars   []bar
	Charts []chart
}

type preset struct {
	Label, Address string
	Current        bool
}

type modelTotal struct {
	store.UsageTotal
	Series int
}

// A bar is a day, or a few, with a total for each series.
type bar struct {
	From, To store.Day
	Totals   [colours]store.UsageTotal
}

func (b bar) Label() string {
	if b.From == b.To {
		return string(b.From)
	}
	return string(b.From + " – " + b.To)
}

func periodIn(r *web.Request) (usage.Period, error) {
	p, err := usage.ParsePeriod(r.FormValue("from"), cmp.Or(field(r, "to"), string(store.Now().Day())))
	if err == nil && p.From == "" {
		p.From = after(p.To, -29)
	}
	if err != nil || p.From < "1970" || daysBetween(p.From, p.To) >= maxDays {
		return p, web.Invalid("from", r.Say("Give two dates as YYYY-MM-DD, the earlier one first, and at most ten years apart."))
	}
	return p, nil
}

func presets(r *web.Request, chosen usage.Period) (all []preset) {
	today := store.Now().Day()
	for _, days := range []int{7, 30, 90, 365} {
		p := usage.Period{From: after(today, 1-days), To: today}
		all = append(all, preset{r.Say("%d days", days), with(r, "from", string(p.From), "to", string(p.To)), p == chosen})
	}
	return all
}

func (p pages) usage(r *web.Request) (err error) {
	var page usagePage
	if page.selection, err = p.selection(r); err != nil {
		return err
	}
	if page.Period, err = periodIn(r); err != nil {
		return err
	}
	first, err := p.Store.FirstUsageDay()
	if err != nil {
		return err
	}
	totals, reached, err := p.ledger.totals(store.UsageFilter{
		From: max(page.From, cmp.Or(first, page.To)), To: page.To, Agent: page.Agent, Chat: page.chat, Person: page.Person,
	})
	if err != nil {
		return err
	}
	page.Presets, page.Reached, page.Again = presets(r, page.Period), reached, with(r, "reached", string(reached))
	if page.Total = store.SumOf(totals); page.Total.Calls > 0 {
		page.divide(totals, page.rank(totals, r.Say("Other models")))
		page.Charts = []chart{
			page.chart(r.Say("Total tokens"), store.UsageTotal.Tokens),
			page.chart(r.Say("Input tokens"), func(t store.UsageTotal) int { return t.InputTokens }),
			page.chart(r.Say("Output tokens"), func(t store.UsageTotal) int { return t.OutputTokens }),
			page.chart(r.Say("Calls"), func(t store.UsageTotal) int { return t.Calls }),
		}
	}
	if r.Scripted() {
		return r.Fragment("usage-body", page)
	}
	return r.Page(r.Say("Usage"), "usage", page)
}

func plus(a, b store.UsageTotal) store.UsageTotal { return store.SumOf([]store.UsageTotal{a, b}) }

// rank sets the top models and the series, and returns each model's series.
func (p *usagePage) rank(totals []store.UsageTotal, others string) map[string]int {
	byModel := map[string]store.UsageTotal{}
	for _, t := range totals {
		sum := plus(byModel[t.Model], t)
		sum.Model = t.Model
		byModel[t.Model] = sum
	}
	ranked := slices.SortedFunc(maps.Values(byModel), func(a, b store.UsageTotal) int {
		return cmp.Or(b.Tokens()-a.Tokens(), strings.Compare(a.Model, b.Model))
	})
	series := map[string]int{}
	for i, t := range ranked {
		if series[t.Model] = min(i, colours-1); i < topModels {
			p.Models = append(p.Models, modelTotal{t, series[t.Model]})
		}
		if i < colours {
			p.Series = append(p.Series, t.Model)
		} else {
			p.Series[colours-1] = others
		}
	}
	return series
}

// divide sets the bars. A long period has one for each week or month, so that they stay wide enough to see.
func (p *usagePage) divide(totals []store.UsageTotal, series map[string]int) {
	days := daysBetween(p.From, p.To) + 1
	switch {
	case days <= 93:
		p.Step = 1
	case days <= 93*7:
		p.Step = 7
	default:
		p.Step = 30
	}
	lacking := (p.Step - days%p.Step) % p.Step // from the first bar, since a short last one would look like a fall
	for day := -lacking; day < days; day += p.Step {
		p.Bars = append(p.Bars, bar{From: after(p.From, max(day, 0)), To: after(p.From, day+p.Step-1)})
	}
	for _, t := range totals {
		sum := &p.Bars[(lacking+daysBetween(p.From, t.Day))/p.Step].Totals[series[t.Model]]
		*sum = plus(*sum, t)
	}
}
