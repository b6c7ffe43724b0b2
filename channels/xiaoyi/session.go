package xiaoyi

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/clawgate/clawgate/channels/wire"
)

// taskLife is how long a task is taken to stay open. Xiaoyi's own limit is not
// known, and it does not say when an answer comes too late.
const taskLife = time.Hour

// A session is what the notebook holds of one conversation. Only intake writes it.
type session struct {
	// Task is that of the latest message, or zero after a cancel or a clear.
	Task   task   `json:"task,omitzero"`
	App    string `json:"app,omitempty"`
	PushID string `json:"push_id,omitempty"`
	// Hush is when a cancel or a clear was stored, from and until, in Unix milliseconds.
	Hush [2]int64 `json:"hush,omitzero"`
}

// A task is Xiaoyi's, and is what a reply must name.
type task struct {
	Session string `json:"session"`
	ID      string `json:"id"`
	Request string `json:"request"`
	Link    int    `json:"link"`
	Opened  int64  `json:"opened"` // in Unix milliseconds, like the outbox's times
}

// The keys of the notes. A session's two share a prefix, so that one query finds both.
func sessionNote(id string) string { return "session:" + id + ":" }
func endedNote(id string) string   { return sessionNote(id) + "ended" }
func appNote(app string) string    { return "app:" + app + ":" }

// load returns a session, which is zero if nothing of it was ever stored, and the last of its tasks that a reply ended.
func (c *Channel) load(id string) (s session, ended string, err error) {
	notes, err := c.notebook.Notes(sessionNote(id))
	if note := notes[sessionNote(id)]; err == nil && note != "" {
		err = json.Unmarshal([]byte(note), &s)
	}
	if err != nil {
		return session{}, "", fmt.Errorf("read a Xiaoyi session: %w", err)
	}
	return s, notes[endedNote(id)], nil
}

// current returns a session, and its task if that is open.
func (c *Channel) current(id string) (s session, open task, err error) {
	c.speaking.Lock()
	defer c.speaking.Unlock()
	s, ended, err := c.load(id)
	if c.isOpen(s.Task, ended) {
		open = s.Task
	}
	return s, open, err
}

// isOpen reports whether t takes frames, given what load returned. The caller holds speaking.
func (c *Channel) isOpen(t task, ended string) bool {
	return t.ID != "" && t.ID != ended && t.ID != c.ended[t.Session] && time.Since(time.UnixMilli(t.Opened)) < taskLife
}

func (s session) notes(id string) map[string]string {
	return map[string]string{sessionNote(id): wire.JSON(s)}
}

// hushes reports whether a message that was queued then is the notice of a cancel or a clear.
func (s session) hushes(queued time.Time) bool {
	return s.Hush[0] <= queued.UnixMilli() && queued.UnixMilli() <= s.Hush[1]
}
