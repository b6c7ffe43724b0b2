package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	hookTimeout = time.Minute
	// maxResendDelay is the low end of the server's own, which is random up to twice as much.
	maxResendDelay = time.Minute
	redialDelay    = 2 * time.Second
	// briskDelay replaces the other delays under [Options.NoRateLimits].
	briskDelay = 20 * time.Millisecond
)

// A Webhook is where a bot has asked for its updates. The zero Webhook means that it polls.
type Webhook struct {
	URL, Secret    string
	MaxConnections int64
}

type hook struct {
	Webhook
	errorAt time.Time
	error   string
	// failures counts the refusals of the update that is next, which is not offered before due.
	failures int
	due      time.Time
}

// SetWebhook sets a webhook as another program would. Polls fail until the bot calls deleteWebhook.
func (s *Server) SetWebhook(address string) {
	s.mu.Lock()
	defer s.unlockChanged()
	s.hook = hook{Webhook: Webhook{URL: address}}
}

// Webhook returns the bot's webhook.
func (s *Server) Webhook() Webhook {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hook.Webhook
}

// setWebhook also serves deleteWebhook, which has no url.
func (s *Server) setWebhook(req request) *refusal {
	var wanted Webhook
	if address := req.params["url"]; address != "" {
		if s.options.Now().Before(s.hookSetAt.Add(time.Second)) && !s.options.NoRateLimits {
			return tooManyRequests(time.Second)
		}
		s.hookSetAt = s.options.Now()
		wanted = Webhook{address, req.params["secret_token"], min(max(cmp.Or(req.number("max_connections"), 40), 1), 100)}
		if refused := cmp.Or(wanted.check(), req.decode("allowed_updates", &s.queue.allowed)); refused != nil {
			return refused
		}
	}
	if wanted != s.hook.Webhook {
		s.hook = hook{Webhook: wanted}
	}
	if req.params["drop_pending_updates"] == "true" {
		s.queue.updates = nil
	}
	return nil
}

func (w Webhook) check() *refusal {
	switch u, err := url.Parse(w.URL); {
	case err != nil || u.Host == "":
		return badRequest("invalid webhook URL specified")
	case len(w.Secret) > 256:
		return badRequest("secret token is too long")
	case strings.Trim(strings.ToLower(w.Secret), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "":
		return badRequest("secret token contains unallowed characters")
	case u.Scheme != "https":
		return badRequest("bad webhook: An HTTPS URL must be provided for webhook")
	case !slices.Contains([]string{"", "80", "88", "443", "8443"}, u.Port()):
		return badRequest("bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443")
	}
	return nil
}

func (s *Server) webhookInfo() object {
	s.queue.expire(s.options.Now())
	info := object{"url": s.hook.URL, "has_custom_certificate": false, "pending_update_count": len(s.queue.updates)}
	if s.hook.error != "" {
		info["last_error_date"], info["last_error_message"] = s.hook.errorAt.Unix(), s.hook.error
	}
	return info
}

// Deliver posts updates to the webhook, whenever there is one, until ctx ends.
// All requests go through via, which stands for the internet and the bot's proxy.
// An update is repeated until it is answered with 2xx or expires. With more than
// one connection allowed, the newest goes first, as order is then not promised.
func (s *Server) Deliver(ctx context.Context, via http.RoundTripper) {
	for ctx.Err() == nil {
		s.mu.Lock()
		s.queue.expire(s.options.Now())
		changed, to := s.changed, s.hook
		var next Update
		if waiting := s.queue.updates; to.URL != "" && len(waiting) > 0 {
			if next = waiting[0]; to.MaxConnections > 1 {
				next = waiting[len(waiting)-1]
			}
		}
		s.mu.Unlock()

		var due <-chan time.Time
		if next.body != nil {
			due = time.After(time.Until(to.due))
		}
		select {
		case <-due:
			s.offer(ctx, via, to.Webhook, next)
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// offer makes one attempt to deliver an update.
func (s *Server) offer(ctx context.Context, via http.RoundTripper, to Webhook, update Update) {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	post, _ := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(update.body)) // check has parsed the URL
	post.Header.Set("Content-Type", "application/json")
	if to.Secret != "" {
		post.Header.Set("X-Telegram-Bot-Api-Secret-Token", to.Secret)
	}
	answer, err := via.RoundTrip(post)
	if err != nil {
		s.failDelivery("Connection refused", redialDelay)
		return
	}
	defer answer.Body.Close()
	if answer.StatusCode/100 != 2 {
		seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After")) // zero if absent
		s.failDelivery("Wrong response from the webhook: "+answer.Status, time.Duration(seconds)*time.Second)
		return
	}
	s.mu.Lock()
	s.hook.failures = 0
	s.queue.updates = slices.DeleteFunc(s.queue.updates, func(u Update) bool { return u.ID == update.ID })
	s.unlockChanged()

	var call map[string]string // an answer may hold one
	if json.NewDecoder(answer.Body).Decode(&call) == nil && call["method"] != "" {
		s.serve(ctx, request{method: call["method"], params: call})
	}
}

// failDelivery puts the next attempt off by wait or, if that is zero, by 0, 2, 4 and so on seconds.
func (s *Server) failDelivery(why string, wait time.Duration) {
	s.mu.Lock()
	defer s.unlockChanged()
	if wait == 0 && s.hook.failures > 0 {
		wait = min(time.Second<<min(s.hook.failures, 6), maxResendDelay)
	}
	if s.options.NoRateLimits {
		wait = briskDelay
	}
	s.hook.failures++
	s.hook.errorAt, s.hook.error, s.hook.due = s.options.Now(), why, time.Now().Add(wait)
}
