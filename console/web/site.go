// Package web is the shell of the console's pages: the route table, the layout, forms, languages and streams.
//
// A group of pages is an [Area]. Every route needs a session unless it says that it is open, a GET
// changes nothing, and no page holds inline script or style. Nothing is parsed before its first use.
package web

import (
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	// LoginPath is where a request without a session is sent.
	LoginPath = "/login"
	// maxForm is the size of a body, for a route that names none.
	maxForm = 1 << 20
	// slowest is the rate, in bytes a second, at which a body has to arrive after a first half minute.
	slowest = 32 << 10

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src blob:; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// An Area is a group of pages.
type Area struct {
	// Files holds, in any folders, the area's templates (*.html), and the *.css and *.js that its pages load.
	// The names of the last two are unique among all areas.
	Files fs.FS
	// Funcs are further functions for its templates.
	Funcs  map[string]any
	Routes []Route
}

// A Route is one row of the route table.
type Route struct {
	// Pattern is as for [http.ServeMux], with a method.
	Pattern string
	// Serve returns a [*Refusal] for the person's mistakes. Any other error is logged and not shown.
	Serve func(*Request) error
	// MaxBody is the largest body in bytes, if that is not 1 MiB.
	MaxBody int64
	// Open routes need no session.
	Open bool
}

// Config sets up a [Site].
type Config struct {
	// Areas is called at the first request.
	Areas func() []Area
	// User returns the name of whoever is logged in, or "".
	User func(*http.Request) (string, error)
	// Waiting returns the number beside the inbox's entry.
	Waiting func() (int, error)
	Log     *slog.Logger
}

// A Site is an [http.Handler] for the pages of all areas.
type Site struct {
	config Config
	table  func() *table
}

type table struct {
	mux    *http.ServeMux
	routes []Route
	shell  *views
	assets map[string]func() asset
}

// New returns a site.
func New(c Config) *Site {
	s := &Site{config: c}
	s.table = sync.OnceValue(s.newTable)
	return s
}

func (s *Site) newTable() *table {
	t := &table{mux: http.NewServeMux(), assets: map[string]func() asset{}}
	t.addAssets(shellFiles)
	shell := Area{Routes: []Route{
		{Pattern: "GET /static/{name}", Serve: t.serveAsset, Open: true},
		{Pattern: "POST " + LoginPath + "/preferences", Serve: setPreferences, Open: true},
		{Pattern: "/", Serve: func(r *Request) error { return r.NotFound() }},
	}}
	for _, area := range append([]Area{shell}, s.config.Areas()...) {
		own := newViews(area, t.addAssets(area.Files))
		if t.shell == nil {
			t.shell = own
		}
		for _, route := range area.Routes {
			t.routes = append(t.routes, route)
			t.mux.Handle(route.Pattern, s.handle(route, own))
		}
	}
	return t
}

// Routes returns the route table.
func (s *Site) Routes() []Route { return s.table().routes }

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.table().mux.ServeHTTP(w, r) }

// Doorstep answers a link that was followed from another site. It runs no route and reads no
// session, and only offers the same address as a link of our own, which a person has to press.
func (s *Site) Doorstep(w http.ResponseWriter, raw *http.Request) {
	r := s.newRequest(w, raw, s.table().shell)
	r.finish(r.page(http.StatusForbidden, r.Say("Open the console?"), "doorstep", Local(raw.URL.RequestURI())))
}

// handle is the only way to a route.
func (s *Site) handle(route Route, views *views) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		r := s.newRequest(w, raw, views)
		r.finish(r.run(route))
	})
}

func (r *Request) run(route Route) (err error) {
	limit := int64(maxForm)
	if route.MaxBody != 0 {
		limit = route.MaxBody
	}
	connection := http.NewResponseController(r.W)
	if r.ContentLength != 0 { // the server reads even a body that is refused
		_ = connection.SetReadDeadline(time.Now().Add(time.Duration(30+limit/slowest) * time.Second)) // the server supports it
	}
	if !route.Open {
		if r.User, err = r.site.config.User(r.Request); err != nil {
			return err
		}
		if r.User == "" {
			return r.sendToLogin()
		}
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		if err := r.readForm(limit); err != nil {
			return err
		}
		_ = connection.SetReadDeadline(time.Time{})
	}
	return route.Serve(r)
}

func (r *Request) sendToLogin() error {
	if r.Method != http.MethodGet || r.Scripted() || r.Header.Get("Accept") == eventStream {
		return Refuse(http.StatusUnauthorized, r.Say("Your session has ended. Sign in again."))
	}
	if r.URL.Path == "/" {
		return r.Redirect(LoginPath, "")
	}
	return r.Redirect(LoginPath+"?next="+url.QueryEscape(r.URL.RequestURI()), "")
}

// Local returns an address if it stays on this site, and otherwise the front page's.
func Local(address string) string {
	if _, err := url.ParseRequestURI(address); err != nil || address[0] != '/' || strings.HasPrefix(address, "//") || strings.Contains(address, `\`) {
		return "/"
	}
	return address
}
