// Package feishu emulates the Feishu open platform for one custom app: its REST
// API, the long connection and webhooks. It refuses what the platform's
// documentation says is refused, and notes each refusal that is the caller's fault.
package feishu

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

// The app's identity and credentials.
const (
	AppID             = "cli_a1b2c3d4e5f60001"
	AppSecret         = "emulated-app-secret-Zk3vQ8"
	EncryptKey        = "emulated-encrypt-key-Lp7wX2"
	VerificationToken = "emulated-verification-token-Rt5n"
	BotID             = "ou_bot"
	BotName           = "Clawgate"
)

// The scopes that calls need. The app has them all until [Server.Withhold].
const (
	ScopeSend      = "im:message:send_as_bot"
	ScopeRead      = "im:message:readonly"
	ScopeUpdate    = "im:message:update"
	ScopeRecall    = "im:message:recall"
	ScopeUpload    = "im:resource"
	ScopeCardKit   = "cardkit:card:write"
	ScopeReactions = "im:message.reactions:write_only"
)

// Options choose how events are delivered.
type Options struct {
	// Webhook posts events to the address given to [Server.WebhooksAt], in place of the long connection.
	Webhook bool
	// Insistent offers an event again and again until it is acknowledged, ahead
	// of its chat's later ones. Otherwise Retries applies.
	Insistent bool
	// Retries are the waits before an unacknowledged event is offered again. The
	// platform's are 15 s, 5 min, 1 h and 6 h. With none, an event is offered once.
	Retries []time.Duration
	// SplitAt, if set, is the most bytes of an event in one frame.
	SplitAt int
}

// A Server is the platform, on loopback.
type Server struct {
	URL     string
	options Options
	web     *httptest.Server
	closed  chan struct{}
	workers sync.WaitGroup

	mu         sync.Mutex
	changed    chan struct{}
	serial     int
	token      string // the valid one, or empty
	handedOut  []string
	calls      []Call
	violations []string
	faults
	world
	outlet
}

// A Call is one request to the REST API.
type Call struct {
	// Name is such as "send", "reply", "patch", "list" or "card.content": see routes.
	Name string
	Body string // of an upload, its fields without the file
	Code int
}

type object = map[string]any

// A refusal is an answer with a code.
type refusal struct {
	status, code int
	msg          string
	// blame marks a request that should never have been made.
	blame bool
}

func refuse(code int, msg string) *refusal { return &refusal{http.StatusBadRequest, code, msg, false} }

func blame(code int, format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, code, fmt.Sprintf(format, args...), true}
}

// A request has its body read.
type request struct {
	*http.Request
	body []byte
}

func (r request) decode(into any) *refusal {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || json.Unmarshal(r.body, into) != nil {
		return blame(9499, "Bad Request")
	}
	return nil
}

// A route's handler runs under the server's lock. It returns the answer's data, a [whole] answer, or a file's bytes.
type route struct {
	name, pattern, scope string
	handle               func(request) (any, *refusal)
}

// whole is an answer whose fields stand beside its code.
type whole object

func (s *Server) routes() []route {
	const messages, cards = " /open-apis/im/v1/messages", " /open-apis/cardkit/v1/cards"
	return []route{
		{"token", "POST /open-apis/auth/v3/tenant_access_token/internal", "", s.issueToken},
		{"endpoint", "POST /callback/ws/endpoint", "", s.endpoint},
		{"bot", "GET /open-apis/bot/v3/info", "", func(request) (any, *refusal) {
			return whole{"bot": object{"open_id": BotID, "app_name": BotName, "activate_status": 2}}, nil
		}},
		{"scopes", "GET /open-apis/application/v6/scopes", "", s.listScopes},
		{"send", "POST" + messages, ScopeSend, s.send},
		{"reply", "POST" + messages + "/{id}/reply", ScopeSend, s.send},
		{"patch", "PATCH" + messages + "/{id}", ScopeUpdate, s.edit},
		{"edit", "PUT" + messages + "/{id}", ScopeUpdate, s.edit},
		{"recall", "DELETE" + messages + "/{id}", ScopeRecall, s.recall},
		{"get", "GET" + messages + "/{id}", ScopeRead, s.get},
		{"list", "GET" + messages, ScopeRead, s.list},
		{"download", "GET" + messages + "/{id}/resources/{key}", ScopeRead, s.download},
		{"react", "POST" + messages + "/{id}/reactions", ScopeReactions, s.react},
		{"unreact", "DELETE" + messages + "/{id}/reactions/{reaction}", ScopeReactions, s.unreact},
		{"image", "POST /open-apis/im/v1/images", ScopeUpload, s.uploadImage},
		{"file", "POST /open-apis/im/v1/files", ScopeUpload, s.uploadFile},
		{"card.create", "POST" + cards, ScopeCardKit, s.createCard},
		{"card.replace", "PUT" + cards + "/{card}", ScopeCardKit, s.updateCard},
		{"card.content", "PUT" + cards + "/{card}/elements/{element}/content", ScopeCardKit, s.updateCard},
	}
}

// New starts a server, which the caller must close.
func New(options Options) *Server {
	s := &Server{options: options, closed: make(chan struct{}), changed: make(chan struct{}), world: newWorld(), outlet: newOutlet()}
	mux := http.NewServeMux()
	for _, r := range s.routes() {
		mux.HandleFunc(r.pattern, func(w http.ResponseWriter, req *http.Request) { s.serve(r, w, req) })
	}
	mux.HandleFunc("GET /ws/v2", s.upgrade)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.change(func() { s.violate("no such API: %s %s", r.Method, r.URL.Path) })
		http.NotFound(w, r)
	})
	s.web = httptest.NewServer(mux)
	s.URL = s.web.URL
	if options.Webhook {
		s.workers.Go(s.watchWebhook)
	}
	return s
}

// Close stops the server and waits for its goroutines.
func (s *Server) Close() {
	s.change(func() { close(s.closed) })
	s.Disconnect()
	s.web.Close()
	s.workers.Wait()
	s.poster.CloseIdleConnections()
}

func (s *Server) serve(r route, w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // the caller has gone
	}
	s.mu.Lock()
	held := s.held[r.name]
	s.mu.Unlock()
	if held != nil {
		select {
		case <-held:
		case <-req.Context().Done():
			return
		}
	}
	var data any
	var no *refusal
	var lost bool
	s.change(func() {
		if no = s.admit(r, req, w.Header()); no == nil {
			data, no = r.handle(request{req, body})
		}
		call := Call{Name: r.name}
		if r.scope != ScopeUpload {
			call.Body = string(body)
		} else {
			call.Body = req.PostForm.Encode()
		}
		if no != nil {
			if call.Code = no.code; no.blame {
				s.violate("%s: %s (%d)", r.name, no.msg, no.code)
			}
		} else if r.scope == ScopeSend {
			lost, s.loseAnswer = s.loseAnswer, false
		}
		s.calls = append(s.calls, call)
		w.Header().Set("X-Tt-Logid", s.newID("log"))
	})
	if lost {
		panic(http.ErrAbortHandler)
	}
	respond(w, data, no)
}

func respond(w http.ResponseWriter, data any, no *refusal) {
	if file, ok := data.([]byte); ok {
		_, _ = w.Write(file) // the caller may have gone
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	answer, ok := data.(whole)
	if !ok {
		answer = whole{"data": data}
	}
	answer["code"], answer["msg"] = 0, "success"
	if no != nil {
		w.WriteHeader(no.status)
		answer = whole{"code": no.code, "msg": no.msg, "error": object{"log_id": w.Header().Get("X-Tt-Logid")}}
	}
	_, _ = io.WriteString(w, must.JSON(answer)) // as above
}

func (s *Server) admit(r route, req *http.Request, answer http.Header) *refusal {
	token, bearer := strings.CutPrefix(req.Header.Get("Authorization"), "Bearer ")
	switch {
	case r.name == "token" || r.name == "endpoint":
	case !bearer:
		return blame(99991661, "Missing access token for authorization")
	case token != s.token || token == "":
		return refuse(99991663, "Invalid access token for authorization: "+token)
	case s.withheld[r.scope]:
		return refuse(99991672, "Access denied. One of the following scopes is required: ["+r.scope+"]")
	}
	return s.fault(r, answer)
}

func (s *Server) listScopes(request) (any, *refusal) {
	var scopes []object
	for _, name := range []string{
		"im:message.p2p_msg:readonly", "im:message.group_at_msg:readonly", "im:message.group_msg",
		ScopeSend, ScopeRead, ScopeUpdate, ScopeRecall, ScopeUpload, ScopeCardKit, ScopeReactions,
	} {
		status := 1
		if s.withheld[name] {
			status = 2
		}
		scopes = append(scopes, object{"scope_name": name, "scope_type": "tenant", "grant_status": status})
	}
	return object{"scopes": scopes}, nil
}

func (s *Server) issueToken(r request) (any, *refusal) {
	var given struct {
		ID     string `json:"app_id"`
		Secret string `json:"app_secret"`
	}
	if no := r.decode(&given); no != nil {
		return nil, no
	}
	if !s.knows(given.ID, given.Secret) {
		return nil, &refusal{status: http.StatusOK, code: 10014, msg: "app secret invalid"}
	}
	if s.token == "" {
		s.token = s.newSecret("t-tenant")
	}
	return whole{"tenant_access_token": s.token, "expire": 7200}, nil
}

func (s *Server) knows(id, secret string) bool {
	return id == AppID && secret == AppSecret && s.refusals == 0
}

// change runs f under the lock, and wakes those who wait for a change.
func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	close(s.changed)
	s.changed = make(chan struct{})
}

func look[T any](s *Server, f func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return f()
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s_%08d", prefix, s.serial)
}

func (s *Server) newSecret(prefix string) string {
	s.handedOut = append(s.handedOut, s.newID(prefix))
	return s.handedOut[len(s.handedOut)-1]
}

func (s *Server) violate(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

// Calls returns the requests with any of these names, in order.
func (s *Server) Calls(names ...string) []Call {
	return slices.DeleteFunc(look(s, func() []Call { return slices.Clone(s.calls) }), func(c Call) bool { return !slices.Contains(names, c.Name) })
}
