package chat

import (
	"fmt"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

const inboxPage = 25

// Waiting counts the open questions and approvals of all channels, up to a hundred.
func (c *Chat) Waiting() (int, error) { return c.Store.CountPending(100) }

// An inbox is a page of open pauses. It never changes by itself, or else a request could slide under a click meant for another.
type inbox struct {
	Pauses []*store.OpenPause
	More   string
	// Last is the newest message that there was.
	Last store.OutboundID
}

func (c *Chat) showInbox(r *web.Request) (err error) {
	var page inbox
	if page.Last, err = c.Store.LastOutbound(); err != nil {
		return err
	}
	after := store.Pause{ExpiresAt: store.Instant(r.Number("expires")), ID: store.PauseID(r.Number("after"))}
	if page.Pauses, err = c.Store.Inbox(after, inboxPage+1); err != nil {
		return err
	}
	if len(page.Pauses) > inboxPage {
		last := page.Pauses[inboxPage-1].Pause
		page.Pauses, page.More = page.Pauses[:inboxPage], fmt.Sprintf("/inbox?expires=%d&after=%d", last.ExpiresAt, last.ID)
	}
	if r.Scripted() {
		return r.Fragment("requests", page)
	}
	return r.Page(r.Say("Inbox"), "inbox", page)
}

// showNews says whether anything has come since the inbox was read.
func (c *Chat) showNews(r *web.Request) error {
	news, err := c.Store.PendingSince(store.OutboundID(r.Number("since")))
	if err != nil {
		return err
	}
	return r.Fragment("inbox-news", news)
}

// settle answers with how the pause stands, also if somebody else was first.
func (c *Chat) settle(r *web.Request) error {
	code, choice := r.PathValue("code"), r.Field("choice")
	verdict := bus.Verdict{Answer: r.Field("answer"), Approve: choice == "approve", All: choice == "all"}
	p, err := c.Store.PauseByCode(code)
	switch {
	case err != nil:
		return err
	case p == nil:
		return r.NotFound()
	case p.Kind == store.PauseInput && verdict.Answer == "":
		return web.Invalid("answer", r.Say("This cannot be empty."))
	case p.Kind == store.PauseApproval && !verdict.Approve && !verdict.All && choice != "reject":
		return web.Invalid("", r.Say("The form could not be read."))
	}
	refusal, err := c.Bus.Settle(r.User, code, verdict)
	if err != nil {
		return err
	}
	if !r.Scripted() {
		return r.Done(refusal)
	}
	if p, err = c.Store.PauseByCode(code); p == nil {
		return err
	}
	if p.State == store.PausePending {
		return web.Invalid("", refusal)
	}
	waiting, err := c.Waiting()
	if err != nil {
		return err
	}
	r.Notify(refusal)
	return r.Fragment("settled", map[string]any{"Pause": p, "Waiting": waiting})
}
