// Package llm calls OpenAI-compatible chat models.
//
// It hides how providers differ. What [Client.Complete] returns can be stored
// and sent to any model later: text is valid UTF-8 and free of inline thinking,
// and calls have valid ids, names and arguments. Its errors hold no secrets and
// are written to be shown in a chat.
package llm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/secret"
)

const (
	firstWait   = 2 * time.Second
	retryPeriod = 2 * time.Minute // from a model's first failure
	// maxFailures stops a server that keeps asking for a retry at once.
	maxFailures = 10
	// failuresToFallBack takes its place where there is a fallback.
	failuresToFallBack = 3
)

// A Client calls one configured model, and that entry's fallback. It is safe for concurrent use.
type Client struct {
	primary  *endpoint
	fallback *endpoint // nil if there is none
}

// New returns a client for the named entry of all, without touching the
// network. The fallback's own fallback is not followed. Provider text in
// errors passes through mask.
func New(name string, all map[string]Config, mask secret.Masker) (*Client, error) {
	config, found := all[name]
	if !found {
		return nil, fmt.Errorf("models.%s is missing: add it, or name another model", name)
	}
	primary, err := newEndpoint(name, config, mask)
	if err != nil {
		return nil, err
	}
	client := &Client{primary: primary}
	if config.Fallback == "" {
		return client, nil
	}
	spare, found := all[config.Fallback]
	if !found || config.Fallback == name {
		return nil, fmt.Errorf("models.%s.fallback is %q: name another entry under models", name, config.Fallback)
	}
	if client.fallback, err = newEndpoint(config.Fallback, spare, mask); err != nil {
		return nil, err
	}
	return client, nil
}

// Name returns the entry's name.
func (c *Client) Name() string { return c.primary.name }

// Vision reports whether the model takes images.
func (c *Client) Vision() bool { return c.primary.config.Vision }

// Budget returns how many prompt tokens fit beside the longest reply.
func (c *Client) Budget() int { return c.primary.config.window() - c.primary.config.outputCap() }

// Complete returns the model's next message, retrying and falling back as
// needed. The reply's Attempts are filled even if it fails. When ctx ends, the
// error is its cause.
func (c *Client) Complete(ctx context.Context, req Request) (Reply, error) {
	s := &session{req: req}
	err := c.complete(ctx, s)
	return s.reply, err
}

func (c *Client) complete(ctx context.Context, s *session) error {
	limit := maxFailures
	if s.req.HasSpare {
		limit = failuresToFallBack
	}
	if c.fallback == nil {
		return s.ask(ctx, c.primary, limit)
	}
	first := s.ask(ctx, c.primary, failuresToFallBack)
	if f, ok := errors.AsType[*failure](first); !ok || f.verdict == refused {
		return first
	}
	if s.req.OnRetry != nil {
		s.req.OnRetry(first, 0)
	}
	second := s.ask(ctx, c.fallback, limit)
	switch {
	case second == nil:
		s.reply.FellBackTo = c.fallback.name
	case ctx.Err() == nil:
		return fmt.Errorf("%w; as its fallback, %w", first, second)
	}
	return second
}

// A session is the state of one Complete across its attempts.
type session struct {
	req   Request
	reply Reply
	shown bool // deltas have gone out since the last reset
}

// ask puts the request to one endpoint.
func (s *session) ask(ctx context.Context, e *endpoint, failureLimit int) error {
	// Ollama would silently drop the oldest messages instead of refusing.
	if tokens := s.req.tokens(); tokens > e.config.window() {
		return e.explain(overflow(fmt.Sprintf("about %d tokens, for a window of %d", tokens, e.config.window())))
	}
	return e.persist(ctx, failureLimit, s.req.OnRetry, func(quirks quirk) *failure { return s.attempt(ctx, e, quirks) })
}

// persist makes attempts until one succeeds, or until trying again is pointless.
func (e *endpoint) persist(ctx context.Context, failureLimit int, onRetry func(error, time.Duration), attempt func(quirk) *failure) error {
	waits := backoff.ExponentialBackOff{InitialInterval: firstWait, Multiplier: 2, RandomizationFactor: 0.1, MaxInterval: retryPeriod}
	quirks := quirk(e.quirks.Load())
	var deadline time.Time
	for failures := 0; ctx.Err() == nil; {
		f := attempt(quirks)
		if f == nil {
			e.quirks.Or(uint32(quirks &^ fleeting)) // a guess is kept only once it has worked
			return nil
		}
		if ctx.Err() != nil || e.canAdopt(f.demand, quirks) {
			if quirks |= f.demand; ctx.Err() == nil && f.verdict == passing && onRetry != nil {
				onRetry(e.explain(f), 0)
			}
			continue
		}
		if failures++; failures == 1 {
			deadline = time.Now().Add(retryPeriod)
		}
		left := time.Until(deadline)
		wait := min(waits.NextBackOff(), left)
		if f.retryAfter > 0 {
			wait = f.retryAfter
		}
		if f.verdict != passing || failures == failureLimit || left <= 0 || wait > left {
			return e.explain(f)
		}
		if onRetry != nil {
			onRetry(e.explain(f), wait)
		}
		await.Sleep(ctx, wait)
	}
	return context.Cause(ctx)
}

// attempt makes one request and accounts for it.
func (s *session) attempt(ctx context.Context, e *endpoint, quirks quirk) *failure {
	if s.shown {
		s.show(Delta{Reset: true})
	}
	started := time.Now()
	d := newDraft(s.show)
	f := (&exchange{endpoint: e, req: s.req, quirks: quirks}).run(ctx, d)
	record := Attempt{Model: e.config.Model, Duration: time.Since(started), Status: statusOf(ctx, f)}
	if f == nil {
		s.reply.Message, s.reply.Truncated = d.message(e.origin, s.req.Messages), d.truncated()
	}
	d.account(&record, s.req)
	s.reply.Attempts = append(s.reply.Attempts, record)
	return f
}

func statusOf(ctx context.Context, f *failure) string {
	switch {
	case f == nil:
		return StatusOK
	case ctx.Err() != nil:
		return StatusCancelled
	}
	return StatusError
}

func (s *session) show(delta Delta) {
	if s.req.OnDelta != nil {
		s.shown = !delta.Reset
		s.req.OnDelta(delta)
	}
}
