// Package deliveries is the console's view of the messages that have not reached their chats.
package deliveries

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

const (
	pageSize = 30
	// stuckAfter is the wait from which a message that has met no error is shown.
	stuckAfter = time.Minute
)

//go:embed files
var files embed.FS

type pages struct {
	store  *store.Store
	outbox bus.Outbox
}

// Area returns the pages. hide masks the gateway's secrets in what a platform has said.
func Area(s *store.Store, outbox bus.Outbox, hide func(string) string) web.Area {
	p := pages{s, outbox}
	return web.Area{Files: files, Funcs: map[string]any{"hide": hide, "canRetry": outbox.CanRetry}, Routes: []web.Route{
		{Pattern: "GET /deliveries", Serve: p.show},
		{Pattern: "POST /deliveries/{id}/retry", Serve: p.retry},
	}}
}

type page struct {
	State     store.OutboundState
	Outbounds []*store.Outbound
	More      string
	// Has says which states have any.
	Has map[string]bool
}

var states = []store.OutboundState{store.OutboundFailed, store.OutboundParked, store.OutboundPending}

func (p pages) read(state store.OutboundState, after store.Outbound, most int) ([]*store.Outbound, error) {
	if state == store.OutboundPending {
		return p.store.Stuck(store.Now().Add(-stuckAfter), after, most)
	}
	return p.store.Undelivered(state, cmp.Or(after.ID, math.MaxInt64), most)
}

// show opens on the first state that has any messages, unless it is asked for one.
func (p pages) show(r *web.Request) (err error) {
	shown := page{Has: map[string]bool{}}
	for _, state := range states {
		some, err := p.read(state, store.Outbound{}, 1)
		if err != nil {
			return err
		}
		shown.Has[string(state)] = len(some) > 0
		if r.FormValue("state") == string(state) || shown.State == "" && len(some) > 0 {
			shown.State = state
		}
	}
	shown.State = cmp.Or(shown.State, states[0])
	after := store.Outbound{ChatID: store.ChatID(r.Number("chat")), ID: store.OutboundID(r.Number("after"))}
	if shown.Outbounds, err = p.read(shown.State, after, pageSize+1); err != nil {
		return err
	}
	if len(shown.Outbounds) > pageSize {
		last := shown.Outbounds[pageSize-1]
		shown.Outbounds, shown.More = shown.Outbounds[:pageSize], fmt.Sprintf("/deliveries?state=%s&chat=%d&after=%d", shown.State, last.ChatID, last.ID)
	}
	if r.Scripted() {
		return r.Fragment("outbounds", shown)
	}
	return r.Page(r.Say("Deliveries"), "deliveries", shown)
}

func (p pages) retry(r *web.Request) error {
	id := store.OutboundID(r.Number("id"))
	switch err := p.outbox.Retry(id); {
	case errors.Is(err, bus.ErrCannotRetry):
		return web.Invalid("", r.Say("It cannot be sent again: its file is gone, or what it said no longer holds."))
	case err != nil:
		return err
	case r.Scripted():
		return r.Fragment("retried", id)
	}
	return r.Done("")
}
