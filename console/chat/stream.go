package chat

import (
	"hash/maphash"
	"html/template"
	"strings"
	"time"

	"github.com/clawgate/clawgate/console/web"
)

const (
	// frame is the least time between two updates of a page.
	frame = 50 * time.Millisecond
	// lookEvery is for what the port hears nothing of: other channels' chats, and a first model being saved.
	lookEvery = 2 * time.Second
)

// A follower keeps one page up to date. It sends elements whole, and only those that have changed,
// so a page that connects again, to any node, needs no replay of events.
type follower struct {
	*Chat
	r      *web.Request
	stream *web.Stream
	room   *room
	since  cursor
	view   *view
	seed   maphash.Seed
	sent   map[string]uint64
}

func (c *Chat) follow(r *web.Request, m *room) error {
	f := &follower{Chat: c, r: r, stream: r.Stream(), room: m, since: cursorOf(r), seed: maphash.MakeSeed()}
	return c.keepUp(r, f.stream, m.watched(), f.update)
}

func (c *Chat) followNew(r *web.Request) error {
	return c.keepUp(r, r.Stream(), "", func(news) (time.Duration, error) { return web.Heartbeat, nil })
}

// keepUp calls update whenever there is news, or once the time that it last returned has passed. It ends if that is zero.
func (c *Chat) keepUp(r *web.Request, stream *web.Stream, thread string, update func(news) (time.Duration, error)) error {
	w, stop := c.port.watch(thread)
	defer stop()
	for due := time.Now(); ; {
		began, n := time.Now(), c.port.take(w)
		quiet := !began.Before(due)
		n.stored = n.stored || quiet
		within, err := update(n)
		if within == 0 || n.listed && !stream.Send("signal", "list") || quiet && !stream.Ping() {
			return err
		}
		if n.stored {
			due = began.Add(within)
		}
		time.Sleep(max(frame, min(4*time.Since(began), time.Second))) // a long reply is rendered less often
		select {
		case <-w.nudged:
		case <-time.After(time.Until(due)):
		case <-r.Context().Done():
			return nil
		}
	}
}

func (f *follower) update(n news) (within time.Duration, _ error) {
	if n.stored {
		if to, err := f.refresh(); err != nil {
			return 0, err
		} else if to != "" {
			f.stream.Send("go", to)
			return 0, nil
		}
	}
	f.view.write(n)
	changed, err := f.changes(n.stored)
	if err != nil || changed != "" && !f.stream.Swap(changed) {
		return 0, err
	}
	if !f.room.Own() || f.view.Model == "" {
		return lookEvery, nil
	}
	return web.Heartbeat, nil
}

// refresh reads the conversation again, or returns where the page has to go instead.
func (f *follower) refresh() (to string, err error) {
	m, err := f.Chat.room(f.room.ID)
	switch {
	case m == nil:
		return "/chat", err
	case m.Listed != nil && !m.Continues():
		return pathOf(m.Listed.ConversationID), nil
	}
	if f.view, err = f.look(f.r, m, f.since); err != nil {
		return "", err
	}
	if f.view.skipped {
		return pathOf(m.ID), nil
	}
	f.room, f.since = m, f.view.last
	return "", nil
}

// changes returns the elements that differ from those last sent. Unless the store was read, only a running reply can.
func (f *follower) changes(stored bool) (string, error) {
	var out strings.Builder
	sent := f.sent
	if stored {
		sent = map[string]uint64{}
	}
	add := func(id string, html template.HTML) {
		hash := maphash.String(f.seed, string(html))
		if f.sent[id] != hash {
			out.WriteString(string(html))
		}
		sent[id] = hash
	}
	for _, e := range f.view.Entries {
		if stored || e.Reply != nil && e.Reply.EndedAt == 0 {
			html, err := f.r.Render("entry", e)
			if err != nil {
				return "", err
			}
			add(e.ID, html)
		}
	}
	if stored {
		html, err := f.r.Render("standing", f.view)
		if err != nil {
			return "", err
		}
		add("standing", html)
	}
	f.sent = sent
	return out.String(), nil
}
