package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/internal/strictjson"
)

// docs/api.md states these.
const (
	maxBody     = 32 << 20
	maxText     = 4 << 20 // of all messages together
	maxMessages = 4096
	maxParts    = 128 // of one message
	maxFiles    = 32
	maxName     = 256 // of a user or an idempotency key

	// These are for each token.
	maxRate      = 5000 // requests a second
	maxOpenCalls = 1024
	maxOpenTasks = 1024

	// Only so many bodies over largeBody are held at once, for all tokens together.
	largeBody      = 256 << 10
	maxLargeBodies = 4

	bodyPatience  = time.Minute
	writePatience = 30 * time.Second
)

// A quota is what one token is using.
type quota struct {
	rate *rate.Limiter
	open atomic.Int32
}

// enter counts the call against its token, until leave is called.
func (c *call) enter() (leave func(), _ error) {
	known, ok := c.quotas.Load(c.token.ID)
	if !ok {
		known, _ = c.quotas.LoadOrStore(c.token.ID, &quota{rate: rate.NewLimiter(maxRate, maxRate)})
	}
	q := known.(*quota)
	if !q.rate.Allow() {
		return nil, tooMany("A token may make %d requests a second.", maxRate)
	}
	leave = func() { q.open.Add(-1) }
	if q.open.Add(1) > maxOpenCalls {
		leave()
		return nil, tooMany("A token may have %d requests open at once.", maxOpenCalls)
	}
	return leave, nil
}

func (c *call) readWithin(limit time.Duration) {
	_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(limit)) // the server supports it
}

// body reads the request's. A large one waits for a place, which it holds until releaseBody.
func (c *call) body(limit int64) ([]byte, error) {
	tooLarge := func() error {
		return refuse(http.StatusRequestEntityTooLarge, "request_too_large", "The body is over the limit of %d bytes.", limit)
	}
	size := c.r.ContentLength
	if size > limit {
		return nil, tooLarge()
	}
	if size < 0 || size > largeBody {
		select {
		case c.uploads <- struct{}{}:
			c.large = true
			c.readWithin(bodyPatience)
		case <-c.ctx.Done():
			return nil, context.Cause(c.ctx)
		}
	}
	body := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(c.w, c.r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge()
	} else if err != nil {
		return nil, invalid("", "The body did not arrive whole within %v.", bodyPatience)
	}
	_ = http.NewResponseController(c.w).SetReadDeadline(time.Time{}) // or else it would end a long turn's request
	return body.Bytes(), nil
}

func (c *call) releaseBody() {
	if c.large {
		c.large = false
		<-c.uploads
	}
}

// decode reads a JSON body, in which it refuses keys that are unknown.
func (c *call) decode(into any) ([]byte, error) {
	body, err := c.body(maxBody)
	if err != nil {
		return nil, err
	}
	if err = strictjson.Decode(body, into); err == nil {
		return body, nil
	}
	if refusal, ok := errors.AsType[*problem](json.Unmarshal(body, into)); ok { // which strictjson does not pass on
		return nil, refusal
	}
	if errors.Is(err, strictjson.ErrEmpty) {
		return nil, invalid("", "The body must be a JSON object.")
	}
	return nil, invalid("", "The body cannot be used: %v.", err)
}

// decodeLoosely passes over unknown keys, of which OpenAI's clients send many.
func (c *call) decodeLoosely(into any) ([]byte, error) {
	body, err := c.body(maxBody)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(body, into)
	if refusal, ok := errors.AsType[*problem](err); ok {
		return nil, refusal
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		kind, _, _ := strings.Cut(wrong.Value, " ")
		return nil, invalid(wrong.Field, "%s cannot be this %s.", wrong.Field, kind)
	} else if err != nil {
		return nil, invalid("", "The body must be a JSON object.")
	}
	return body, nil
}

// decodeList counts a list before it builds it, since a few bytes of JSON make an item many times their size.
func decodeList[T any](data []byte, into *[]T, most int, param, tooLong string) error {
	if bytes.Count(data, []byte(",")) >= most {
		var items []struct{}
		if _ = json.Unmarshal(data, &items); len(items) > most { // other faults show below
			return invalid(param, tooLong, most)
		}
	}
	return json.Unmarshal(data, into)
}
