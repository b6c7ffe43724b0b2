package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

// A problem is an error for the caller, in OpenAI's shape.
type problem struct {
	status  int
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
	// final says that the turn has run, so a client must not send the request again by itself.
	final bool
}

func (p *problem) Error() string { return p.Message }

func refuse(status int, code, format string, args ...any) *problem {
	p := &problem{status: status, Message: fmt.Sprintf(format, args...), Type: "invalid_request_error", Code: code}
	if status == http.StatusTooManyRequests {
		p.Type = "rate_limit_error"
	} else if status >= http.StatusInternalServerError {
		p.Type = "server_error"
	}
	return p
}

// invalid refuses a request for the value of a parameter, which may go unnamed.
func invalid(param, format string, args ...any) *problem {
	p := refuse(http.StatusBadRequest, "invalid_value", format, args...)
	if param != "" {
		p.Param = &param
	}
	return p
}

func notFound(what string) *problem {
	return refuse(http.StatusNotFound, what+"_not_found", "There is no such %s for this token.", what)
}

func tooMany(format string, args ...any) *problem {
	return refuse(http.StatusTooManyRequests, "rate_limit_exceeded", format, args...)
}

// Forbid refuses a request that is not to reach the API, in the API's way.
func Forbid(w http.ResponseWriter, code, message string) {
	(&call{w: w}).report(refuse(http.StatusForbidden, code, "%s", message))
}

// errGone means that the client can no longer be written to.
var errGone = errors.New("the client has gone")

func (c *call) fail(err error) {
	p, known := errors.AsType[*problem](err)
	switch {
	case known:
	case errors.Is(err, errGone):
		return
	case errors.Is(err, bus.ErrRevoked):
		p = refuse(http.StatusUnauthorized, "invalid_api_key", "The token has been revoked.")
	case errors.Is(err, bus.ErrKeyReused):
		p = refuse(http.StatusUnprocessableEntity, "idempotency_key_reused", "That Idempotency-Key was used for a different request.")
	case errors.Is(err, bus.ErrBacklog):
		p = tooMany("A conversation may have %d requests queued.", store.QueueWindow)
	case errors.Is(err, store.ErrUnavailable):
		p = refuse(http.StatusServiceUnavailable, "unavailable", "The gateway cannot store anything at the moment. Try again later.")
	case errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(c.r.Context())):
		p = refuse(http.StatusServiceUnavailable, "unavailable", "The gateway is stopping. What it has accepted goes on when it is back.")
		p.final = c.r.Header.Get(keyHeader) == ""
	default:
		c.Log.Error("a request to the API failed", "route", c.r.Pattern, "error", err)
		p = refuse(http.StatusInternalServerError, "internal_error", "Something went wrong inside the gateway. Its log has the cause.")
		p.final = true
	}
	c.report(p)
}

func (c *call) report(p *problem) {
	body := struct {
		Error *problem `json:"error"`
	}{p}
	if c.streaming {
		_ = c.emit("error", 0, body) // the client has gone
		_ = c.flush()
		return
	}
	switch header := c.w.Header(); {
	case p.final:
		header.Set("X-Should-Retry", "false") // which OpenAI's clients obey
	case p.status == http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case p.status == http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	}
	_ = c.send(p.status, body) // likewise
}
