package chat

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	listPage    = 30
	projectPage = 8
	// maxRows is how many of a group's entries an update of the list keeps.
	maxRows = 300
)

type listQuery struct {
	Current store.ConversationID
	Words   string
	// Others chooses the other channels' conversations.
	Others bool
}

// A list is what stands beside a conversation.
type list struct {
	listQuery
	Pinned, Loose, Found group
	Projects             []project
	Recent, All          glimpses
	Waiting              int
}

// A group is a page of threads.
type group struct {
	// Key names the group in the page, and in the field that says how many of its rows show.
	Key     string
	Current store.ConversationID
	Threads []*store.Thread
	More    string
}

type project struct {
	*store.Project
	Group group
}

// glimpses are a page of other channels' conversations.
type glimpses struct {
	Current store.ConversationID
	Rows    []store.Glimpse
	More    string
}

func listQueryOf(r *web.Request) listQuery {
	words := text.Head(strings.TrimSpace(strings.ToValidUTF8(r.FormValue("q"), "")), 200)
	return listQuery{store.ConversationID(r.Number("current")), words, r.FormValue("others") != ""}
}

func (c *Chat) list(r *web.Request, q listQuery) (l *list, err error) {
	l = &list{listQuery: q}
	if q.Others {
		return l, c.listOthers(l)
	}
	page := func(key string, which store.ThreadQuery) (g group) {
		which.Most = max(which.Most, min(int(r.Number(key)), maxRows))
		if err == nil {
			g, err = c.group(key, q.Current, which)
		}
		return g
	}
	if q.Words != "" {
		l.Found = page("found", store.ThreadQuery{Words: q.Words, Most: listPage})
		return l, err
	}
	projects, err := c.Store.Projects()
	for _, p := range projects {
		l.Projects = append(l.Projects, project{p, page(fmt.Sprint("project-", p.ID), store.ThreadQuery{Project: p.ID, Most: projectPage})})
	}
	l.Pinned = page("pinned", store.ThreadQuery{Pinned: true, Most: listPage})
	l.Loose = page("loose", store.ThreadQuery{Most: listPage})
	return l, err
}

func (c *Chat) group(key string, current store.ConversationID, q store.ThreadQuery) (group, error) {
	size := q.Most
	q.Most++
	threads, err := c.Store.Threads(q)
	g := group{Key: key, Current: current, Threads: threads}
	if len(threads) > size {
		last := threads[size-1]
		g.Threads, g.More = threads[:size], "/chat/threads?"+url.Values{
			"key": {key}, "current": {fmt.Sprint(current)}, "q": {q.Words}, "project": {fmt.Sprint(q.Project)},
			"at": {fmt.Sprint(last.ActiveAt)}, "thread": {last.Thread},
		}.Encode()
	}
	return g, err
}

func (c *Chat) listOthers(l *list) error {
	recent, err := c.Store.RecentGlimpses()
	if err != nil {
		return err
	}
	recent = only(recent, func(g store.Glimpse) bool {
		return strings.Contains(strings.ToLower(g.Name+"\n"+g.Channel+":"+g.Address), strings.ToLower(l.Words))
	})
	l.Recent = glimpses{Current: l.Current, Rows: recent[:min(len(recent), listPage/2)]}
	l.All, err = c.glimpses(l.listQuery, 0)
	l.All.Rows = only(l.All.Rows, func(g store.Glimpse) bool { return !slices.Contains(l.Recent.Rows, g) })
	return err
}

func (c *Chat) glimpses(q listQuery, before store.ConversationID) (glimpses, error) {
	rows, err := c.Store.Glimpses(q.Words, cmp.Or(before, math.MaxInt64), listPage+1)
	g := glimpses{Current: q.Current, Rows: rows}
	if len(rows) > listPage {
		g.Rows, g.More = rows[:listPage], fmt.Sprintf("/chat/others?current=%d&q=%s&before=%d", q.Current, url.QueryEscape(q.Words), rows[listPage-1].ID)
	}
	return g, err
}

func (c *Chat) showList(r *web.Request) error {
	l, err := c.list(r, listQueryOf(r))
	if err == nil {
		l.Waiting, err = c.Waiting()
	}
	if err != nil {
		return err
	}
	return r.Fragment("list-update", l)
}

func (c *Chat) showThreads(r *web.Request) error {
	q, key := listQueryOf(r), r.FormValue("key")
	g, err := c.group(key, q.Current, store.ThreadQuery{
		Words: q.Words, Pinned: key == "pinned", Project: store.ProjectID(r.Number("project")), Most: listPage,
		Before: store.Thread{ActiveAt: store.Instant(r.Number("at")), Thread: r.FormValue("thread")},
	})
	if err != nil {
		return err
	}
	return r.Fragment("threads", g)
}

func (c *Chat) showOthers(r *web.Request) error {
	g, err := c.glimpses(listQueryOf(r), store.ConversationID(r.Number("before")))
	if err != nil {
		return err
	}
	return r.Fragment("glimpses", g)
}
