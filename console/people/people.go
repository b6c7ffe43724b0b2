// Package people is the console's page for who may use the gateway: people, their roles, and the API's tokens.
package people

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

//go:embed files
var files embed.FS

const pageSize = 100

// Config is what the page works on.
type Config struct {
	Bus   *bus.Bus
	Store *store.Store
	// Operator is recorded as having made each decision.
	Operator bus.PersonID
	// StartLink returns an address that, followed by a code, sends that to the bot, or "" if there is none.
	StartLink func(context.Context) string
}

// Area returns the page.
func Area(c Config) web.Area {
	return web.Area{Files: files, Funcs: map[string]any{"isEveryone": isEveryone, "channelOf": channelOf}, Routes: []web.Route{
		{Pattern: "GET /people", Serve: c.people},
		{Pattern: "GET /people/list", Serve: c.list},
		{Pattern: "GET /people/news", Serve: c.news},
		{Pattern: "POST /people/decide", Serve: c.decide},
		{Pattern: "POST /people/pair", Serve: c.pair},
		{Pattern: "GET /people/tokens", Serve: c.tokens},
		{Pattern: "POST /people/tokens", Serve: c.createToken},
		{Pattern: "POST /people/tokens/revoke", Serve: c.revokeToken},
	}}
}

func isEveryone(id bus.PersonID) bool { return strings.HasSuffix(string(id), ":"+bus.Everyone) }

func channelOf(id bus.PersonID) string {
	channel, _ := id.Split()
	return channel
}

type listing struct {
	People []bus.Person
	Search string
	// Next is where the following page begins, or 0.
	Next int
	// Version changes with anyone's role.
	Version string
}

func (c Config) listing(r *web.Request) (listing, error) {
	all, err := c.Bus.People()
	var roles []byte
	for _, p := range all {
		roles = fmt.Appendln(roles, p.ID, p.Role)
	}
	l := listing{Search: strings.TrimSpace(r.FormValue("q")), Version: web.Version(roles)}
	all = slices.DeleteFunc(all, func(p bus.Person) bool {
		return !strings.Contains(strings.ToLower(p.Name+" "+string(p.ID)+" "+p.Code), strings.ToLower(l.Search))
	})
	from := int(min(max(r.Number("from"), 0), int64(len(all))))
	if l.People = all[from:]; len(l.People) > pageSize {
		l.People, l.Next = l.People[:pageSize], from+pageSize
	}
	return l, err
}

func (c Config) people(r *web.Request) error {
	l, err := c.listing(r)
	if err != nil {
		return err
	}
	return r.Page(r.Say("People"), "people", map[string]any{"Listing": l, "Admins": len(c.Bus.Admins())})
}

func (c Config) list(r *web.Request) error {
	l, err := c.listing(r)
	if err != nil {
		return err
	}
	return r.Fragment("persons", l)
}

// news says whether the list has changed, as when someone has paired or knocked. The
// list is not replaced, or else a stranger could slide under a click meant for another.
func (c Config) news(r *web.Request) error {
	l, err := c.listing(r)
	if err != nil {
		return err
	}
	return r.Fragment("people-news", l.Version != r.FormValue("version"))
}

// refused shows one of the bus's errors, which are worded for an admin.
func refused(field string, err error) error {
	if errors.Is(err, store.ErrUnavailable) {
		return err
	}
	return web.Invalid(field, err.Error())
}

func (c Config) decide(r *web.Request) error {
	who, err := r.Required("who", 300)
	if err != nil {
		return err
	}
	decision := bus.Decision(r.Field("decision"))
	switch {
	case decision == bus.Promote:
		err = r.Confirm(r.Say("Make %s an admin? An admin can run commands on this machine.", who), r.Say("Make an admin"))
	case decision == bus.Remove && r.Field("waiting") == "":
		err = r.Confirm(r.Say("Remove %s? Their running work stops, and their jobs are paused.", who), r.Say("Remove"))
	}
	if err != nil {
		return err
	}
	outcome, err := c.Bus.Decide(decision, who, c.Operator)
	if err != nil {
		return refused("who", err)
	}
	notice := r.Say("Saved.")
	if outcome.Told {
		notice += " " + r.Say("The bot tells them.")
	}
	if outcome.StoppedTasks+outcome.PausedJobs > 0 {
		notice += " " + r.Say("Tasks stopped: %d. Jobs paused: %d.", outcome.StoppedTasks, outcome.PausedJobs)
	}
	return r.Redirect("/people", notice)
}

func (c Config) pair(r *web.Request) error {
	code, err := c.Bus.NewPairingCode()
	if err != nil {
		return err
	}
	return r.Fragment("invitation", map[string]any{"Code": code, "Until": time.Now().Add(bus.PairingLifetime), "Link": c.StartLink(r.Context())})
}

func (c Config) inForce() ([]store.Token, error) {
	all, err := c.Store.Tokens()
	return slices.DeleteFunc(all, func(t store.Token) bool { return t.RevokedAt != 0 }), err
}

func (c Config) tokens(r *web.Request) error {
	all, err := c.inForce()
	if err != nil {
		return err
	}
	return r.Page(r.Say("API tokens"), "tokens", map[string]any{"Tokens": all})
}

// createToken has the secret in this one response, and in no address or cookie.
func (c Config) createToken(r *web.Request) error {
	secret, err := c.Bus.CreateToken(r.Field("name"), r.Field("admin") != "")
	if err != nil {
		return refused("name", err)
	}
	all, _ := c.inForce() // the secret must be shown even without them
	return r.Fragment("token-list", map[string]any{"Tokens": all, "Secret": secret})
}

func (c Config) revokeToken(r *web.Request) error {
	name := r.Field("name")
	if err := r.Confirm(r.Say("Revoke the token %s? Its running work stops, and it cannot be used again.", name), r.Say("Revoke")); err != nil {
		return err
	}
	if err := c.Bus.RevokeToken(name); err != nil {
		return refused("", err)
	}
	return r.Redirect("/people/tokens", r.Say("Revoked."))
}
