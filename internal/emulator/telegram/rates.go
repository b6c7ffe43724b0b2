package telegram

import (
	"fmt"
	"math"
	"net/http"
	"time"
)

// Telegram's rates are approximate. Each period here is a tenth short of the
// published one, so that jitter does not refuse a bot that keeps to them.
var (
	botRate   = rate{30, 900 * time.Millisecond}
	chatRate  = rate{4, 2700 * time.Millisecond} // about one a second, with a short burst
	groupRate = rate{20, 54 * time.Second}
)

type rate struct {
	count int
	per   time.Duration
}

// A window holds the times of the latest messages, oldest first.
type window []time.Time

// wait is how long one more message must wait to keep within r.
func (w window) wait(r rate, now time.Time) time.Duration {
	if len(w) < r.count {
		return 0
	}
	return w[len(w)-r.count].Add(r.per).Sub(now)
}

func (w window) add(now time.Time) window {
	return append(w[max(len(w)-botRate.count, 0):], now)
}

// LiftRateLimits turns [Options.NoRateLimits] on.
func (s *Server) LiftRateLimits() {
	s.mu.Lock()
	defer s.unlockChanged()
	s.options.NoRateLimits = true
}

// spend takes one message from the budgets that sends and edits share.
func (s *Server) spend(c *chat) *refusal {
	if s.options.NoRateLimits {
		return nil
	}
	now := s.options.Now()
	wait := max(s.pace.wait(botRate, now), c.pace.wait(chatRate, now))
	if !c.direct() {
		wait = max(wait, c.pace.wait(groupRate, now))
	}
	if wait > 0 {
		return tooManyRequests(wait)
	}
	s.pace, c.pace = s.pace.add(now), c.pace.add(now)
	return nil
}

func tooManyRequests(wait time.Duration) *refusal {
	seconds := int(math.Ceil(wait.Seconds()))
	return &refusal{
		code:        http.StatusTooManyRequests,
		description: fmt.Sprint("Too Many Requests: retry after ", seconds),
		parameters:  object{"retry_after": seconds},
	}
}
