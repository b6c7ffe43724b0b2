// Package discord emulates Discord's REST API, gateway and CDN for one bot in
// one server. It follows Discord's documentation, refuses what Discord refuses,
// and records each such refusal, and each ping, as a violation. It is for tests only.
package discord

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// The ids of what always exists.
const (
	BotID     = "100000000000000001"
	BotName   = "Clawgate"
	BotRoleID = "100000000000000002" // the role that Discord makes for a bot
	AppID     = "100000000000000003"
	GuildID   = "100000000000000004"
	StaffID   = "100000000000000005" // a role for people
)

// Token is the bot's token. As with any, its first part is the bot's id in base64.
const Token = "MTAwMDAwMDAwMDAwMDAwMDAx" + ".emulat.not-a-real-token_0123456789"

const epoch = 1420070400000 // of snowflakes, in Unix milliseconds

type object = map[string]any

// A Server is Discord, as an [http.Handler]. Its methods are safe for concurrent use.
type Server struct {
	mux *http.ServeMux

	mu           sync.Mutex
	changed      chan struct{}
	host         string // as the client last named it
	lastID       uint64
	channels     map[string]*channel
	staff        map[int]bool
	sockets      map[*socket]bool
	sessions     map[string]*session
	interactions map[string]*interaction
	latest       *message // of a person's
	commands     []command
	windows      map[string]*window
	identified   time.Time
	conditions   Conditions
	faults       []Fault
	calls        []string
	violations   []string
}

// New returns a server in which the bot has every permission, and no privileged intent.
func New() *Server {
	s := &Server{
		mux: http.NewServeMux(), changed: make(chan struct{}), channels: map[string]*channel{}, staff: map[int]bool{},
		sockets: map[*socket]bool{}, sessions: map[string]*session{}, interactions: map[string]*interaction{}, windows: map[string]*window{},
	}
	s.route()
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// change takes the lock, and returns how to release it and tell those who wait for a change.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

// Changed returns a channel that is closed at the next change.
func (s *Server) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Violations lists what the client did wrong.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Calls lists the routes that were called, such as [CreateMessage], and each [Identify] and [Resume].
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Secrets returns the bot's token and those of its interactions.
func (s *Server) Secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	secrets := []string{Token}
	for _, i := range s.interactions {
		secrets = append(secrets, i.token)
	}
	return secrets
}

func (s *Server) violate(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

// newID returns a snowflake for this instant, higher than any before.
func (s *Server) newID() uint64 {
	s.lastID = max(s.lastID+1, uint64(time.Now().UnixMilli()-epoch)<<22)
	return s.lastID
}

func decimal(id uint64) string { return strconv.FormatUint(id, 10) }

func toJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
