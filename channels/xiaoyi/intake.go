package xiaoyi

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
)

// longestCommit ends a hush until its true end is noted, which a crash can prevent.
const longestCommit = 5 * time.Second

// take makes one attempt to store a request, and then answers it.
func (c *Channel) take(ctx context.Context, sink channels.Sink, r *request) (err error) {
	c.storing.Lock()
	defer c.storing.Unlock()
	if r.Method == methodMessage {
		err = c.takeMessage(ctx, sink, r)
	} else {
		err = c.takeCommand(ctx, sink, r)
	}
	if err != nil {
		return fmt.Errorf("cannot store what Xiaoyi delivered; check the database and its disk before a restart loses it: %w", err)
	}
	return nil
}

func (c *Channel) takeMessage(ctx context.Context, sink channels.Sink, r *request) error {
	id, message := r.session(), r.message()
	before, older, err := c.current(id)
	if err != nil || before.Task.ID == r.Params.Task { // the other socket has brought it too
		return err
	}
	if message.Text == "" && len(message.Attachments) == 0 {
		return c.notePushID(id, before, r.pushID())
	}
	message.SentAt = time.Now()
	opened := task{Session: id, ID: r.Params.Task, Request: string(r.ID), Link: r.link, Opened: message.SentAt.UnixMilli()}
	after := session{Task: opened, App: r.App, PushID: cmp.Or(r.pushID(), before.PushID)}
	in := event(id, opened.ID, message, after)
	if after.App != before.App {
		in.Notes[appNote(before.App)], in.Notes[appNote(after.App)] = "", id
	}
	err = sink.Receive(ctx, []bus.Inbound{in})
	c.dropUnstored(id)
	if err != nil || !c.advance(id, older, stateCompleted, after) && before == (session{}) {
		c.keepUnstored(unstored{opened, err != nil})
	}
	return err
}

// notePushID keeps a push id that came without a message, unless from a stranger.
func (c *Channel) notePushID(id string, s session, pushID string) error {
	if s == (session{}) || pushID == "" || pushID == s.PushID {
		return nil
	}
	s.PushID = pushID
	return c.notebook.Note(s.notes(id))
}

// takeCommand turns a cancel into /stop and a clear into /new. The app shows
// the outcome itself, so the commands' notices are hushed.
func (c *Channel) takeCommand(ctx context.Context, sink channels.Sink, r *request) error {
	apps, err := c.notebook.Notes(appNote(r.App))
	if err != nil {
		return err
	}
	id := cmp.Or(r.Params.Session, apps[appNote(r.App)], r.App)
	before, older, err := c.current(id)
	if err != nil {
		return err
	}
	command, answer := "/new", object{"status": object{"state": "cleared"}}
	if r.Method == methodCancel {
		command, answer = "/stop", object{"id": r.ID, "status": object{"state": stateCanceled}}
		older = task{} // the answer ends it
	}
	now := time.Now()
	after := session{App: before.App, PushID: before.PushID, Hush: [2]int64{now.UnixMilli(), now.Add(longestCommit).UnixMilli()}}
	in := event(id, r.Method+":"+string(r.ID), bus.Message{Text: command, SentAt: now}, after)
	if r.ID == "" {
		in.Key = ""
	}
	if err := sink.Receive(ctx, []bus.Inbound{in}); err != nil {
		return err
	}
	stored := time.Now()
	if c.advance(id, older, stateCanceled, after) {
		after.Hush[1] = stored.UnixMilli()
		err = c.notebook.Note(after.notes(id))
	}
	call := task{Session: r.session(), ID: string(r.ID), Request: string(r.ID), Link: r.link}
	c.mention(call, c.response(call, answer))
	return err
}

// advance reports whether the sink has stored a session as after, which it has not for
// a stranger or a repeat. If so, it ends the older task, unless a reply has, and begins the new one.
func (c *Channel) advance(id string, older task, ending string, after session) bool {
	c.speaking.Lock()
	defer c.speaking.Unlock()
	stored, ended, err := c.load(id)
	if err != nil || stored != after {
		return false
	}
	if c.isOpen(older, ended) {
		c.mention(older, c.ending(older, ending)...)
	}
	if c.isOpen(after.Task, ended) {
		c.mention(after.Task, c.status(after.Task, stateWorking))
	}
	return true
}

func event(id, key string, message bus.Message, after session) bus.Inbound {
	return bus.Inbound{
		Key: id + ":" + key, Place: bus.Place{Chat: id, Direct: true}, Sender: bus.Sender{ID: id, Name: "Xiaoyi"},
		Message: message, Notes: after.notes(id),
	}
}
