// Package console serves the gateway's own HTTP port.
package console

import (
	"fmt"
	"net/http"
)

// DefaultListen keeps the console on this machine.
const DefaultListen = "127.0.0.1:18791"

// Config is console in the configuration file.
type Config struct {
	Listen string `json:"listen,omitempty"`
}

// New returns the console's handler. ready says why the gateway cannot serve
// its channels, in words that anyone who can reach the port may read.
func New(ready func() error) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	return mux
}
