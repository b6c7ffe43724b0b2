package control

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/clawgate/clawgate/internal/config"
)

// answer serves a request that has one answer, or an error for the person.
func answer[Request, Answer any](serve func(Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var reply Answer
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxMessage)).Decode(&request)
		if err == nil {
			reply, err = serve(request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(reply) // the client has gone
	}
}

// ask is the other end of [answer].
func ask[Answer any](ctx context.Context, c *Client, path string, request any) (reply Answer, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 6*statusTimeout, errStuck)
	defer cancel()
	encoded, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	body, err := c.call(ctx, http.MethodPost, path, encoded)
	if err != nil {
		return reply, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&reply)
	return reply, err
}

// Edit has the gateway change its settings.
func (c *Client) Edit(ctx context.Context, changes []config.Change) error {
	_, err := ask[struct{}](ctx, c, "/config", changes)
	return err
}
