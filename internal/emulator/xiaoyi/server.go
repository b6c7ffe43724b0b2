// Package xiaoyi emulates Huawei's Xiaoyi service for one agent, and the people
// who write to it. Huawei publishes no specification of the sockets, so it follows
// what other clients do, and is strict where one of them has seen a failure.
//
// Every method is safe for concurrent use.
package xiaoyi

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// The one agent that the server knows, and where it is served.
const (
	AK      = "EmulatedAccessKey0123"
	SK      = "EmulatedSecretKeyThatOpensNothing0123"
	AgentID = "agent0123456789"
	APIID   = "webhook0123456789"

	LinkPath = "/openclaw/v1/ws/link"
	PushPath = "/open-ability-agent/v1/agent-webhook"
)

const maxSkew = 15 * time.Minute

// A Refusal is a way to turn credentials down. Which one the service uses is not known.
type Refusal int

// The ways.
const (
	Accept Refusal = iota
	RefuseByStatus
	RefuseByClosing
)

// A Server is the service as an [http.Handler]. The zero Server is ready.
type Server struct {
	mu         sync.Mutex // guards all below, and everything they point to
	changed    chan struct{}
	refusal    Refusal
	links      []*link // those that have sent their first frame, oldest first
	sessions   map[string]*Session
	files      map[string][]byte
	signatures []string
	violations []string
	heartbeats int
	latest     []byte // the last message of a person's
	serial     int
}

// An object is a JSON object on the wire.
type object = map[string]any

// ServeHTTP serves the sockets, the pushes, and the files that people send.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == LinkPath:
		s.serveLink(w, r)
	case r.URL.Path == PushPath && r.Method == http.MethodPost:
		s.servePush(w, r)
	default:
		if data := look(s, func() []byte { return s.files[r.URL.Path] }); data != nil {
			_, _ = w.Write(data) // the client may have left
		} else {
			http.NotFound(w, r)
		}
	}
}

// judge says how a request's credentials are met.
func (s *Server) judge(r *http.Request) Refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	stamp, signature := r.Header.Get("X-Ts"), r.Header.Get("X-Sign")
	if signature != "" {
		s.signatures = append(s.signatures, signature)
	}
	mac := hmac.New(sha256.New, []byte(SK))
	mac.Write([]byte(stamp))
	millis, _ := strconv.ParseInt(stamp, 10, 64) // zero is too old
	if r.Header.Get("X-Access-Key") != AK || signature != base64.StdEncoding.EncodeToString(mac.Sum(nil)) || time.Since(time.UnixMilli(millis)).Abs() > maxSkew {
		return RefuseByStatus
	}
	return s.refusal
}

// Refuse sets how even the right credentials are met from now on.
func (s *Server) Refuse(how Refusal) { s.change(func() { s.refusal = how }) }

// Signatures lists every signature that was presented. Each could be replayed.
func (s *Server) Signatures() []string {
	return look(s, func() []string { return slices.Clone(s.signatures) })
}

// Violations lists what the agent has done wrong.
func (s *Server) Violations() []string {
	return look(s, func() []string { return slices.Clone(s.violations) })
}

// Changed returns a channel that is closed at the next change to anything that the server reports.
func (s *Server) Changed() <-chan struct{} {
	return look(s, func() chan struct{} {
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		return s.changed
	})
}

func look[T any](s *Server, at func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return at()
}

// change runs f under the lock, and wakes whoever waits for a change.
func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func (s *Server) opaqueID(prefix string) string {
	s.serial++
	return fmt.Sprint(prefix, s.serial)
}
