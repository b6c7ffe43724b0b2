package control

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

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

func changeToken(b *bus.Bus) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var change TokenChange
		var secret string
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxMessage)).Decode(&change)
		if err == nil {
			secret, err = change.Apply(b)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, secret) // the client has gone
	}
}

// ChangeToken has the gateway apply a change.
func (c *Client) ChangeToken(ctx context.Context, change TokenChange) (secret string, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 6*statusTimeout, errStuck)
	defer cancel()
	request, _ := json.Marshal(change) // strings and flags
	body, err := c.call(ctx, http.MethodPost, "/token", request)
	if err != nil {
		return "", err
	}
	defer body.Close()
	answer, err := io.ReadAll(body)
	return string(answer), err
}
