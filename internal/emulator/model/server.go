// Package model is a strict, scriptable stand-in for an OpenAI-compatible chat
// completions server, and for OpenAI's /responses. It refuses the requests that real providers refuse, and
// can answer in each of their styles and fail in each of their ways.
package model

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Server answers POST …/chat/completions and …/responses from a script. It is safe for concurrent use.
type Server struct {
	mu       sync.Mutex
	script   func(Request) Reply
	rules    Rules
	requests []Request
	expected []expectation
	refusals []string
	issued   map[string]issue // by call id
}

// An issue is what was handed out with a call and has to come back with it.
type issue struct {
	reasoning string
	first     bool // of its message, and so signed
	sealed    bool // a reasoning item of /responses came before that message
}

// New returns a server that answers each well-formed request with what script
// returns. The script runs concurrently for concurrent requests, and may block.
func New(script func(Request) Reply) *Server {
	return &Server{script: script, issued: map[string]issue{}}
}

// Script replaces the script.
func (s *Server) Script(script func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Enforce sets the rules that apply beyond those of every provider, and returns s.
func (s *Server) Enforce(rules Rules) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = rules
	return s
}

// Requests returns all requests so far, refused ones included, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Forget drops the requests so far, which a long benchmark has no room for.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

type expectation struct {
	text []byte
	met  chan struct{}
}

// Expect returns a channel that is closed by the next request whose body holds text.
func (s *Server) Expect(text string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := expectation{[]byte(text), make(chan struct{})}
	s.expected = append(s.expected, e)
	return e.met
}

// Refusals says why requests were refused as malformed. A wrong key, an
// overflowing prompt and what only the server can know are not malformed.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/models") {
		s.list(w, r)
		return
	}
	parse := parseRequest
	if strings.HasSuffix(r.URL.Path, "/responses") {
		parse = parseResponsesRequest
	} else if !strings.HasSuffix(r.URL.Path, "/chat/completions") {
		parse = nil
	}
	if r.Method != http.MethodPost || parse == nil {
		writeError(w, Reply{Status: http.StatusNotFound, Error: "no such route: " + r.URL.Path})
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	req, malformed := parse(body, r.Header)
	script, rules := s.admit(req, malformed)
	reply := script(req)
	reply.Calls = s.issue(reply, req.sealsReasoning)
	out := &response{w: w, ctx: r.Context(), req: req, reply: reply, signed: rules.Signatures}
	out.send()
}

// list answers GET …/models, which not every server has.
func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	rules := s.rules
	s.mu.Unlock()
	switch {
	case rules.Models == nil:
		writeError(w, Reply{Status: http.StatusNotFound, Error: "no such route: " + r.URL.Path})
	case rules.refusesKey(r.Header):
		writeError(w, keyRefusal(r.Header))
	default:
		data := []map[string]string{}
		for _, id := range rules.Models {
			data = append(data, map[string]string{"id": id, "object": "model"})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"object": "list", "data": data}) // the client may have gone
	}
}

func keyRefusal(header http.Header) Reply {
	return Reply{Status: http.StatusUnauthorized, Error: "Incorrect API key provided: " + strings.TrimPrefix(header.Get("Authorization"), "Bearer ")}
}

// admit records req and returns what answers it: the script, or a refusal.
func (s *Server) admit(req Request, malformed error) (func(Request) Reply, Rules) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	s.expected = slices.DeleteFunc(s.expected, func(e expectation) bool {
		met := bytes.Contains(req.Body, e.text)
		if met {
			close(e.met)
		}
		return met
	})
	if malformed == nil {
		malformed = s.rules.check(req, s.issued)
	}
	switch {
	case s.rules.refusesKey(req.Header):
		return Replies(keyRefusal(req.Header)), s.rules
	case s.rules.Models != nil && !slices.Contains(s.rules.Models, req.Model):
		return Replies(Reply{Status: http.StatusNotFound, Error: "The model `" + req.Model + "` does not exist"}), s.rules
	case !req.Responses && needsResponses(req):
		return Replies(Reply{Status: http.StatusBadRequest, Error: "Function tools with reasoning_effort are not supported for " + req.Model +
			" in /v1/chat/completions. Please use /v1/responses instead."}), s.rules
	case s.rules.OtherAccount && slices.ContainsFunc(req.Messages, func(m Message) bool { return m.Sealed != nil }):
		return Replies(Reply{Status: http.StatusBadRequest, Error: "The encrypted content could not be verified."}), s.rules
	case malformed != nil:
		s.refusals = append(s.refusals, malformed.Error())
		return Replies(Reply{Status: http.StatusBadRequest, Error: malformed.Error()}), s.rules
	case s.rules.Window > 0 && req.Tokens() > s.rules.Window:
		return Replies(s.rules.Overflow.Reply(req.Tokens(), s.rules.Window)), s.rules
	}
	return s.script, s.rules
}

// issue returns the reply's calls, each with an id.
func (s *Server) issue(reply Reply, sealed bool) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := slices.Clone(reply.Calls)
	for i := range calls {
		if calls[i].ID == "" {
			calls[i].ID = "call_" + rand.Text()[:12]
		}
		s.issued[calls[i].ID] = issue{reasoning: reply.Reasoning, first: i == 0, sealed: sealed}
	}
	return calls
}
