package maixcam

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/bus"
)

const (
	notePrefix = "view/"
	maxLabels  = 32
	// eventsOfAVisit are "appeared" and "gone". The first is told only if the hourly bound has room for both.
	eventsOfAVisit = 2
	// offlineGrace is how much longer "gone" waits for a device that is offline, which is blind rather than sure.
	offlineGrace = time.Minute
	// storeAgainAfter is the wait before a "gone" that could not be stored is offered again.
	storeAgainAfter = 5 * time.Second
)

// A view is what the agent has been told of one device. Each event stores it anew.
type view struct {
	Present map[string]presence `json:"present,omitempty"` // by label
	// Causes are the ids of the latest detections that caused events. The sink drops
	// such a detection if it is sent again, so it must not change the view either.
	Causes []string `json:"causes,omitempty"`
}

// A presence is a label that has appeared and is not yet gone.
type presence struct {
	Since time.Time `json:"since"`
	Told  time.Time `json:"told"` // of its latest event
	seen  time.Time
}

func (v view) clone() view {
	next := view{Present: map[string]presence{}, Causes: slices.Clone(v.Causes)}
	maps.Copy(next.Present, v.Present)
	return next
}

// A watch turns one device's detections into events.
type watch struct {
	ctx    context.Context // of the run
	server *server
	device *device
	logged *rate.Limiter

	mu     sync.Mutex // held while an event is stored, which keeps the device's events in order
	view   view
	events []time.Time // of the last hour, oldest first
	timer  *time.Timer // for the next "gone"; nil if nothing is in view
}

// newWatch goes on from a stored view, whose labels count as seen just now.
func newWatch(ctx context.Context, s *server, d *device, note string) *watch {
	w := &watch{ctx: ctx, server: s, device: d, logged: newLogLimiter()}
	_ = json.Unmarshal([]byte(note), &w.view) // without a note, nothing is in view
	for label, p := range w.view.Present {
		p.seen = time.Now()
		w.view.Present[label] = p
	}
	w.reconnected()
	return w
}

// observe takes a detection, and stores the event that it causes, if any. After an error it may be offered again.
func (w *watch) observe(d detection) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	rules, now := w.server.rules, time.Now()
	if d.Score != nil && float64(*d.Score) < rules.minScore || slices.Contains(w.view.Causes, d.id) {
		return nil
	}
	p, present := w.view.Present[d.Label]
	switch {
	case rules.gone == 0:
		if w.affords(1) {
			return w.tell(appeared(d), d, nil)
		}
	case present:
		p.seen = now
		w.view.Present[d.Label] = p
		if rules.stillThere > 0 && now.Sub(p.Told) >= rules.stillThere && w.affords(1) {
			p.Told = now
			return w.tell(stillThere(d, now.Sub(p.Since)), d, w.view.with(d, p))
		}
	case len(w.view.Present) >= maxLabels:
		w.note(slog.LevelWarn, "a camera has too many labels in view, so one is ignored", "label", d.Label, "limit", maxLabels)
	case w.affords(eventsOfAVisit):
		defer w.schedule(0)
		news := appeared(d)
		if w.room() < 2*eventsOfAVisit {
			news += lastOfTheHour
		}
		return w.tell(news, d, w.view.with(d, presence{Since: now, Told: now, seen: now}))
	}
	return nil
}

// with returns the view after an event that a detection caused.
func (v view) with(d detection, p presence) *view {
	next := v.clone()
	next.Present[d.Label] = p
	if d.id != "" {
		next.Causes = append(next.Causes[max(0, len(next.Causes)-maxLabels+1):], d.id)
	}
	return &next
}

// affords reports whether the hourly bound leaves room for n more events.
func (w *watch) affords(n int) bool {
	if w.room() >= n {
		return true
	}
	w.note(slog.LevelWarn, "a camera has reached channels.maixcam.events_per_hour, so what it sees is ignored for now")
	return false
}

// room counts the events that the hour has left, after a "gone" for all that is in view.
func (w *watch) room() int {
	for len(w.events) > 0 && time.Since(w.events[0]) > time.Hour {
		w.events = w.events[1:]
	}
	return w.server.rules.eventsPerHour - len(w.events) - len(w.view.Present)
}

// tell stores an event with the snapshot of its cause and the next view, if there
// are any. After an error nothing has changed.
func (w *watch) tell(news string, cause detection, next *view) (err error) {
	defer func() {
		if w.ctx.Err() == nil {
			w.server.reportStorage(err)
		}
	}()
	id := w.device.id
	in := bus.Inbound{Place: bus.Place{Chat: id, Direct: true}, Sender: bus.Sender{ID: id, Name: "camera " + id}}
	in.Message.SentAt = cause.at
	if cause.id != "" {
		in.Key = id + "/" + cause.id
	}
	if next != nil {
		note, _ := json.Marshal(next) // of strings and times
		in.Notes = map[string]string{notePrefix + id: string(note)}
	}
	if picture, ok := decodeSnapshot(cause.snapshot); ok {
		attachment, err := w.server.snapshots.save(picture)
		if err != nil {
			return err
		}
		in.Message.Attachments = []bus.Attachment{attachment}
	} else if cause.snapshot != "" {
		w.note(slog.LevelWarn, "a snapshot is left out, as it is not a JPEG in base64 within the limit", "limit", maxSnapshot)
	}
	in.Message.Text = w.server.config.eventText(id, news, len(in.Message.Attachments) > 0)
	if err := w.server.sink.Receive(w.ctx, []bus.Inbound{in}); err != nil {
		w.server.snapshots.discard(in.Message.Attachments)
		return err
	}
	w.events = append(w.events, time.Now())
	if next != nil {
		w.view = *next
	}
	return nil
}

// goneAt returns when a label will be gone, unless it is seen again. The cooldown delays
// "gone" rather than the next "appeared", so nothing is ever in view untold.
func (w *watch) goneAt(p presence) time.Time {
	blind := offlineGrace
	if conn := w.device.conn.Load(); conn != nil {
		blind = min(max(conn.opened.Sub(p.seen), 0), offlineGrace)
	}
	rules := w.server.rules
	return p.seen.Add(max(rules.gone+blind, p.Since.Add(rules.cooldown).Sub(p.seen)))
}

// schedule sets the timer for the first "gone", but no sooner than after a wait. Detections
// only ever put that off, so they leave the timer alone, and it may find nothing to do.
func (w *watch) schedule(wait time.Duration) {
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	var due []time.Duration
	for _, p := range w.view.Present {
		due = append(due, time.Until(w.goneAt(p)))
	}
	if len(due) > 0 {
		w.timer = time.AfterFunc(max(wait, slices.Min(due)), w.expire)
	}
}

// expire tells of the labels that are gone.
func (w *watch) expire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() != nil {
		return
	}
	for _, label := range slices.Sorted(maps.Keys(w.view.Present)) {
		if time.Now().Before(w.goneAt(w.view.Present[label])) {
			continue
		}
		next := w.view.clone()
		delete(next.Present, label)
		if w.tell(gone(label, w.device.conn.Load() != nil), detection{at: time.Now()}, &next) != nil {
			w.schedule(storeAgainAfter)
			return
		}
	}
	w.schedule(0)
}

// reconnected takes note that the device's connection has changed.
func (w *watch) reconnected() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.schedule(0)
}

// stop waits for an event that is being stored. The run's context must have ended.
func (w *watch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
}

// note logs about the device, but not so often that a faulty one could fill the log.
func (w *watch) note(level slog.Level, message string, args ...any) {
	if w.logged.Allow() {
		w.server.log.Log(w.ctx, level, message, append([]any{"device", w.device.id}, args...)...)
	}
}
