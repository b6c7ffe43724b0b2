package feishu

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

// Catching up costs a call for each chat and topic at each connection, so it is
// bounded. What it leaves out still comes by the platform's retries, for 7.1 hours.
const (
	// catchUpAge must stay below the week for which the bus remembers events' keys.
	catchUpAge    = 24 * time.Hour
	catchUpChats  = 50
	catchUpTopics = 10 // in each chat
	catchUpPages  = 4  // of each chat or topic, from its end
	pageSize      = 50
	// quietFor is how long after its last message to the bot a chat or topic is left out.
	quietFor = 30 * 24 * time.Hour
	// gapSpacing keeps the calls within the rate limit.
	gapSpacing = 100 * time.Millisecond
)

// A gap is what one chat may have said between its mark and this connection.
type gap struct {
	mark
	topics []string
	delay  time.Duration

	want   func() // closes wanted
	wanted chan struct{}
	tried  chan struct{} // closed after the first attempt
	closed atomic.Bool   // nothing more can be had
}

func (c *Channel) findGaps() (map[string]*gap, error) {
	chats, err := c.marks(chatNote, "")
	if err != nil {
		return nil, err
	}
	topics, err := c.marks(topicNote, "")
	lively := func(m mark) bool { return time.Since(time.UnixMilli(m.Millis)) < quietFor }
	gaps := map[string]*gap{}
	for i, m := range chats[:min(len(chats), catchUpChats)] {
		if lively(m) {
			g := &gap{mark: m, delay: time.Duration(i) * gapSpacing, wanted: make(chan struct{}), tried: make(chan struct{})}
			g.want = sync.OnceFunc(func() { close(g.wanted) })
			gaps[m.id] = g
		}
	}
	for _, m := range topics {
		if g := gaps[m.Chat]; g != nil && lively(m) && len(g.topics) < catchUpTopics {
			g.topics = append(g.topics, m.id)
		}
	}
	return gaps, err
}

// await hurries the gap's first attempt and waits for it, so that a new message
// comes after the missed ones. It reports whether the gap is closed.
func (g *gap) await(ctx context.Context) bool {
	g.want()
	select {
	case <-g.tried:
	case <-ctx.Done():
	}
	return g.closed.Load()
}

// catchUp stores the messages in a gap. Without the scope for that, it gives up quietly.
func (in *intake) catchUp(ctx context.Context, sink channels.Sink, g *gap) {
	select {
	case <-time.After(g.delay):
	case <-g.wanted:
	case <-ctx.Done():
		return
	}
	tried := sync.OnceFunc(func() { close(g.tried) })
	defer tried()
	postpone := func(err error) {
		tried()
		in.log.Debug("catching up will be tried again", "chat", g.id, "error", err)
	}
	g.closed.Store(wire.Persist(ctx, postpone, func() error {
		missed, err := in.missedIn(ctx, g)
		if err != nil || len(missed) == 0 {
			return classify(err)
		}
		events, needsMention := make([]bus.Inbound, len(missed)), on(in.config.RequireMention) || !g.AllTalk
		for i, m := range missed {
			patient, cancel := context.WithTimeout(ctx, in.patience)
			events[i], _ = in.read(patient, m, g.Direct, needsMention) // what it is unsure of is still to be offered again
			cancel()
		}
		if ctx.Err() != nil { // the look-ups were cut short
			return ctx.Err()
		}
		return sink.Receive(ctx, events)
	}))
}

// missedIn returns people's messages in a gap, oldest first.
func (in *intake) missedIn(ctx context.Context, g *gap) ([]*message, error) {
	since := max(g.Millis, time.Now().Add(-catchUpAge).UnixMilli())
	missed, err := in.history(ctx, "chat", g.id, since)
	if err != nil {
		return nil, err
	}
	// A chat's history has only the first message of each topic.
	topics := slices.Clone(g.topics)
	for _, m := range missed {
		if m.Thread != "" && !slices.Contains(topics, m.Thread) && len(topics) < len(g.topics)+catchUpTopics {
			topics = append(topics, m.Thread)
		}
	}
	for _, topic := range topics {
		replies, err := in.history(ctx, "thread", topic, since)
		if err != nil {
			return nil, err
		}
		missed = append(missed, replies...)
	}
	seen := map[string]bool{}
	missed = slices.DeleteFunc(missed, func(m *message) bool {
		again := seen[m.ID]
		seen[m.ID] = true
		return again || !m.fromPerson()
	})
	slices.Reverse(missed)
	slices.SortStableFunc(missed, func(a, b *message) int { return cmp.Compare(a.millis(), b.millis()) })
	return missed, nil
}

// A page is part of a list of messages.
type page struct {
	Items []*message
	More  bool   `json:"has_more"`
	Next  string `json:"page_token"`
}

func (p page) messages() []*message {
	return slices.DeleteFunc(p.Items, func(m *message) bool { return m == nil })
}

// history returns what was sent to a chat or a thread after a time, newest
// first. It fails only if another attempt could give more.
func (in *intake) history(ctx context.Context, kind, id string, since int64) ([]*message, error) {
	query := withDetails()
	query.Set("container_id_type", kind)
	query.Set("container_id", id)
	query.Set("sort_type", "ByCreateTimeDesc")
	query.Set("page_size", strconv.Itoa(pageSize))
	if kind == "chat" { // threads have no such filter
		query.Set("start_time", strconv.FormatInt(since/1000, 10))
	}
	var found []*message
	for range catchUpPages {
		var p page
		err := in.api.call(ctx, request{doing: "read a chat's history", method: http.MethodGet, path: messagesPath, query: query}, &p)
		if lacksScope(err) || isRefused(err) || says(err, chatClosed...) {
			in.log.Debug("missed messages cannot be read", kind, id, "error", err)
			return found, nil
		} else if err != nil {
			return nil, err
		}
		for _, m := range p.messages() {
			if m.millis() <= since {
				return found, nil
			}
			found = append(found, m)
		}
		if !p.More {
			return found, nil
		}
		query.Set("page_token", p.Next)
	}
	in.log.Info("only the latest messages were caught up on", kind, id, "read", len(found))
	return found, nil
}
