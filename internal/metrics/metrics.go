// Package metrics reports on a gateway to Prometheus. Times are measured as they pass, and
// all else is read from the store when it is asked for. No label names a person or a chat.
package metrics

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/clawgate/clawgate/store"
)

// bounds reach from a reply at once to a long job, in seconds.
var bounds = []float64{0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600}

// Metrics holds the times of one process.
type Metrics struct{ turns, deliveries *metrics.Set }

// New returns metrics that have measured nothing.
func New() *Metrics { return &Metrics{metrics.NewSet(), metrics.NewSet()} }

// Turn records how long a turn has been at work, and the state that it was left in.
func (m *Metrics) Turn(channel, state string, took time.Duration) {
	m.turns.GetOrCreatePrometheusHistogramExt("clawgate_turn_seconds{"+label("channel", channel)+","+label("state", state)+"}", bounds).Update(took.Seconds())
}

// Delivery records how long an outbound has been in the outbox.
func (m *Metrics) Delivery(channel string, took time.Duration) {
	m.deliveries.GetOrCreatePrometheusHistogramExt("clawgate_delivery_seconds{"+label("channel", channel)+"}", bounds).Update(took.Seconds())
}

// A Channel is one of the gateway's, and whether it works.
type Channel struct {
	Name string
	Up   bool
}

// Page returns all the metrics, in Prometheus's text format.
func (m *Metrics) Page(s *store.Store, channels []Channel) ([]byte, error) {
	now := store.Now()
	totals, totalsErr := s.Totals()
	waits, waitsErr := s.Waits()
	models, modelsErr := s.ModelsOn(now.Day())
	if err := errors.Join(totalsErr, waitsErr, modelsErr); err != nil {
		return nil, err
	}
	age := func(since store.Instant) float64 {
		if since == 0 {
			return 0
		}
		return max(now.Time().Sub(since.Time()).Seconds(), 0)
	}

	var p page
	p.begin("clawgate_tasks", "gauge", "Tasks that are queued or at work.")
	p.add(totals.Queued, `state="queued"`)
	p.add(totals.Running, `state="running"`)
	p.begin("clawgate_queue_age_seconds", "gauge", "How long the oldest task has waited to start.")
	p.add(age(waits.Queued))
	p.begin("clawgate_pauses", "gauge", "Pauses that wait for a person.")
	p.add(totals.Questions, `kind="question"`)
	p.add(totals.Approvals, `kind="approval"`)
	p.begin("clawgate_pause_age_seconds", "gauge", "How long the oldest pause has waited.")
	p.add(age(waits.Paused))
	p.begin("clawgate_outbounds", "gauge", "Messages that have not been delivered.")
	p.add(totals.Pending, `state="pending"`)
	p.add(totals.Parked, `state="parked"`)
	p.add(totals.Failed, `state="failed"`)
	p.begin("clawgate_outbox_age_seconds", "gauge", "How long the oldest pending message has waited.")
	p.add(age(waits.Unsent))
	p.begin("clawgate_jobs", "gauge", "Scheduled jobs.")
	p.add(totals.Jobs, `state="active"`)
	p.add(totals.PausedJobs, `state="paused"`)
	p.begin("clawgate_tokens_total", "counter", "Tokens since midnight. Cached ones are also input.")
	for _, used := range models {
		p.add(used.InputTokens, label("model", used.Model), `kind="input"`)
		p.add(used.OutputTokens, label("model", used.Model), `kind="output"`)
		p.add(used.CachedTokens, label("model", used.Model), `kind="cached"`)
	}
	p.begin("clawgate_model_calls_total", "counter", "Model calls since midnight.")
	for _, used := range models {
		p.add(used.Calls-used.Failed, label("model", used.Model), `result="ok"`)
		p.add(used.Failed, label("model", used.Model), `result="failed"`)
	}
	p.begin("clawgate_channel_up", "gauge", "Whether a channel receives and sends.")
	for _, channel := range channels {
		p.add(oneIf(channel.Up), label("channel", channel.Name))
	}
	p.begin("clawgate_storage_up", "gauge", "Whether the database can be written.")
	p.add(oneIf(s.Problem() == nil))
	p.begin("clawgate_turn_seconds", "histogram", "Time from a turn's start or resumption to its end or pause.")
	m.turns.WritePrometheus(&p)
	p.begin("clawgate_delivery_seconds", "histogram", "Time from a message's being stored to its last part's being sent.")
	m.deliveries.WritePrometheus(&p)
	p.begin("go_goroutines", "gauge", "Goroutines that exist.")
	p.add(runtime.NumGoroutine())
	metrics.WriteProcMetrics(&p)
	metrics.WriteFDMetrics(&p)
	return p.Bytes(), nil
}

// A page is written one family of samples after another. The library has no place for a family's help.
type page struct {
	bytes.Buffer
	family string
}

func (p *page) begin(family, kind, help string) {
	p.family = family
	fmt.Fprintf(p, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", family, help, kind)
}

func (p *page) add(value any, labels ...string) {
	name := p.family
	if len(labels) > 0 {
		name += "{" + strings.Join(labels, ",") + "}"
	}
	fmt.Fprintln(p, name, value)
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string { return name + `="` + labelEscapes.Replace(value) + `"` }

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
