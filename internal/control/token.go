package control

import (
	"context"

	"github.com/clawgate/clawgate/bus"
)

// A TokenChange creates an API token, or revokes one.
type TokenChange struct {
	Name   string `json:"name"`
	Admin  bool   `json:"admin,omitempty"`
	Revoke bool   `json:"revoke,omitempty"`
}

// Apply makes the change, and returns the secret of a new token.
func (t TokenChange) Apply(b *bus.Bus) (secret string, _ error) {
	if t.Revoke {
		return "", b.RevokeToken(t.Name)
	}
	return b.CreateToken(t.Name, t.Admin)
}

// ChangeToken has the gateway apply a change.
func (c *Client) ChangeToken(ctx context.Context, change TokenChange) (secret string, _ error) {
	return ask[string](ctx, c, "/token", change)
}
