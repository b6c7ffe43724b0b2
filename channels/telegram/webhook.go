package telegram

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

// maxUpdate is far more than a message, the one that it quotes and their entities take.
const maxUpdate = 1 << 20

// Webhook returns the handler of Telegram's deliveries, or nil if the channel polls.
func (c *Channel) Webhook(sink channels.Sink) http.Handler {
	if c.config.webhookURL() == "" {
		return nil
	}
	secret := []byte(c.config.webhookSecret())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("X-Telegram-Bot-Api-Secret-Token")), secret) != 1 {
			http.Error(w, "the secret token is missing or wrong", http.StatusUnauthorized)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxUpdate))
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			http.Error(w, "the update is larger than 1 MiB", http.StatusRequestEntityTooLarge)
			return
		} else if err != nil || !json.Valid(body) {
			http.Error(w, "the body is not JSON", http.StatusBadRequest)
			return
		}

		var d *delivery
		if err = c.identify(r.Context()); err == nil {
			d = c.read(body)
			err = d.store(r.Context(), sink)
		}
		c.hook.delivered(sink, err)
		switch {
		case err != nil:
			w.Header().Set("Retry-After", "10") // or Telegram would come to wait two minutes
			http.Error(w, "the update was not stored", http.StatusServiceUnavailable)
		case len(d.presses) > 0: // Telegram carries out a call that the answer holds
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, wire.JSON(params{"method": "answerCallbackQuery", "callback_query_id": d.presses[0]})) // the press counts either way
		}
	})
}
