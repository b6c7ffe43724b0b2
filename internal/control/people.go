package control

import (
	"context"

	"github.com/clawgate/clawgate/bus"
)

// A PersonChange is the operator's decision about someone.
type PersonChange struct {
	Decision bus.Decision `json:"decision"`
	// Who is "channel:id", or the code of someone who waits.
	Who string `json:"who"`
}

// Apply makes the change.
func (p PersonChange) Apply(b *bus.Bus) (bus.Outcome, error) {
	return b.Decide(p.Decision, p.Who, Operator)
}

// People asks the gateway for its list of people.
func (c *Client) People(ctx context.Context) ([]bus.Person, error) {
	return ask[[]bus.Person](ctx, c, "/people", struct{}{})
}

// ChangePerson has the gateway apply a change.
func (c *Client) ChangePerson(ctx context.Context, change PersonChange) (bus.Outcome, error) {
	return ask[bus.Outcome](ctx, c, "/people/change", change)
}

// NewPairingCode has the gateway make one.
func (c *Client) NewPairingCode(ctx context.Context) (string, error) {
	return ask[string](ctx, c, "/people/pair", struct{}{})
}
