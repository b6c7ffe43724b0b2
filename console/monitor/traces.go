package monitor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/cron"
	"github.com/clawgate/clawgate/agent/usage"
	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

const (
	tracesShown, eventsShown = 30, 50
	maxKeyword               = 200
)

func (p pages) traces() agent.Traces { return agent.Traces{Store: p.Store.Reader, Mask: p.Mask()} }

type searchPage struct {
	selection
	agent.TracePage
	Filter   store.TraceFilter
	From, To string
	// More is the address of the next page. Found says that this or an earlier one has a trace.
	More            string
	Found, Narrowed bool
}

func (p pages) filter(r *web.Request) (page searchPage, err error) {
	if page.selection, err = p.selection(r); err != nil {
		return page, err
	}
	f := store.TraceFilter{Agent: page.Agent, Chat: page.chat, Person: page.Person, State: store.TaskState(field(r, "status")), Keyword: field(r, "q")}
	if f.State != "" && !slices.Contains(agent.TraceStates(), f.State) {
		return page, web.Invalid("status", r.Say("There is no such status."))
	}
	if utf8.RuneCountInString(f.Keyword) > maxKeyword {
		return page, web.Invalid("q", r.Say("This may have at most %d characters.", maxKeyword))
	}
	name, _ := timetable.ParseZone(r.FormValue("zone")) // the reader's, or else the server's
	page.From, page.To = field(r, "from"), field(r, "to")
	var problems [2]error
	f.Since, _, problems[0] = usage.ParseMoment(page.From, timetable.Zone(name))
	_, f.Until, problems[1] = usage.ParseMoment(page.To, timetable.Zone(name))
	if cmp.Or(problems[:]...) != nil || page.To != "" && f.Since >= f.Until {
		return page, web.Invalid("from", r.Say("Give times as YYYY-MM-DD HH:MM, the earlier one first."))
	}
	page.Narrowed = f != store.TraceFilter{}
	f.Before, f.Background = store.TaskID(r.Number("before")), r.FormValue("background") != ""
	page.Filter = f
	return page, nil
}

func (p pages) search(r *web.Request) error {
	page, err := p.filter(r)
	if err != nil {
		return err
	}
	if page.TracePage, err = p.traces().Search(page.Filter, tracesShown); err != nil {
		return err
	}
	found := r.FormValue("found")
	if len(page.Traces) > 0 {
		found = "yes"
	}
	if page.Found = found != ""; page.Next != 0 {
		page.More = with(r, "before", fmt.Sprint(page.Next), "found", found)
	}
	if r.Scripted() {
		return r.Fragment("trace-rows", page)
	}
	return r.Page(r.Say("Traces"), "traces", page)
}

// An event is one of a timeline.
type event struct {
	agent.TraceEvent
	AfterMS int64
	// Long says that it starts out folded.
	Long bool
}

// Icon names that of the event's kind.
func (e event) Icon() string {
	return cmp.Or(map[string]string{
		"message": "account", "thinking": "experience", "call": "tool", "result": "check", "error": "alert", "approval": "policies",
		"question": "question", "decision": "account", "compression": "list", "child": "agents", "profile": "settings", "end": "stop",
	}[e.Kind], "chat")
}

func (p pages) trace(r *web.Request) error {
	trace, err := p.traces().Outline(store.TaskID(r.Number("id")))
	if trace == nil || err != nil {
		return cmp.Or(err, r.NotFound())
	}
	from := int(min(max(r.Number("skip"), 0), int64(len(trace.Timeline))))
	to := min(from+eventsShown, len(trace.Timeline))
	var events []event
	for _, e := range trace.Timeline[from:to] {
		events = append(events, event{e, e.At.Sub(trace.Summary.Started).Milliseconds(), len(e.Text) > 400 && e.Kind != "answer"})
	}
	page := map[string]any{"Summary": trace.Summary, "Calls": trace.Calls, "Events": events}
	if to < len(trace.Timeline) {
		page["More"] = with(r, "skip", fmt.Sprint(to))
	}
	if r.Scripted() {
		return r.Fragment("events", page)
	}
	return r.Page(r.Say("Trace %d", trace.Summary.ID), "trace", page)
}

func (p pages) call(r *web.Request) error {
	n := int(r.Number("n"))
	call, err := p.traces().Call(store.TaskID(r.Number("id")), n)
	if call == nil {
		return cmp.Or(err, r.NotFound())
	}
	page := map[string]any{"Title": r.Say("Model call %d", n), "Call": call, "Tools": string(call.Tools), "Trace": r.Number("id")}
	if r.Scripted() {
		return r.Fragment("call-drawer", page)
	}
	return r.Page(r.Say("Model call %d", n), "call-page", page)
}

func (p pages) download(r *web.Request) error {
	trace, err := p.traces().Get(store.TaskID(r.Number("id")))
	if trace == nil || err != nil {
		return cmp.Or(err, r.NotFound())
	}
	content, err := json.MarshalIndent(trace, "", "  ")
	if err != nil {
		return err
	}
	return r.Download(fmt.Sprintf("trace-%d.json", trace.Summary.ID), bytes.NewReader(content))
}

func duration(ms int64) string {
	switch {
	case ms < 1000:
		return fmt.Sprintf("%d ms", max(ms, 0))
	case ms < 60_000:
		return fmt.Sprintf("%.1f s", float64(ms)/1000)
	}
	return cron.Span(time.Duration(ms) * time.Millisecond)
}

// indent lays JSON out. It leaves any other text as it is, and JSON that fits a line or could be nested so deep as to be mostly spaces.
func indent(s string) string {
	var out bytes.Buffer
	if len(s) < 80 || strings.Count(s, "[")+strings.Count(s, "{") > 1000 || json.Indent(&out, []byte(s), "", "  ") != nil {
		return s
	}
	return out.String()
}
