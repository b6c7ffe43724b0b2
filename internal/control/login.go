package control

import "context"

// ResetLogin has the gateway delete the console's account, and returns the code that creates another.
func (c *Client) ResetLogin(ctx context.Context) (code string, _ error) {
	return ask[string](ctx, c, "/login", struct{}{})
}
