package llm

import (
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"net/http"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/clawgate/clawgate/internal/secret"
)

const (
	// MaxDimensions is how much of a vector is kept. Models with longer ones are mostly trained to be cut short.
	MaxDimensions = 1024
	// MaxEmbedded is how many texts one request may hold, which is DashScope's limit.
	MaxEmbedded = 10

	maxEmbeddingBytes = 8 << 20
)

// An Embedder calls one configured embedding model. It has no fallback, since another
// model's vectors cannot be compared with its own. It is safe for concurrent use.
type Embedder struct{ endpoint *endpoint }

// NewEmbedder returns an embedder for an entry of the settings, without touching the network.
func NewEmbedder(name string, config Config, mask secret.Masker) (*Embedder, error) {
	config.BaseURL = strings.TrimSuffix(config.baseURL(), "/embeddings")
	e, err := newEndpoint(name, config, mask)
	if err != nil {
		return nil, err
	}
	return &Embedder{e}, nil
}

// Origin names the model and its host.
func (e *Embedder) Origin() string { return e.endpoint.origin }

// Embed returns a vector of unit length for each text, none of which may be empty.
// It retries as [Client.Complete] does, and returns its attempts even if it fails.
func (e *Embedder) Embed(ctx context.Context, texts ...string) ([][]float32, []Attempt, error) {
	return e.embed(ctx, texts, maxFailures)
}

// EmbedOnce is [Embedder.Embed] without retries, for when someone is waiting.
func (e *Embedder) EmbedOnce(ctx context.Context, texts ...string) ([][]float32, []Attempt, error) {
	return e.embed(ctx, texts, 1)
}

func (e *Embedder) embed(ctx context.Context, texts []string, failureLimit int) (vectors [][]float32, attempts []Attempt, err error) {
	masked, estimate := make([]string, len(texts)), 0
	for i, text := range texts {
		masked[i], estimate = e.endpoint.mask.Hide(text), estimate+textTokens(text)
	}
	err = e.endpoint.persist(ctx, failureLimit, nil, func(quirk) *failure {
		started := time.Now()
		reply, f := e.request(ctx, masked)
		if f == nil {
			vectors, f = vectorsIn(reply, len(texts))
		}
		record := Attempt{Model: e.endpoint.config.Model, InputTokens: max(reply.Usage.PromptTokens, 0), Duration: time.Since(started), Status: statusOf(ctx, f)}
		if record.InputTokens == 0 && record.Status != StatusError {
			record.InputTokens, record.Estimated = estimate, true
		}
		attempts = append(attempts, record)
		return f
	})
	return vectors, attempts, err
}

func (e *Embedder) request(ctx context.Context, texts []string) (openai.EmbeddingResponse, *failure) {
	config := e.endpoint.config
	ctx, cancel := context.WithTimeout(ctx, config.timeout())
	defer cancel()
	extra := maps.Clone(config.Extra)
	maps.DeleteFunc(extra, func(_ string, value any) bool { return value == nil })
	sdk := openai.DefaultConfig(config.apiKey())
	sdk.BaseURL, sdk.HTTPClient = config.baseURL(), embeddingExchange{e.endpoint}
	reply, err := openai.NewClientWithConfig(sdk).CreateEmbeddings(ctx, openai.EmbeddingRequest{Input: texts, Model: openai.EmbeddingModel(config.Model), ExtraBody: extra})
	f, classified := errors.AsType[*failure](err)
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		f = timedOut(config.timeout())
	case classified:
		f.demand = 0 // none of the quirks bears on embeddings
	default:
		f = notEmbeddings(err.Error())
	}
	return reply, f
}

// An embeddingExchange is the SDK's HTTP client. It bounds a reply, and tells one that broke off from one that is malformed.
type embeddingExchange struct{ *endpoint }

func (x embeddingExchange) Do(req *http.Request) (*http.Response, error) {
	resp, err := x.send(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var body strings.Builder
	switch n, err := io.Copy(&body, io.LimitReader(resp.Body, maxEmbeddingBytes)); {
	case err != nil:
		return nil, brokeOff(err.Error())
	case n == maxEmbeddingBytes:
		return nil, tooLarge("8 MiB")
	}
	return &http.Response{StatusCode: http.StatusOK, Header: resp.Header, Body: io.NopCloser(strings.NewReader(body.String()))}, nil
}

func notEmbeddings(detail string) *failure {
	return &failure{verdict: broken, what: "sent something that is not the embeddings asked for", advice: "check base_url and model", detail: detail}
}

// vectorsIn puts a reply's vectors in the order of their texts. Some servers leave every index at zero.
func vectorsIn(reply openai.EmbeddingResponse, texts int) ([][]float32, *failure) {
	if len(reply.Data) != texts {
		return nil, notEmbeddings("not one for each text")
	}
	indexed := false
	for _, item := range reply.Data {
		indexed = indexed || item.Index != 0
	}
	vectors := make([][]float32, texts)
	for i, item := range reply.Data {
		if indexed {
			i = item.Index
		}
		if i < 0 || i >= texts || vectors[i] != nil || len(item.Embedding) != len(reply.Data[0].Embedding) {
			return nil, notEmbeddings("wrong indexes or lengths")
		}
		if vectors[i] = unit(item.Embedding[:min(len(item.Embedding), MaxDimensions)]); vectors[i] == nil {
			return nil, notEmbeddings("an empty vector")
		}
	}
	return vectors, nil
}

// unit scales a vector to length 1 in place, or returns nil if it has no length.
func unit(vector []float32) []float32 {
	squares := 0.0
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	if squares == 0 {
		return nil
	}
	for i, x := range vector {
		vector[i] = float32(float64(x) / math.Sqrt(squares))
	}
	return vector
}
