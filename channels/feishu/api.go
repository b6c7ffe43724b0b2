package feishu

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/secret"
)

const (
	callTimeout = 20 * time.Second
	maxAnswer   = 16 << 20

	messagesPath = "/open-apis/im/v1/messages"
)

// An object is a JSON object that is only written.
type object = map[string]any

// An api makes the calls of one app. It keeps the tenant token itself, since the
// SDK's cache is shared by the process and holds on to a revoked token.
type api struct {
	client   *http.Client
	sdk      larkcore.Config
	token    atomic.Pointer[token]
	renewing chan struct{} // held by whoever asks for a token
}

type token struct {
	value   string
	renewAt time.Time
}

func newAPI(client *http.Client, cfg Config) *api {
	return &api{client: client, renewing: make(chan struct{}, 1), sdk: larkcore.Config{
		BaseUrl: cfg.BaseURL, AppId: cfg.AppID, AppSecret: cfg.AppSecret, AppType: larkcore.AppTypeSelfBuilt,
		HttpClient: cappedClient{client}, Logger: silence{}, Serializable: compactJSON{},
	}}
}

// A request is one call.
type request struct {
	doing        string // for errors, such as "send a message"
	method, path string
	query        url.Values
	body         any
	timeout      time.Duration // zero means callTimeout
}

// messagePath returns the path of a message, whose id is not trusted to be one segment.
func messagePath(id string) string { return messagesPath + "/" + segment(id) }

// segment also escapes a colon, which the SDK takes for the start of a parameter.
func segment(id string) string { return url.QueryEscape(id) }

// call makes a request as the app, and decodes the answer's data into data unless that is nil.
func (a *api) call(ctx context.Context, r request, data any) error {
	return a.authorized(ctx, func(token string) error {
		return a.exchange(ctx, r, token, &struct{ Data any }{data})
	})
}

// authorized calls use with the tenant token, and once more if that turns out to be revoked.
func (a *api) authorized(ctx context.Context, use func(token string) error) error {
	for retried := false; ; retried = true {
		held, err := a.tenantToken(ctx)
		if err != nil {
			return err
		}
		if err = use(held.value); retried || !says(err, tokenRejected...) {
			return err
		}
		a.token.CompareAndSwap(held, nil)
	}
}

func (a *api) tenantToken(ctx context.Context) (*token, error) {
	select {
	case a.renewing <- struct{}{}:
		defer func() { <-a.renewing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if held := a.token.Load(); held != nil && time.Now().Before(held.renewAt) {
		return held, nil
	}
	var answer struct {
		Token  string `json:"tenant_access_token"`
		Expire int
	}
	err := a.exchange(ctx, request{
		doing: signingIn, method: http.MethodPost, path: "/open-apis/auth/v3/tenant_access_token/internal",
		body: object{"app_id": a.sdk.AppId, "app_secret": a.sdk.AppSecret},
	}, "", &answer)
	if err != nil {
		return nil, err
	}
	// A new token is given out in the last half hour of the old one.
	held := &token{answer.Token, time.Now().Add(time.Duration(answer.Expire)*time.Second - 10*time.Minute)}
	a.token.Store(held)
	return held, nil
}

// exchange makes one request, with a token unless that is empty, and decodes the whole answer.
func (a *api) exchange(ctx context.Context, r request, token string, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.timeout, callTimeout))
	defer cancel()
	response, err := larkcore.Request(ctx,
		&larkcore.ApiReq{HttpMethod: r.method, ApiPath: r.path, QueryParams: larkcore.QueryParams(r.query), Body: r.body},
		&a.sdk, larkcore.WithTenantAccessToken(token))
	if err != nil {
		return fmt.Errorf("%s: %w", r.doing, httpclient.WithoutURL(err))
	}
	if refusal := a.refusalIn(r.doing, token, response); refusal != nil {
		return refusal
	}
	if err := json.Unmarshal(response.RawBody, answer); err != nil {
		return fmt.Errorf("%s: %w", r.doing, err)
	}
	return nil
}

// refusalIn returns nil if an answer is the platform's word for success.
func (a *api) refusalIn(doing, token string, response *larkcore.ApiResp) *apiError {
	var verdict struct {
		Code *int
		Msg  string
	}
	answered := json.Unmarshal(response.RawBody, &verdict) == nil && verdict.Code != nil
	if answered && *verdict.Code == 0 && response.StatusCode == http.StatusOK {
		return nil
	}
	seconds, _ := strconv.Atoi(response.Header.Get("x-ogw-ratelimit-reset")) // absent from most refusals
	refusal := &apiError{doing: doing, status: response.StatusCode, wait: time.Duration(seconds) * time.Second, logID: response.LogId()}
	if answered {
		refusal.code, refusal.msg = *verdict.Code, secret.NewMasker(a.sdk.AppSecret, token).Hide(verdict.Msg)
	}
	return refusal
}

// botID returns the bot's own open_id, which is what a mention of it carries.
func (a *api) botID(ctx context.Context) (string, error) {
	var answer struct {
		Bot struct {
			ID string `json:"open_id"`
		}
	}
	err := a.authorized(ctx, func(token string) error {
		return a.exchange(ctx, request{doing: "ask who the bot is", method: http.MethodGet, path: "/open-apis/bot/v3/info"}, token, &answer)
	})
	if err == nil && answer.Bot.ID == "" {
		err = wire.After(slowRetry, errors.New("the app has no bot: add the Bot feature in the developer console, and publish a version"))
	}
	return answer.Bot.ID, err
}

// cappedClient bounds the answers that the SDK reads whole.
type cappedClient struct{ client *http.Client }

func (c cappedClient) Do(request *http.Request) (*http.Response, error) {
	response, err := c.client.Do(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}

// compactJSON leaves <, > and & as they are, since size limits count their escapes.
type compactJSON struct{}

func (compactJSON) Serialize(v any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(b.Bytes()), err
}

func (compactJSON) Deserialize(data []byte, v any) error { return json.Unmarshal(data, v) }

// encode returns v as the JSON within a string in which the platform takes all content.
func encode(v any) string {
	data, _ := compactJSON{}.Serialize(v) // strings, numbers, maps and slices cannot fail
	return string(data)
}

// silence is the SDK's logger. All that it would say also comes back as an error.
type silence struct{}

func (silence) Debug(context.Context, ...any) {}
func (silence) Info(context.Context, ...any)  {}
func (silence) Warn(context.Context, ...any)  {}
func (silence) Error(context.Context, ...any) {}
