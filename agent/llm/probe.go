package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/secret"
)

// maxListBytes leaves room for OpenRouter, which describes hundreds of models at length.
const maxListBytes = 16 << 20

// ErrNoTools matches the error of a model that answers, but that cannot call tools.
var ErrNoTools = errors.New("it cannot call tools, so it can only chat")

// Probe has the model call a tool and read its result, which costs about a hundred tokens.
// It neither retries nor falls back, and its error names the remedy.
func (c *Client) Probe(ctx context.Context) error {
	e := c.primary
	ask := func(req Request) (Message, error) {
		s, began := &session{req: req}, time.Now()
		err := s.ask(ctx, e, 1)
		return s.reply.Message, e.impatient(err, began)
	}
	question := Message{Role: User, Text: "Call the tool get_code, and then tell me the code that it returns."}
	req := Request{Messages: []Message{question}, Tools: NewToolset([]ToolSpec{{Name: "get_code", Description: "Returns the code."}})}
	const remedy = "choose another model, or start llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and --tool-call-parser"

	step, err := ask(req)
	if f, ok := errors.AsType[*failure](err); ok && (f.objection || f.template) {
		if _, plain := ask(Request{Messages: []Message{{Role: User, Text: "Say OK."}}}); plain == nil {
			return fmt.Errorf("model %q answers, but %w (%s): %s", e.name, ErrNoTools, f.detail, remedy)
		}
	}
	if err != nil {
		return err
	}
	if len(step.Calls) == 0 || step.Calls[0].Problem != "" {
		return fmt.Errorf("model %q answers, but it seems that %w: %s", e.name, ErrNoTools, remedy)
	}
	// Providers that want their reasoning or signatures back refuse only this second request.
	req.Messages = append(req.Messages, step)
	for _, call := range step.Calls {
		req.Messages = append(req.Messages, Message{Role: Tool, CallID: call.ID, Text: "4711"})
	}
	_, err = ask(req)
	return err
}

// Probe embeds one word, without retries, and returns how many dimensions are kept of it.
func (e *Embedder) Probe(ctx context.Context) (dimensions int, _ error) {
	began := time.Now()
	vectors, _, err := e.EmbedOnce(ctx, "test")
	if err != nil {
		return 0, e.endpoint.impatient(err, began)
	}
	return len(vectors[0]), nil
}

// impatient words the end of a caller's deadline as the model's failure.
func (e *endpoint) impatient(err error, began time.Time) error {
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return e.explain(&failure{
		what:   fmt.Sprintf("did not answer within %v", time.Since(began).Round(time.Second)),
		advice: "check base_url and any proxy; a local server may still be loading it",
	})
}

// Models returns the ids of the models that an entry's server offers, sorted. The entry need not name one.
func Models(ctx context.Context, name string, config Config, mask secret.Masker) ([]string, error) {
	config.Model = "any"
	e, err := newEndpoint(name, config, mask)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	ids, err := e.list(ctx)
	if ctx.Err() != nil {
		return nil, e.impatient(ctx.Err(), began)
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return nil, e.explain(f)
	}
	return ids, err
}

func (e *endpoint) list(ctx context.Context) (ids []string, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, e.config.baseURL()+"/models", nil)
	if err != nil {
		return nil, unreachable(err)
	}
	switch {
	case e.config.dialect().name == "anthropic": // this route is of its own API, not of the compatible one
		req.Header.Set("X-Api-Key", e.config.apiKey())
		req.Header.Set("Anthropic-Version", "2023-06-01")
		req.URL.RawQuery = "limit=1000"
	case e.config.apiKey() != "":
		req.Header.Set("Authorization", "Bearer "+e.config.apiKey())
	}
	resp, err := e.send(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var list struct{ Data []struct{ ID string } }
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxListBytes)).Decode(&list); err != nil {
		return nil, &failure{what: "sent something that is not a list of models", advice: "check base_url, which often ends in /v1"}
	}
	for _, model := range list.Data {
		// Gemini lists each as models/ID, and takes the bare id.
		if id := printable(strings.TrimPrefix(model.ID, "models/")); id != "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
