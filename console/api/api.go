// Package api is the gateway's HTTP API: OpenAI's routes for chat, and a small one for scripts.
//
// It is a channel like any other. A request becomes a message on the bus, and its response is
// read from the outbox; what may run, and who may decide that, is settled there.
package api

import (
	"cmp"
	"context"
	_ "embed"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

//go:embed openapi.json
var description string

// Config sets up an [API].
type Config struct {
	Bus    *bus.Bus
	Store  *store.Store
	Agents *roster.Roster
	// Voice returns nil while there is no speech server.
	Voice func() *voice.Client
	// User returns the name of whoever is signed in to the console, or "". They may use the voice routes.
	User func(*http.Request) (string, error)
	// Spool is the bus's, where files wait on their way in and out.
	Spool string
	Log   *slog.Logger
	// Metrics returns the page for Prometheus.
	Metrics func() ([]byte, error)
}

// An API is an [http.Handler] for everything under /v1 and /api.
type API struct {
	Config
	port    port
	mux     func() *http.ServeMux
	quotas  sync.Map      // of *quota, by token id
	uploads chan struct{} // a place for each large body that is being read
}

// New attaches the API to a bus.
func New(c Config) *API {
	a := &API{Config: c, port: port{c.Bus.NewPickup(), c.Spool}, uploads: make(chan struct{}, maxLargeBodies)}
	a.mux = sync.OnceValue(a.newMux)
	c.Bus.Attach(store.APIChannel, a.port)
	return a
}

type route struct {
	method, path string
	serve        func(*call) error
}

func (a *API) routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		{get, "/v1/models", (*call).listModels},
		{get, "/v1/models/{model}", (*call).getModel},
		{post, "/v1/chat/completions", (*call).complete},
		{post, "/api/tasks", (*call).submitTask},
		{get, "/api/tasks/{task}", (*call).getTask},
		{get, "/api/tasks/{task}/events", (*call).followTask},
		{post, "/api/tasks/{task}/stop", (*call).stopTask},
		{get, "/api/tasks/{task}/files/{file}", (*call).getFile},
		{get, "/api/pauses", (*call).listPauses},
		{post, "/api/pauses/{pause}", (*call).answerPause},
		{post, "/api/inbox", (*call).emptyInbox},
		{get, "/api/voice/status", (*call).voiceStatus},
		{get, "/api/voice/voices", (*call).listVoices},
		{post, "/api/voice/transcribe", (*call).transcribe},
		{post, "/api/voice/tts", (*call).speak},
		{get, "/api/openapi.json", func(c *call) error { return c.sendBytes("application/json", strings.NewReader(description)) }},
	}
}

func (a *API) newMux() *http.ServeMux {
	mux, byPath := http.NewServeMux(), map[string][]route{}
	for _, r := range a.routes() {
		byPath[r.path] = append(byPath[r.path], r)
	}
	for path, routes := range byPath {
		mux.Handle(path, a.handle(func(c *call) error {
			if i := slices.IndexFunc(routes, func(r route) bool { return r.method == c.r.Method }); i >= 0 {
				return routes[i].serve(c)
			}
			for _, r := range routes {
				c.w.Header().Add("Allow", r.method)
			}
			return refuse(http.StatusMethodNotAllowed, "wrong_method", "This route takes %s.", routes[0].method)
		}))
	}
	mux.Handle("GET /metrics", a.handle((*call).sendMetrics))
	mux.Handle("/", a.handle(func(*call) error {
		return refuse(http.StatusNotFound, "unknown_url", "There is no such route. OpenAI's are under /v1, and /api/openapi.json lists them all.")
	}))
	return mux
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux().ServeHTTP(w, r) }

// A call is one request with a valid token or, on a voice route, with a session of the console.
type call struct {
	*API
	w     http.ResponseWriter
	r     *http.Request
	token *bus.Token
	// ctx ends when the client leaves, the gateway stops, or the token is revoked.
	ctx context.Context
	// streaming says that the response has begun, as server-sent events. wrote is when it last grew.
	streaming bool
	wrote     time.Time
	// large says that the call holds one of the places for large bodies.
	large bool
}

// handle is the only way to a route, so none is open.
func (a *API) handle(serve func(*call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{API: a, w: w, r: r, ctx: r.Context(), wrote: time.Now()}
		if r.ContentLength != 0 { // the server reads even a body that is refused
			c.readWithin(bodyPatience)
		}
		if err := c.run(serve); err != nil {
			c.fail(err)
		}
	})
}

func (c *call) run(serve func(*call) error) error {
	if strings.HasPrefix(c.r.Pattern, "/api/voice/") {
		if user, err := c.User(c.r); err != nil {
			return err
		} else if user != "" {
			defer c.releaseBody()
			return serve(c)
		}
	}
	scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	if c.token = c.Bus.TokenWith(strings.TrimSpace(secret)); c.token == nil || !strings.EqualFold(scheme, "Bearer") {
		return refuse(http.StatusUnauthorized, "invalid_api_key", "Send a token from `clawgate token create` in the header Authorization: Bearer TOKEN.")
	}
	leave, err := c.enter()
	if err != nil {
		return err
	}
	defer leave()
	defer c.releaseBody()
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.token.Lifetime, func() { cancel(bus.ErrRevoked) })()
	c.ctx = ctx
	if err := serve(c); err != nil {
		return cmp.Or(c.revoked(), err)
	}
	return nil
}

// revoked knows of a revocation before ctx does, and before any task shows as stopped by it.
func (c *call) revoked() error {
	if c.Bus.TokenOf(c.token.Person("")) == nil {
		return bus.ErrRevoked
	}
	return nil
}

// owns reports whether a person is one of the token's callers.
func (c *call) owns(person store.PersonID) bool {
	token, _ := person.Caller()
	return token == c.token.ID
}
