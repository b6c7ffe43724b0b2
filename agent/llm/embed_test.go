package llm

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/secret"
)

func newEmbedder(t *testing.T, config Config, replies ...model.Reply) *Embedder {
	emulator := &model.Embeddings{Dimensions: 1536}
	var served atomic.Int64
	emulator.Script(func([]string) model.Reply {
		return append(replies, model.Reply{})[min(int(served.Add(1))-1, len(replies))]
	})
	server := httptest.NewServer(emulator)
	t.Cleanup(server.Close)
	config.BaseURL, config.Model = server.URL+"/v1/embeddings/", "vectors"
	e, err := NewEmbedder("embedding", config, secret.NewMasker())
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestEmbeddingsAreRetriedOrderedAndCut(t *testing.T) {
	e := newEmbedder(t, Config{}, model.Reply{Status: 429, RetryAfter: time.Millisecond})
	both, attempts, err := e.Embed(t.Context(), "tea", "coffee")
	if err != nil || len(attempts) != 2 || attempts[0].Status != StatusError || attempts[1].InputTokens != 3 || attempts[1].Estimated {
		t.Fatalf("got %+v, %v", attempts, err)
	}
	alone, _, _ := e.Embed(t.Context(), "coffee")
	var squares float32
	for _, x := range both[1] {
		squares += x * x
	}
	if !slices.Equal(both[1], alone[0]) || len(both[1]) != MaxDimensions || fmt.Sprintf("%.3f", squares) != "1.000" {
		t.Errorf("the second vector is out of place, or has %d dimensions and the squared length %v", len(both[1]), squares)
	}
	short, _, err := newEmbedder(t, Config{Extra: map[string]any{"dimensions": 8, "user": nil}}).Embed(t.Context(), "tea")
	if err != nil || len(short[0]) != 8 {
		t.Errorf("with extra.dimensions: %v, %v", short, err)
	}
}

func TestMalformedEmbeddingsAreRefused(t *testing.T) {
	for _, body := range []string{
		`<html>`, `{"error": "busy"}`, `{"data": [{"embedding": [1]}]}`, `{"data": [{"embedding": [1]}, {"embedding": [1, 2]}]}`,
		`{"data": [{"embedding": [1]}, {"embedding": [0]}]}`, `{"data": [{"embedding": [1]}, {"embedding": [1], "index": 2}]}`,
		`{"data": [{"embedding": [1], "index": 1}, {"embedding": [1], "index": 1}]}`,
	} {
		_, _, err := newEmbedder(t, Config{}, model.Reply{Body: body}).Embed(t.Context(), "tea", "coffee")
		wantError(t, err, `model "embedding"`, "not the embeddings")
	}
	_, attempts, err := newEmbedder(t, Config{}, model.Reply{Status: 503}).EmbedOnce(t.Context(), "tea")
	if wantError(t, err, "server error"); len(attempts) != 1 {
		t.Errorf("EmbedOnce made %d attempts", len(attempts))
	}
}
