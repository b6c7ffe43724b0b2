package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// A receipt goes with a request in its context, as the SDK's errors do not tell
// whether the request left: it takes any failure of HTTP to mean that it did not.
type receipt struct {
	taken atomic.Bool // the server may have acted on it
}

type receiptKey struct{}

// request sends something to the server, on a new session if the old one proves
// to be gone before the server can have taken it. Its error is written for the model.
func request[T any](ctx context.Context, p *peer, send func(context.Context, *session) (T, error)) (none T, _ error) {
	var cause error
	for range 2 {
		s, err := p.acquire(ctx)
		if err != nil {
			cause = err
			break
		}
		result, taken, err := requestOn(ctx, s, p, send)
		if err == nil || taken {
			return result, err
		}
		cause = err
	}
	return none, fmt.Errorf("the MCP server %s is unavailable, so nothing was done: %s", p.Name, p.describe(cause))
}

func requestOn[T any](ctx context.Context, s *session, p *peer, send func(context.Context, *session) (T, error)) (result T, taken bool, _ error) {
	s.busy.Add(1)
	defer s.busy.Add(-1)
	r := new(receipt)
	r.taken.Store(s.transport == Stdio) // a pipe gives no refusal that is certain
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, receiptKey{}, r), p.timeout(), silence(p.timeout()))
	defer cancel()

	result, err := within(ctx, func() (T, error) { return send(ctx, s) })
	if err == nil {
		return result, true, nil
	}
	cause := s.explain(ctx, err)
	if ctx.Err() == nil && !r.taken.Load() {
		s.end(cause) // so that the next try gets another
		return result, false, cause
	}
	if status, ok := errors.AsType[*statusError](err); answerIn(err) != nil || ok && status.code/100 == 4 {
		return result, true, fmt.Errorf("the request to the MCP server %s failed: %s", p.Name, p.describe(cause))
	}
	return result, true, fmt.Errorf("the MCP server %s gave no result. It may have acted on the request, so check before repeating it. Cause: %s", p.Name, p.describe(cause))
}
