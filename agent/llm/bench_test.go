package llm

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// BenchmarkComplete times calls to a loopback server that replays a canned stream.
func BenchmarkComplete(b *testing.B) {
	const frame = `data: {"id":"chatcmpl-8f2c1d7e4b6a49c0","object":"chat.completion.chunk","created":1767225600,"model":"small","system_fingerprint":"fp_0123456789","choices":[{"index":0,`
	paragraph := strings.Repeat("A line of prose, with a \"quotation\" and 汉字 in it as well.\n", 32) // 2 KB
	for _, size := range []struct {
		name             string
		messages, chunks int
	}{{"small", 2, 10}, {"400KB-prompt", 200, 10}, {"8000-chunks", 2, 8000}} {
		b.Run(size.name, func(b *testing.B) {
			stream := []byte(strings.Repeat(frame+`"delta":{"content":" word"},"logprobs":null,"finish_reason":null}]}`+"\n\n", size.chunks) +
				frame + `"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":9}}` + "\n\ndata: [DONE]\n\n")
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				_, _ = w.Write(stream)
			}))
			defer server.Close()
			client := newClient(b, Config{BaseURL: server.URL})
			turn := []Message{{Role: User, Text: paragraph}, {Role: Assistant, Text: paragraph}}
			req := Request{Messages: slices.Repeat(turn, size.messages/2), Tools: weather, OnDelta: func(Delta) {}}
			b.ReportAllocs()
			for b.Loop() {
				if reply, err := client.Complete(b.Context(), req); err != nil || len(reply.Message.Text) != 5*size.chunks {
					b.Fatal(len(reply.Message.Text), err)
				}
			}
		})
	}
}
