package feishu

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

// slowRetry is the wait after a failure that only the operator can mend.
const slowRetry = 30 * time.Second

// The two calls that take the app secret, as an [apiError] names them.
const (
	signingIn   = "get a tenant token"
	discovering = "ask for the long connection"
)

// Codes of https://open.feishu.cn/document/server-docs/api-call-guide/generic-error-code and of each call's page.
const (
	systemBusy      = 1
	botDisabled     = 230006
	chatRateLimited = 230020
	notPermitted    = 230027
	stillSending    = 230049
	clickInProgress = 200810
	sequenceTooLow  = 300317
	rateLimited     = 99991400
	quotaSpent      = 99991403
	scopeMissing    = 99991672
	internalError   = 1000040343
	wrongDomain     = 1000040351
)

var (
	tokenRejected = []int{99991663, 99991664, 99991671}
	chatClosed    = []int{230002, 230013, 230018, 230035, 230053, 232009}
	messageGone   = []int{230011, 231003, 230019, 230110}
	// noThreadReply means this only in answer to a reply.
	noThreadReply = []int{230071, 230072}
	// formRefused may be cured by a plainer form of the same message.
	formRefused  = []int{230099, 230025, 200860, 300305, 230001}
	streamingOff = []int{200850, 300309}
)

// An apiError is an answer that is not a success.
type apiError struct {
	doing  string
	status int
	// code is zero if the answer was not the platform's, such as a proxy's page.
	code  int
	msg   string
	wait  time.Duration
	logID string // by which the platform's support finds the call
}

func (e *apiError) Error() string {
	if e.code == 0 {
		return fmt.Sprintf("%s: HTTP %d %s, without an answer from the open platform", e.doing, e.status, http.StatusText(e.status))
	}
	return fmt.Sprintf("%s: %s (code %d)", e.doing, e.msg, e.code)
}

// says reports whether err is the platform's refusal with one of these codes.
func says(err error, codes ...int) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, e.code)
}

func (e *apiError) throttled() bool {
	return e.code == rateLimited || e.code == chatRateLimited || e.status == http.StatusTooManyRequests && e.code != quotaSpent
}

// passing reports whether the same call may well work in a moment.
func (e *apiError) passing() bool {
	return e.throttled() || e.status >= http.StatusInternalServerError ||
		slices.Contains([]int{0, systemBusy, internalError, stillSending, clickInProgress}, e.code)
}

// remedy says what the operator must do, if err is a fault of the app's set-up, and else nothing.
func remedy(err error) string {
	switch e, answered := errors.AsType[*apiError](err); {
	case !answered || e.passing():
	case e.code == wrongDomain:
		return "the app belongs to the other platform: set base_url to " + larkURL + " for Lark, or leave it out for Feishu"
	case e.doing == signingIn, e.doing == discovering:
		return "the credentials were refused: check app_id and app_secret, and that base_url is the platform that the app belongs to"
	case e.code == scopeMissing, e.code == notPermitted:
		return "the app lacks a scope: add it under Permissions & Scopes in the developer console, and publish a version"
	case e.code == botDisabled:
		return "the app has no bot: add the Bot feature in the developer console, and publish a version"
	case e.code == quotaSpent:
		return "the tenant's monthly quota of API calls is spent: raise its plan, and set stream to false to use fewer"
	case e.code/1000 == 99991: // the family of refusals that come before any API is reached
		return "the app may not call the platform: check in the developer console that it is enabled, and its IP allowlist"
	}
	return ""
}

// explain words a failure to receive for the operator, and says how long to wait.
func explain(err error) error {
	if cure := remedy(err); cure != "" {
		return wire.After(slowRetry, fmt.Errorf("%s: %w", cure, err))
	}
	return classify(err)
}

// classify says what the outbox should do about err, which may be nil.
func classify(err error) error {
	e, answered := errors.AsType[*apiError](err)
	if !answered {
		return err
	}
	failed := &channels.SendError{Failure: channels.Transient, Err: err}
	switch cure := remedy(err); {
	case e.throttled():
		failed.Failure, failed.RetryAfter = channels.Throttled, max(e.wait, time.Second)
	case e.passing():
	case cure != "":
		failed.Err, failed.Denied = fmt.Errorf("%s: %w", cure, err), true
		if e.code == quotaSpent {
			failed.Failure, failed.RetryAfter = channels.Throttled, 15*time.Minute
		}
	case slices.Contains(chatClosed, e.code):
		failed.Failure = channels.Unreachable
	default:
		failed.Failure = channels.Refused
	}
	return failed
}

// classifyExtra is classify for a call with a scope of its own. While that is
// missing, the chat's other messages must not wait behind the call.
func classifyExtra(err error) error {
	if lacksScope(err) {
		return wire.Refused("%w", classify(err))
	}
	return classify(err)
}

func lacksScope(err error) bool { return says(err, scopeMissing, notPermitted) }

func isRefused(err error) bool { return channels.FailureOf(classify(err)) == channels.Refused }

// A missingScope spares the calls that an optional scope would allow, and lets
// one through now and then to see whether it has been granted.
type missingScope struct{ until atomic.Int64 }

func (m *missingScope) holds() bool { return time.Now().Unix() < m.until.Load() }

// learn reports whether err shows the scope to be missing.
func (m *missingScope) learn(err error) bool {
	if lacksScope(err) {
		m.until.Store(time.Now().Add(10 * time.Minute).Unix())
	}
	return lacksScope(err)
}
