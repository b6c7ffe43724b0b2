package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

const (
	messageLife = 24 * time.Hour
	pressLife   = 150 * time.Second
)

var (
	conflict = &refusal{
		code:        http.StatusConflict,
		description: "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running",
	}
	webhookActive = &refusal{
		code:        http.StatusConflict,
		description: "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first",
	}
)

// An Update is an event that was queued for the bot. Its ID is zero if privacy
// mode or allowed_updates kept it from the bot.
type Update struct {
	ID int64
	// MessageID is the message that it is about, if any.
	MessageID int64

	body    json.RawMessage
	expires time.Time
	owed    bool // no offset acknowledges it until it has been delivered again
}

// A queue holds the updates that are not yet acknowledged, ordered by id.
type queue struct {
	updates []Update
	nextID  int64
	allowed []string // empty allows every kind

	waiting    *request // the poll that gets the next update
	open       int
	lastOffset int64
	lastPoll   time.Time
}

// Push queues an update of any kind, known or not, whose value is any JSON,
// sensible or not. No filter applies to it.
func (s *Server) Push(kind, value string) Update {
	s.mu.Lock()
	defer s.unlockChanged()
	return s.enqueue(kind, json.RawMessage(value))
}

// Redeliver offers an update once more, even if it was acknowledged.
func (s *Server) Redeliver(update Update) {
	s.mu.Lock()
	defer s.unlockChanged()
	update.owed = true
	at, queued := slices.BinarySearchFunc(s.queue.updates, update, func(a, b Update) int { return cmp.Compare(a.ID, b.ID) })
	if !queued && update.body != nil {
		s.queue.updates = slices.Insert(s.queue.updates, at, update)
	}
}

// RestartUpdateIDs empties the queue and numbers updates from next on, as
// happens after a week without any.
func (s *Server) RestartUpdateIDs(next int64) {
	s.mu.Lock()
	defer s.unlockChanged()
	s.queue.updates, s.queue.nextID = nil, next
}

// Unacknowledged counts the updates in the queue.
func (s *Server) Unacknowledged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue.expire(s.options.Now())
	return len(s.queue.updates)
}

// OpenPolls counts the getUpdates calls that are waiting for an update. Those
// that a [Fault] keeps are not among them.
func (s *Server) OpenPolls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue.open
}

// emit queues an update if the bot has asked for its kind.
func (s *Server) emit(kind string, value object) Update {
	if len(s.queue.allowed) > 0 && !slices.Contains(s.queue.allowed, kind) {
		return Update{}
	}
	return s.enqueue(kind, value)
}

func (s *Server) enqueue(kind string, value any) Update {
	life := messageLife
	if kind == "callback_query" {
		life = pressLife
	}
	update := Update{
		ID:      s.queue.nextID,
		body:    fmt.Appendf(nil, `{"update_id":%d,%s:%s}`, s.queue.nextID, must.JSON(kind), must.JSON(value)),
		expires: s.options.Now().Add(life),
	}
	s.queue.nextID++
	s.queue.updates = append(s.queue.updates, update)
	return update
}

func (s *Server) getUpdates(ctx context.Context, req request) response {
	s.mu.Lock()
	defer s.unlockChanged()
	q := &s.queue
	if s.hook.URL != "" {
		return respond(nil, webhookActive)
	}
	if refused := req.decode("allowed_updates", &q.allowed); refused != nil {
		return respond(nil, refused)
	}
	limit, timeout := q.begin(req, s.options.Now())
	if batch := q.take(limit, s.options.Now()); len(batch) > 0 || timeout == 0 {
		return respond(batch, nil)
	}

	q.waiting = &req
	q.open++
	defer func() { q.open-- }()
	s.announce()
	waiting, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	for {
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-waiting.Done():
		}
		s.mu.Lock()
		switch {
		case ctx.Err() != nil:
			return response{}
		case s.hook.URL != "":
			return respond(nil, webhookActive)
		case q.waiting != &req:
			return respond(nil, conflict)
		}
		if batch := q.take(limit, s.options.Now()); len(batch) > 0 || waiting.Err() != nil {
			return respond(batch, nil)
		}
	}
}

// begin acknowledges what a poll's offset covers, and returns the limit and
// timeout that apply to it. A poll that soon repeats an offset is slowed down.
func (q *queue) begin(req request, now time.Time) (limit int, timeout time.Duration) {
	offset := req.number("offset")
	limit = int(min(max(cmp.Or(req.number("limit"), 100), 1), 100))
	timeout = time.Duration(min(max(req.number("timeout"), 0), 50)) * time.Second
	if since := now.Sub(q.lastPoll); offset == q.lastOffset && since < 3*time.Second {
		timeout = max(timeout, 3*time.Second)
		if since < 500*time.Millisecond {
			limit = 1
		}
	}
	q.lastOffset, q.lastPoll = offset, now

	switch {
	case offset < 0:
		q.updates = q.updates[max(int64(len(q.updates))+offset, 0):]
	case offset <= q.nextID+10:
		q.updates = slices.DeleteFunc(q.updates, func(u Update) bool { return u.ID < offset && !u.owed })
	}
	return limit, timeout
}

// take returns the oldest updates, which stay queued.
func (q *queue) take(limit int, now time.Time) []json.RawMessage {
	q.expire(now)
	batch := make([]json.RawMessage, min(limit, len(q.updates)))
	for i := range batch {
		batch[i], q.updates[i].owed = q.updates[i].body, false
	}
	return batch
}

func (q *queue) expire(now time.Time) {
	q.updates = slices.DeleteFunc(q.updates, func(u Update) bool { return now.After(u.expires) })
}
