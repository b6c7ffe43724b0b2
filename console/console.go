// Package console serves the gateway's own HTTP port.
package console

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/console/api"
	"github.com/clawgate/clawgate/console/web"
)

// DefaultListen keeps the console on this machine.
const DefaultListen = "127.0.0.1:18791"

// Config is console in the configuration file.
type Config struct {
	Listen string `json:"listen,omitempty"`
	// Hosts are further names by which the port is reached, as through a proxy.
	Hosts []string `json:"hosts,omitempty"`
}

// Validate returns an error that begins with the key at fault.
func (c Config) Validate() error {
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return errors.New("listen is not an address such as " + DefaultListen)
	}
	if slices.ContainsFunc(c.Hosts, func(host string) bool { return hostName(host) == "" || strings.ContainsAny(host, "/* ") }) {
		return errors.New("hosts must list whole host names, such as agent.example.com")
	}
	return nil
}

// A Handler serves the whole port.
type Handler struct {
	http.Handler
	// Routes returns the table of the pages.
	Routes func() []web.Route
}

// New returns the console's handler. ready says why the gateway cannot serve
// its channels, in words that anyone who can reach the port may read.
func New(config func() Config, ready func() error, calls http.Handler, site *web.Site) Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	mux.Handle("/", guard(config, calls, site))
	return Handler{mux, site.Routes}
}

// guard keeps web pages from using a browser to reach the port: directly, or under a name of theirs that leads to it.
func guard(config func() Config, calls http.Handler, site *web.Site) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch host := hostName(r.Host); {
		case host == "" || !config().names(host) && !isOwnAddress(host, r):
			api.Forbid(w, "foreign_host", "This gateway does not answer to that host name. Its operator can add it to console.hosts.")
		case crossesOrigins(r) && followsLink(r) && !isCall(r):
			site.Doorstep(w, r)
		case crossesOrigins(r):
			api.Forbid(w, "foreign_origin", "Requests from pages of other origins are refused.")
		case isCall(r):
			calls.ServeHTTP(w, r)
		default:
			site.ServeHTTP(w, r)
		}
	})
}

func (c Config) names(host string) bool {
	return slices.ContainsFunc(append([]string{"localhost", c.Listen}, c.Hosts...), func(name string) bool { return hostName(name) == host })
}

// isCall reports whether a request is for the API, which also explains a wrong address to whoever brings a token.
func isCall(r *http.Request) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	scheme, _, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return top == "v1" || top == "api" || top == "metrics" || strings.EqualFold(scheme, "Bearer")
}

func followsLink(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
}

// hostName leaves the port out, since tunnels and containers change it.
func hostName(host string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
}

func isOwnAddress(host string, r *http.Request) bool {
	address, err := netip.ParseAddr(host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return err == nil && (address.IsLoopback() || local != nil && local.AddrPort().Addr().Unmap() == address)
}

// crossesOrigins is stricter than [http.CrossOriginProtection], which lets every GET through.
func crossesOrigins(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" && site != "none" {
		return true
	}
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	return origin != "" && !strings.EqualFold(host, r.Host)
}
