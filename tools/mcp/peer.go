package mcp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
)

const (
	// checkEvery is how often a list of tools is read again. That finds a server
	// that has hung or gone without a sign, and changes that it did not announce.
	checkEvery = time.Minute
	// listGap is the least time between two readings, however often changes are announced.
	listGap      = 200 * time.Millisecond
	longestRetry = time.Minute
	maxReason    = 1000 // characters
)

var (
	errDisconnected = errors.New("it was disconnected with the mcp tool")
	errStopped      = errors.New("the gateway is stopping")
)

// A peer is one server over time, through its sessions and the gaps between them.
type peer struct {
	Server
	names  *names
	prefix string
	mask   secret.Masker
	log    *slog.Logger

	first <-chan struct{} // closed when the first attempt to connect has ended
	wake  await.Bell      // ends the wait for the next attempt

	mu      sync.Mutex
	session *session      // the last that was opened, which may have ended
	problem error         // why there is no live session
	off     error         // why there will be no attempt, if so
	attempt chan struct{} // closed when the current or the next attempt ends
	checked time.Time
	catalog catalog
}

func newPeer(server Server, names *names, prefix string, log *slog.Logger) *peer {
	first := make(chan struct{})
	return &peer{
		Server: server, names: names, prefix: prefix, mask: secret.NewMasker(server.Secrets...), log: log.With("server", server.Name),
		first: first, attempt: first, wake: await.NewBell(),
	}
}

func (p *peer) run(ctx context.Context) {
	defer p.turn(errStopped)
	for _, warning := range p.Warnings {
		p.log.Warn("MCP server's settings: " + warning)
	}
	retry := backoff.NewExponentialBackOff()
	retry.MaxInterval = longestRetry
	for ctx.Err() == nil {
		var due <-chan time.Time
		if p.whyOff() == nil {
			if lasted := p.connect(ctx); lasted > longestRetry {
				retry.Reset()
			}
			due = time.After(retry.NextBackOff())
		}
		select {
		case <-ctx.Done():
		case <-p.wake:
		case <-due:
		}
	}
}

// connect makes one attempt, and returns how long the session lasted.
func (p *peer) connect(ctx context.Context) time.Duration {
	s, err := open(ctx, &p.Server, p.mask, p.refresh)
	if ctx.Err() == nil {
		p.settle(s, err)
	}
	if err != nil {
		return 0
	}
	defer s.close()
	opened := time.Now()
	if err := p.follow(s); ctx.Err() == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.note(err)
	}
	return time.Since(opened)
}

// follow keeps the list of tools current until the session ends, and returns why it did.
func (p *peer) follow(s *session) error {
	for {
		select {
		case <-s.life.Done():
			return context.Cause(s.life)
		case <-s.changed:
		case <-time.After(checkEvery):
		}
		ctx, cancel := context.WithTimeoutCause(s.life, p.timeout(), silence(p.timeout()))
		// A server may do one thing at a time, and a call in progress is worth more than this check.
		if err := p.refresh(ctx, s); err != nil && s.busy.Load() == 0 {
			s.end(s.explain(ctx, err))
		}
		cancel()
		select {
		case <-s.life.Done():
		case <-time.After(listGap):
		}
	}
}

// refresh reads the list of tools.
func (p *peer) refresh(ctx context.Context, s *session) error {
	described, err := within(ctx, func() ([]*description, error) { return p.list(ctx, s) })
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	next := p.newCatalog(described)
	for _, warning := range next.warnings {
		if !slices.Contains(p.catalog.warnings, warning) {
			p.log.Warn("MCP server's tools: " + warning)
		}
	}
	p.catalog, p.checked = next, time.Now()
	return nil
}

// settle records the outcome of an attempt to connect.
func (p *peer) settle(s *session, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s != nil {
		p.session = s
		if p.off != nil {
			s.end(p.off)
		}
	}
	p.note(err)
	p.release()
}

// release ends the wait of those who asked for an attempt. The caller holds the lock.
func (p *peer) release() {
	close(p.attempt)
	p.attempt = make(chan struct{})
	select {
	case <-p.wake:
	default:
	}
}

// note records how the server is, and logs a change. The caller holds the lock.
func (p *peer) note(problem error) {
	switch {
	case problem == nil:
		p.log.Info("MCP server is connected", "tools", len(p.catalog.tools))
	case p.off == nil && (p.problem == nil || errors.Is(p.problem, errStale)) && !errors.Is(problem, errStale):
		p.log.Warn("MCP server is down, and will be tried again", "cause", p.describe(problem))
	}
	p.problem, p.checked = problem, time.Now()
}

// acquire returns a live session. If there is none it has one more attempt made
// at once, so that a server that is back need not wait out its backoff.
func (p *peer) acquire(ctx context.Context) (*session, error) {
	p.mu.Lock()
	s, off, attempt := p.live(), p.off, p.attempt
	if s == nil && off == nil {
		p.wake.Ring()
	}
	p.mu.Unlock()
	if s != nil || off != nil {
		return s, off
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-attempt:
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.live(); s != nil {
		return s, nil
	}
	return nil, cmp.Or(p.off, p.problem, errClosed)
}

// live returns the session unless it has ended. The caller holds the lock.
func (p *peer) live() *session {
	if p.session == nil || p.session.life.Err() != nil || p.session.program.hasExited() {
		return nil
	}
	return p.session
}

// turn takes the server out of use for a reason or, given nil, lets it connect again.
func (p *peer) turn(off error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(p.off, errStopped) {
		return
	}
	if p.off = off; off == nil {
		return
	}
	if p.session != nil {
		p.session.end(off)
	}
	p.release()
}

func (p *peer) whyOff() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.off
}

func (p *peer) awaitFirst(ctx context.Context) {
	select {
	case <-p.first:
	case <-ctx.Done():
	}
}

// listed returns the last known tools, which a server that is down keeps. Do not modify them.
func (p *peer) listed() []*tool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(p.off, errDisconnected) {
		return nil
	}
	return p.catalog.tools
}

func (p *peer) status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := Status{
		Name: p.Name, Transport: cmp.Or(p.Transport, HTTP), State: Connected, Checked: p.checked,
		Tools: len(p.catalog.tools), Warnings: slices.Concat(p.Warnings, p.catalog.warnings),
	}
	if p.session != nil {
		s.Transport = p.session.transport
	}
	switch {
	case p.Disabled:
		s.State = Disabled
	case errors.Is(p.off, errDisconnected):
		s.State, s.Reason, s.Tools = Disabled, p.off.Error(), 0
	case p.off != nil || p.problem != nil:
		s.State, s.Reason = Failing, p.describe(cmp.Or(p.off, p.problem))
	case p.session == nil:
		s.State = Connecting
	}
	return s
}

// describe makes a failure, which may quote the server, fit to show.
func (p *peer) describe(err error) string {
	said := err.Error()
	if p.URL != "" { // any part of it can be a key
		said = strings.ReplaceAll(said, p.URL, "its URL")
	}
	return text.Visible(text.Excerpt(p.clean(said), maxReason))
}

// clean makes the server's text safe for prompts and logs.
func (p *peer) clean(s string) string { return tools.Printable(p.mask.Hide(s)) }
