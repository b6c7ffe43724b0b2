package control

import (
	"encoding/json"
	"net/http"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/config"
)

// Handler answers the CLI.
func Handler(b *bus.Bus, terminal *Terminal, status func() (Status, error), edit func(...config.Change) error, resetLogin func() (code string, _ error)) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		report, err := status()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(report) // the client has gone
	})
	mux.Handle("POST /token", answer(func(change TokenChange) (string, error) { return change.Apply(b) }))
	mux.Handle("POST /people", answer(func(struct{}) ([]bus.Person, error) { return b.People() }))
	mux.Handle("POST /people/change", answer(func(change PersonChange) (bus.Outcome, error) { return change.Apply(b) }))
	mux.Handle("POST /people/pair", answer(func(struct{}) (string, error) { return b.NewPairingCode() }))
	mux.Handle("POST /config", answer(func(changes []config.Change) (struct{}, error) { return struct{}{}, edit(changes...) }))
	mux.Handle("POST /login", answer(func(struct{}) (string, error) { return resetLogin() }))
	mux.HandleFunc("POST /input", func(w http.ResponseWriter, r *http.Request) {
		var in Input
		// JSON can spell one byte as six.
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 7*MaxMessage)).Decode(&in); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		frames, began := json.NewEncoder(w), false
		err := terminal.exchange(r.Context(), in, func(frame Frame) error {
			began = true
			if err := frames.Encode(frame); err != nil {
				return err
			}
			return http.NewResponseController(w).Flush()
		})
		// Otherwise the missing last frame tells the client that it was cut off.
		if err != nil && !began && r.Context().Err() == nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})
	return mux
}
