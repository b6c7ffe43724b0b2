package feishu

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// faults are the failures that a test has asked for.
type faults struct {
	next              map[string][]*refusal // by call name
	held              map[string]chan struct{}
	withheld          map[string]bool
	throttle          time.Duration
	loseAnswer        bool
	outages, refusals int
	lenient           bool
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func (s *Server) fault(r route, answer http.Header) *refusal {
	switch queued := s.next[r.name]; {
	case len(queued) > 0:
		if s.next[r.name] = queued[1:]; queued[0].code == 99991400 {
			answer.Set("x-ogw-ratelimit-reset", "52")
		}
		return queued[0]
	case r.scope != ScopeSend:
	case s.outages > 0:
		return &refusal{status: http.StatusInternalServerError, code: 1500, msg: "internal error"}
	case s.throttle > 0:
		answer.Set("x-ogw-ratelimit-reset", strconv.Itoa(int(math.Ceil(s.throttle.Seconds()))))
		s.throttle = 0
		return &refusal{status: http.StatusTooManyRequests, code: 99991400, msg: "request trigger frequency limit"}
	}
	return nil
}

// A meter holds the times of recent calls.
type meter []time.Time

// allows counts a call unless there were that many within the period.
func (s *Server) allows(m *meter, count int, period time.Duration) bool {
	if s.lenient {
		return true
	}
	if *m = slices.DeleteFunc(*m, func(t time.Time) bool { return time.Since(t) >= period }); len(*m) >= count {
		return false
	}
	*m = append(*m, time.Now())
	return true
}

// Fail refuses one more call of that name, after those that are already to be refused. A rate limit lasts 52 s.
func (s *Server) Fail(call string, status, code int, msg string) {
	s.change(func() { put(&s.next, call, append(s.next[call], &refusal{status: status, code: code, msg: msg})) })
}

// Hold keeps the calls of that name waiting until they are released.
func (s *Server) Hold(call string) (release func()) {
	held := make(chan struct{})
	s.change(func() { put(&s.held, call, held) })
	return sync.OnceFunc(func() { close(held) })
}

// Withhold takes a scope from the app until it is granted again.
func (s *Server) Withhold(scope string) (grant func()) {
	s.change(func() { put(&s.withheld, scope, true) })
	return func() { s.change(func() { delete(s.withheld, scope) }) }
}

// RevokeToken makes the tenant token invalid before its time.
func (s *Server) RevokeToken() { s.change(func() { s.token = "" }) }

// Throttle implements [platform.Driver].
func (s *Server) Throttle(wait time.Duration) { s.change(func() { s.throttle = max(wait, 1) }) }

// LoseAnswer implements [platform.Driver].
func (s *Server) LoseAnswer() { s.change(func() { s.loseAnswer = true }) }

// Lenient implements [platform.Driver].
func (s *Server) Lenient() { s.change(func() { s.lenient = true }) }

// Outage implements [platform.Driver].
func (s *Server) Outage() (end func()) { return s.during(&s.outages) }

// RefuseCredentials implements [platform.Driver]. It also ends what the credentials have bought.
func (s *Server) RefuseCredentials() (end func()) {
	end = s.during(&s.refusals)
	s.RevokeToken()
	s.Disconnect()
	return end
}

func (s *Server) during(count *int) (end func()) {
	s.change(func() { *count++ })
	return sync.OnceFunc(func() { s.change(func() { *count-- }) })
}
