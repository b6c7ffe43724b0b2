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

const maxErrorBytes = 64 << 10

// An exchange is one HTTP request and its response. It serves as the SDK's
// HTTP client, where it adds what the SDK cannot send and keeps what the SDK
// would lose.
type exchange struct {
	*endpoint
	req    Request
	quirks quirk
	watch  watchdog
	events *events // nil until a successful status has arrived
}

// run reads the reply into d.
func (x *exchange) run(parent context.Context, d *draft) *failure {
	// The request outlives parent only while release drains a finished response.
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	defer context.AfterFunc(parent, cancel)()

	x.watch = newWatchdog(&x.config, x.quirks, cancel)
	err := x.receive(ctx, d)
	x.watch.timer.Stop()
	expired := ctx.Err() != nil
	x.release(cancel, err == nil)

	if f, ok := errors.AsType[*failure](err); ok && !expired {
		return f
	}
	switch {
	case d.finish != "", err == nil && x.events.done && d.started:
		return d.outcome()
	case expired:
		return x.watch.failure()
	case x.events == nil: // the SDK refused to send it
		return &failure{what: "cannot be used for chat", advice: "check model", detail: err.Error()}
	case err != nil:
		return brokeOff(err.Error())
	case !d.started && d.stray != nil:
		return garbage(d.stray)
	}
	return brokeOff("")
}

func (x *exchange) receive(ctx context.Context, d *draft) error {
	next, err := x.open(ctx)
	if err != nil {
		return err
	}
	add := d.add
	if x.quirks.has(responsesAPI) {
		add = (&responseReader{draft: d}).add
	}
	for {
		payload, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		before := d.progress()
		switch f := add(payload); {
		case f != nil:
			return f
		case d.finish != "":
			x.watch.finished()
		case d.progress() > before:
			x.watch.progressed(d.progress())
		}
	}
}

// open sends the request and returns the source of the response's JSON payloads. Its body is closed by release.
func (x *exchange) open(ctx context.Context) (next func() ([]byte, error), err error) {
	config := openai.DefaultConfig(x.config.apiKey())
	config.BaseURL, config.HTTPClient = x.config.baseURL(), x
	var stream interface{ RecvRaw() ([]byte, error) }
	switch sdk, model, chat := openai.NewClientWithConfig(config), x.config.Model, !x.quirks.has(responsesAPI); {
	case chat && x.config.streams():
		stream, err = sdk.CreateChatCompletionStream(ctx, openai.ChatCompletionRequest{Model: model})
	case chat:
		_, err = sdk.CreateChatCompletion(ctx, openai.ChatCompletionRequest{Model: model})
	case x.config.streams():
		stream, err = sdk.CreateResponseStream(ctx, openai.CreateResponseRequest{Model: model})
	default:
		_, err = sdk.CreateResponse(ctx, openai.CreateResponseRequest{Model: model})
	}
	switch {
	case err != nil:
		return nil, err
	case stream == nil:
		return x.events.next, nil
	}
	return stream.RecvRaw, nil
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
	x.events = newEvents(resp.Body, &x.watch)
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
