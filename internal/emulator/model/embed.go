package model

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Embeddings answers POST …/embeddings. A vector is the sum of one for each word, so texts
// are near if they share words or synonyms. Each model name has a space of its own.
type Embeddings struct {
	// Dimensions is 64 by default.
	Dimensions int
	// Synonyms maps a word to another that means the same.
	Synonyms map[string]string

	mu       sync.Mutex
	script   func(texts []string) Reply
	requests [][]string
}

// Script sets how requests go wrong. Of a reply, Hold, Status, Error and Body are read.
func (e *Embeddings) Script(script func(texts []string) Reply) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.script = script
}

// Requests returns the texts of each request so far.
func (e *Embeddings) Requests() [][]string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.requests)
}

func (e *Embeddings) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Model      string
		Input      []string
		Dimensions int
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	e.mu.Lock()
	script := e.script
	e.requests = append(e.requests, body.Input)
	e.mu.Unlock()
	var reply Reply
	switch {
	case r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/v1/embeddings"):
		reply = Reply{Status: http.StatusNotFound, Error: "no such route: " + r.URL.Path}
	case err != nil || body.Model == "" || len(body.Input) == 0 || slices.Contains(body.Input, ""):
		reply = Reply{Status: http.StatusBadRequest, Error: "model and input are required, and no input may be empty"}
	case len(body.Input) > 10: // DashScope
		reply = Reply{Status: http.StatusBadRequest, Error: "the batch size must not be larger than 10"}
	case script != nil:
		reply = script(body.Input)
	}
	if reply.Hold != nil {
		select {
		case <-reply.Hold:
		case <-r.Context().Done():
			return
		}
	}
	if reply.Status != 0 {
		writeError(w, reply)
		return
	}
	if reply.Body != "" {
		_, _ = w.Write([]byte(reply.Body))
		return
	}
	var data []object
	tokens := 0
	for i, text := range slices.Backward(body.Input) { // only the index says which is which
		data = append(data, object{"object": "embedding", "index": i, "embedding": e.vector(body.Model, text, cmp.Or(body.Dimensions, e.Dimensions, 64))})
		tokens += 1 + len(text)/4
	}
	_ = json.NewEncoder(w).Encode(object{"object": "list", "data": data, "usage": object{"prompt_tokens": tokens, "total_tokens": tokens}})
}

func (e *Embeddings) vector(model, text string, dimensions int) []float32 {
	vector := make([]float32, dimensions)
	vector[0] = 0.01 // none is zero
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		seed := fnv.New64a()
		seed.Write([]byte(model + " " + cmp.Or(e.Synonyms[word], word)))
		random := rand.New(rand.NewPCG(seed.Sum64(), 0))
		for i := range vector {
			vector[i] += float32(random.NormFloat64())
		}
	}
	return vector
}
