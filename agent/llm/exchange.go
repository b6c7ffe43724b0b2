package llm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

const (
	maxErrorBytes = 64 << 10
	// afterFinish is how long a server may stay silent once its reply is
	// complete, before we stop waiting for token counts or the end of the body.
	afterFinish = 2 * time.Second
)

// An exchange is one HTTP request and its response. It serves as the SDK's
// HTTP client, where it adds what the SDK cannot send and keeps what the SDK
// would lose.
type exchange struct {
	*endpoint
	req    Request
	quirks quirk
	events *events // nil until a successful status has arrived
}

// run reads the reply into d.
func (x *exchange) run(parent context.Context, d *draft) *failure {
	// The request outlives parent only while release drains a finished response.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(parent), x.config.timeout())
	defer context.AfterFunc(parent, cancel)()

	err := x.receive(ctx, cancel, d)
	expired := ctx.Err() != nil
	x.release(cancel, err == nil)

	if f, ok := errors.AsType[*failure](err); ok && !expired {
		return f
	}
	switch {
	case d.finish != "", err == nil && x.events.done && d.started:
		return d.outcome()
	case expired:
		return timedOut(x.config.timeout())
	case x.events == nil: // the SDK refused to send it
		return &failure{what: "cannot be used for chat", advice: "check model", detail: err.Error()}
	case err != nil:
		return brokeOff(err.Error())
	case !d.started && d.stray != nil:
		return garbage(d.stray)
	}
	return brokeOff("")
}

func (x *exchange) receive(ctx context.Context, cancel func(), d *draft) error {
	next, err := x.open(ctx)
	if err != nil {
		return err
	}
	var patience *time.Timer
	for {
		payload, err := next()
		if patience != nil {
			patience.Stop()
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if f := d.add(payload); f != nil {
			return f
		}
		if d.finish != "" {
			patience = time.AfterFunc(afterFinish, cancel)
		}
	}
}

// open sends the request and returns the source of the response's JSON payloads.
func (x *exchange) open(ctx context.Context) (next func() ([]byte, error), err error) {
	config := openai.DefaultConfig(x.config.apiKey())
	config.BaseURL, config.HTTPClient = x.config.baseURL(), x
	sdk, request := openai.NewClientWithConfig(config), openai.ChatCompletionRequest{Model: x.config.Model}
	if !x.config.streams() {
		if _, err := sdk.CreateChatCompletion(ctx, request); err != nil {
			return nil, err
		}
		return x.events.next, nil
	}
	stream, err := sdk.CreateChatCompletionStream(ctx, request)
	if err != nil {
		return nil, err
	}
	return stream.RecvRaw, nil // release closes the body
}

// Do implements [openai.HTTPDoer]. Its errors are failures, which the SDK passes on unchanged.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	body, err := x.encode(req.Body)
	if err != nil {
		return nil, &failure{what: "could not be sent this conversation", advice: "start a new one", detail: err.Error()}
	}
	req.ContentLength = int64(len(body))
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req.Body = io.NopCloser(bytes.NewReader(body))
	resp, err := x.send(req)
	if err != nil {
		return nil, err
	}
	x.events = newEvents(resp.Body)
	var forSDK io.Reader = x.events
	if !x.config.streams() {
		forSDK = strings.NewReader("{}") // its reply type lacks fields that must be kept
	}
	return &http.Response{StatusCode: http.StatusOK, Header: resp.Header, Body: io.NopCloser(forSDK)}, nil
}

// send returns a successful response, or else a failure.
func (e *endpoint) send(req *http.Request) (*http.Response, error) {
	// An empty key is not sent, but lets net/http resend at once when the
	// server has closed an idle connection, which local ones do within seconds.
	req.Header["Idempotency-Key"] = nil
	for name, value := range e.config.Headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
	resp, err := e.http.Do(req)
	if err != nil {
		return nil, unreachable(err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		report, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status stands without it
		return nil, rejection(resp.StatusCode, resp.Header, report)
	}
	return resp, nil
}

// release ends the request. A connection is reused only if its body was read
// to the end, so an end that trails [DONE] is awaited, but not by the caller.
func (x *exchange) release(cancel func(), complete bool) {
	switch {
	case x.events == nil:
		cancel()
	case complete && !x.events.body.ended:
		limit := time.AfterFunc(afterFinish, cancel)
		go func() {
			_, _ = io.CopyN(io.Discard, x.events.body, maxErrorBytes) // at worst the connection is lost
			limit.Stop()
			x.release(cancel, false)
		}()
	default:
		x.events.body.Close()
		cancel()
	}
}
