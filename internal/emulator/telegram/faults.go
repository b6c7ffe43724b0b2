package telegram

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// On selects the calls that meet a [Fault]. A zero field selects all.
type On struct {
	// Method is a method's name, [Download] or [AnySend].
	Method string
	Chat   int64
	// Times is how many calls meet the fault before it ends by itself.
	Times int
}

// AnySend selects every method that posts a message.
const AnySend = "any send"

func (on On) selects(call Call) bool {
	is := func(method string) bool { return strings.EqualFold(method, call.Method) }
	sends := on.Method == AnySend && slices.ContainsFunc([]string{"sendMessage", "sendDocument", "sendPhoto", "sendMediaGroup"}, is)
	return (on.Method == "" || is(on.Method) || sends) && (on.Chat == 0 || on.Chat == call.Chat)
}

// A Fault is something that goes wrong with a call.
type Fault func(attempt) response

// An attempt is a call in the hands of a fault.
type attempt struct {
	abandoned, lifted <-chan struct{}
	proceed           func() response
}

type rule struct {
	On
	fault  Fault
	lifted chan struct{}
}

// Inject applies a fault until lift is called. Where several select one call, the oldest applies.
func (s *Server) Inject(on On, fault Fault) (lift func()) {
	added := &rule{on, fault, make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = append(s.rules, added)
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.rules = slices.DeleteFunc(s.rules, func(r *rule) bool { return r == added })
		close(added.lifted)
	})
}

func (s *Server) takeRule(call Call) *rule {
	for i, r := range s.rules {
		if !r.selects(call) {
			continue
		}
		if r.Times--; r.Times == 0 {
			s.rules = slices.Delete(s.rules, i, i+1)
		}
		return r
	}
	return nil
}

func refuse(refused *refusal) Fault {
	return func(attempt) response { return respond(nil, refused) }
}

// Fail answers with an error, such as 403 "Forbidden: bot was blocked by the user".
func Fail(code int, description string) Fault {
	return refuse(&refusal{code: code, description: description})
}

// Throttle answers 429 with retry_after.
func Throttle(retryAfter time.Duration) Fault { return refuse(tooManyRequests(retryAfter)) }

// Conflict answers 409, as if another program had begun to poll.
func Conflict() Fault { return refuse(conflict) }

// Page answers with an HTML page, as a proxy in front of the API does with 502 or 413.
func Page(code int) Fault {
	return func(attempt) response {
		return response{code: code, mediaType: "text/html", body: []byte("<html><body><h1>" + http.StatusText(code) + "</h1></body></html>")}
	}
}

// Drop carries out the call, then drops the connection without an answer.
func Drop() Fault {
	return func(a attempt) response {
		a.proceed()
		return response{}
	}
}

// Late carries out the call at once, and answers it late.
func Late(d time.Duration) Fault {
	return func(a attempt) response {
		answer := a.proceed()
		time.Sleep(d)
		return answer
	}
}

// Hang neither carries out the call nor ever answers it.
func Hang() Fault {
	return func(a attempt) response {
		<-a.abandoned
		return response{}
	}
}

// Hold carries out the call once the fault is lifted, unless the bot has given up by then.
func Hold() Fault {
	return func(a attempt) response { return proceedAt(a, a.lifted) }
}

// Delay carries out the call late, unless the bot has given up by then.
func Delay(d time.Duration) Fault {
	return func(a attempt) response { return proceedAt(a, time.After(d)) }
}

func proceedAt[T any](a attempt, signal <-chan T) response {
	select {
	case <-signal:
		return a.proceed()
	case <-a.abandoned:
		return response{}
	}
}
