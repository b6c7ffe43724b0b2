package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/secret"
)

const (
	callTimeout = 30 * time.Second
	maxAnswer   = 16 << 20
	// tokenPause is how long a refusal of the token stands for every call. Each
	// chat's retries would otherwise add up to the 401s for which Discord bans an address.
	tokenPause = 5 * time.Second
)

// An api calls the REST API through the SDK's untyped request function, because
// its typed ones lack nonces and fail on messages with newer components. It makes
// one attempt, never sleeps, and returns errors that [classify] has seen.
type api struct {
	session *discordgo.Session // never opened
	client  *http.Client
	baseURL string
	masker  secret.Masker

	mu        sync.Mutex
	barred    map[string]time.Time // until when each bucket is spent; "" is the global one
	refusedAt time.Time            // when the token last was
}

func newAPI(client *http.Client, baseURL, token string) *api {
	return &api{
		// Built by hand, a session has no retries and no cache. The SDK would log to stderr at level zero.
		session: &discordgo.Session{
			Token: "Bot " + token, LogLevel: -1,
			UserAgent: "DiscordBot (https://github.com/bwmarrin/discordgo, v" + discordgo.VERSION + ")",
		},
		client: client, baseURL: baseURL, masker: secret.NewMasker(token), barred: map[string]time.Time{},
	}
}

// A call is one request.
type call struct {
	// doing names the route in errors. With scope, the channel or server that the
	// route is about, it makes the bucket in which Discord counts the call.
	doing, scope     string
	method, endpoint string
	body             any
	file             *discordgo.File
	// into, if set, receives the answer's JSON.
	into any
	// unlimited marks a route that the global rate limit does not cover.
	unlimited bool
}

func (a *api) get(ctx context.Context, doing, scope, endpoint string, into any) error {
	_, err := a.do(ctx, call{doing: doing, scope: scope, method: http.MethodGet, endpoint: endpoint, into: into})
	return err
}

// do makes a call, and returns the answer's header.
func (a *api) do(ctx context.Context, c call) (http.Header, error) {
	if err := a.holdBack(c); err != nil {
		return nil, err
	}
	contentType, body, err := c.encode()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.doing, err)
	}
	timeout := callTimeout
	if c.file != nil {
		timeout = wire.TransferTimeout(int64(len(body)))
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// The SDK's own buckets sleep past any context and are never freed, so each call gets a fresh one.
	via := &exchange{transport: a.client.Transport}
	address := a.baseURL + "/" + strings.TrimPrefix(c.endpoint, discordgo.EndpointDiscord)
	answer, err := a.session.RequestWithLockedBucket(c.method, address, contentType, body, discordgo.NewRatelimiter().LockBucket(""), 0,
		discordgo.WithContext(ctx), discordgo.WithClient(&http.Client{Transport: via, CheckRedirect: wire.Stay}))
	if via.header.Get("X-RateLimit-Remaining") == "0" {
		a.bar(c.doing+c.scope, seconds(via.header.Get("X-RateLimit-Reset-After")))
	}
	switch {
	case via.status >= http.StatusMultipleChoices:
		return nil, classify(a.refusal(c, via, answer))
	case err != nil:
		return nil, transportError{c.doing + ": " + a.masker.Hide(httpclient.WithoutURL(err).Error()), httpclient.WithoutURL(err)}
	case c.into != nil && json.Unmarshal(answer, c.into) != nil:
		return nil, fmt.Errorf("%s: the answer is not Discord's; check base_url and proxy", c.doing)
	}
	return via.header, nil
}

func (c call) encode() (contentType string, body []byte, err error) {
	if c.file != nil {
		return discordgo.MultipartBodyWithJSON(c.body, []*discordgo.File{c.file})
	}
	if c.body != nil {
		body, err = json.Marshal(c.body)
	}
	return "application/json", body, err
}

// refusal reads a failed answer afresh, since the SDK's errors hold the token and drop parts of a 429.
func (a *api) refusal(c call, via *exchange, answer []byte) *apiError {
	var body struct {
		discordgo.APIErrorMessage
		RetryAfter json.Number `json:"retry_after"`
		Global     bool        `json:"global"`
	}
	_ = json.Unmarshal(answer, &body) // a proxy's page leaves it empty
	e := &apiError{doing: c.doing, status: via.status, code: body.Code, message: a.masker.Hide(body.Message)}
	if e.status == http.StatusTooManyRequests {
		e.retryAfter = cmp.Or(seconds(string(body.RetryAfter)), seconds(via.header.Get("Retry-After")), 5*time.Second)
		bucket := c.doing + c.scope
		if body.Global || via.header.Get("X-RateLimit-Global") != "" {
			bucket = ""
		}
		a.bar(bucket, e.retryAfter)
	}
	if e.status == http.StatusUnauthorized && e.message != "" && !c.unlimited { // an interaction has a token of its own
		a.mu.Lock()
		defer a.mu.Unlock()
		a.refusedAt = time.Now()
	}
	return e
}

// holdBack returns the refusal that a call is known to earn, if any. Discord bans an address that earns too many.
func (a *api) holdBack(c call) error {
	if c.unlimited {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if wait := max(time.Until(a.barred[""]), time.Until(a.barred[c.doing+c.scope])); wait > 0 {
		return wire.After(wait, errors.New(c.doing+": rate limited"))
	}
	if time.Since(a.refusedAt) < tokenPause {
		return classify(&apiError{doing: c.doing, status: http.StatusUnauthorized, message: "Unauthorized"})
	}
	return nil
}

func (a *api) bar(bucket string, wait time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(a.barred, func(_ string, until time.Time) bool { return until.Before(now) })
	a.barred[bucket] = now.Add(max(wait, a.barred[bucket].Sub(now)))
}

// seconds returns zero for what is not a number.
func seconds(s string) time.Duration {
	n, _ := strconv.ParseFloat(s, 64)
	return time.Duration(n * float64(time.Second))
}

// An exchange is the SDK's transport for one call, and keeps what the SDK does not pass on.
type exchange struct {
	transport http.RoundTripper
	status    int
	header    http.Header
}

func (e *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := e.transport.RoundTrip(request)
	if err == nil {
		e.status, e.header = response.StatusCode, response.Header
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}
