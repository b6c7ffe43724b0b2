package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/secret"
)

// callTimeout bounds a call that neither waits for updates nor carries a file.
const callTimeout = 30 * time.Second

// maxAnswer is far more than a batch of 100 updates takes. The SDK would read without end.
const maxAnswer = 64 * maxUpdate

type params = tgbotapi.Params

// An api calls the Bot API through the SDK's untyped methods, because its typed
// ones predate topics and drafts. It adds what the SDK lacks: contexts, HTTP
// statuses, and errors without the token.
type api struct {
	bot     tgbotapi.BotAPI // copied for each call
	client  *http.Client
	fileURL string // the SDK's own always names api.telegram.org
	masker  secret.Masker
}

func newAPI(client *http.Client, cfg Config) *api {
	baseURL, token := cfg.baseURL(), cfg.token()
	a := &api{
		bot:     tgbotapi.BotAPI{Token: token},
		client:  client,
		fileURL: baseURL + "/file/bot" + token + "/",
		masker:  secret.NewMasker(cfg.Secrets()...),
	}
	a.bot.SetAPIEndpoint(strings.ReplaceAll(baseURL, "%", "%%") + "/bot%s/%s")
	return a
}

// call returns the result of a method. A refusal is an [*apiError].
func (a *api) call(ctx context.Context, method string, p params) (json.RawMessage, error) {
	return a.callWithin(ctx, callTimeout, method, p)
}

func (a *api) callWithin(ctx context.Context, timeout time.Duration, method string, p params, files ...tgbotapi.RequestFile) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	bot, via := a.bot, &exchange{ctx: ctx, client: a.client}
	bot.Client = via

	var response *tgbotapi.APIResponse
	var err error
	if len(files) == 0 {
		response, err = bot.MakeRequest(method, p)
	} else {
		response, err = bot.UploadFiles(method, p, files)
	}
	if err == nil {
		return response.Result, nil
	}
	// UploadFiles leaves the code out of its error, but not out of the response.
	if refusal, ok := errors.AsType[*tgbotapi.Error](err); ok && response.ErrorCode != 0 {
		return nil, &apiError{method, response.ErrorCode, a.masker.Hide(refusal.Message), refusal.ResponseParameters}
	}
	if via.status != 0 && ctx.Err() == nil {
		return nil, &apiError{method: method, code: via.status}
	}
	return nil, fmt.Errorf("%s: %w", method, a.scrub(err))
}

// fetch calls a method and decodes its result into value.
func (a *api) fetch(ctx context.Context, timeout time.Duration, method string, p params, value any) error {
	result, err := a.callWithin(ctx, timeout, method, p)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(result, value); err != nil {
		return fmt.Errorf("%s: read the result: %w", method, err)
	}
	return nil
}

// scrub returns a transport error without the URL.
func (a *api) scrub(err error) error {
	err = httpclient.WithoutURL(err)
	// An answer that is not HTTP is quoted in the error, and may echo the request.
	if hidden := a.masker.Hide(err.Error()); hidden != err.Error() {
		return errors.New(hidden)
	}
	return err
}

// An exchange is the SDK's HTTP client for one call.
type exchange struct {
	ctx    context.Context
	client *http.Client
	status int
}

func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	response, err := e.client.Do(request.WithContext(e.ctx))
	if err == nil {
		e.status, response.Body = response.StatusCode, &draining{io.LimitedReader{R: response.Body, N: maxAnswer}, response.Body}
	}
	return response, err
}

// draining finishes a body before closing it. The SDK stops at the end of the
// JSON, and a connection is reused only if its body was read to the very end.
type draining struct {
	io.LimitedReader
	body io.ReadCloser
}

func (d *draining) Close() error {
	_, _ = io.CopyN(io.Discard, d.body, 4<<10) // a failure costs only the connection
	return d.body.Close()
}
