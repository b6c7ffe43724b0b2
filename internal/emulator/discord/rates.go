package discord

import (
	"fmt"
	"math"
	"net/http"
	"time"
)

// A window counts calls until it resets.
type window struct {
	used   int
	resets time.Time
	barred time.Time // until when a 429 said to stay away
}

// take counts a call, or returns how long until one is allowed.
func (w *window) take(count int, per time.Duration) time.Duration {
	if !time.Now().Before(w.resets) {
		w.used, w.resets = 0, time.Now().Add(per)
	}
	if w.used == count {
		return time.Until(w.resets)
	}
	w.used++
	return 0
}

func (s *Server) window(key string) *window {
	if s.windows[key] == nil {
		s.windows[key] = new(window)
	}
	return s.windows[key]
}

func (s *Server) windowOf(r *request, global bool) *window {
	if global {
		return s.window("global")
	}
	return s.window(r.route + r.PathValue("channel"))
}

// limit applies the rate limits. Running into one is no violation, since they
// are unpublished, but calling again sooner than a 429 said is.
func (s *Server) limit(r *request, header http.Header) (answer, bool) {
	if r.route == Callback || r.route == GetGateway || s.conditions.Lenient {
		return answer{}, false
	}
	for _, global := range []bool{true, false} {
		w, count, per := s.windowOf(r, global), 5, 5*time.Second
		if global {
			count, per = 50, time.Second
		} else if r.PathValue("channel") == "" {
			count = 50
		}
		wait := time.Until(w.barred)
		if wait > 0 && !global { // other routes' calls may have been on their way
			s.violate("%s: called %v before a 429 allowed it", r.route, wait)
		} else if wait <= 0 {
			wait = w.take(count, per)
		}
		if wait > 0 {
			w.barred = time.Now().Add(wait)
			return tooMany(header, wait, global), true
		}
		if !global {
			header.Set("X-RateLimit-Limit", fmt.Sprint(count))
			header.Set("X-RateLimit-Remaining", fmt.Sprint(count-w.used))
			header.Set("X-RateLimit-Reset-After", fmt.Sprint(seconds(time.Until(w.resets))))
		}
	}
	return answer{}, false
}

func tooMany(header http.Header, wait time.Duration, global bool) answer {
	clear(header)
	header.Set("Retry-After", fmt.Sprint(math.Ceil(wait.Seconds())))
	header.Set("X-RateLimit-Scope", "user")
	if global {
		header.Set("X-RateLimit-Scope", "global")
		header.Set("X-RateLimit-Global", "true")
	}
	return answer{http.StatusTooManyRequests, object{"message": "You are being rate limited.", "retry_after": seconds(wait), "global": global}}
}

// seconds rounds up to a millisecond.
func seconds(d time.Duration) float64 { return math.Ceil(d.Seconds()*1000) / 1000 }
