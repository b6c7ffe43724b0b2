package llm

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// TestLiveServer talks to the server at CLAWGATE_TEST_MODEL_URL. It needs a
// model whose chat template has tools, and a window of at most 32,000 tokens.
func TestLiveServer(t *testing.T) {
	base := os.Getenv("CLAWGATE_TEST_MODEL_URL")
	if base == "" {
		t.Skip("CLAWGATE_TEST_MODEL_URL is not set")
	}
	bothWays(t, func(t *testing.T, config Config) {
		config.BaseURL, config.Model = base, os.Getenv("CLAWGATE_TEST_MODEL")
		config.Temperature, config.MaxOutputTokens = new(0.0), 48
		client := newClient(t, config)

		t.Run("answer", func(t *testing.T) {
			var shown preview
			reply := complete(t, client, Request{Messages: []Message{{Role: User, Text: "What is the capital of France?"}}, OnDelta: shown.add})
			if text := reply.Message.Text; !strings.Contains(text, "Paris") || shown.text != text || reply.Attempts[0].Estimated {
				t.Errorf("got %+v, shown as %q", reply, shown.text)
			}
		})

		// Earlier turns show even a tiny model how to call the tool.
		req := Request{Tools: weather}
		for _, city := range []string{"Oslo", "Lima", "Cairo"} {
			req.Messages = append(req.Messages, Message{Role: User, Text: "Weather in " + city + "?"})
			req = answered(req, Message{Role: Assistant, Calls: []Call{{ID: city, Name: "weather", Arguments: fmt.Sprintf(`{"city":%q}`, city)}}})
			req = answered(req, Message{Role: Assistant, Text: "It is sunny in " + city + "."})
		}
		req.Messages = append(req.Messages, Message{Role: User, Text: "Weather in Paris?"})

		t.Run("tool", func(t *testing.T) {
			step := complete(t, client, req).Message
			if len(step.Calls) == 0 || step.Calls[0].Problem != "" || !strings.Contains(step.Calls[0].Arguments, "Paris") {
				t.Fatalf("got %+v", step)
			}
			if reply := complete(t, client, answered(req, step)); !strings.Contains(strings.ToLower(reply.Message.Text), "sunny") {
				t.Errorf("got %+v", reply)
			}
		})

		t.Run("cut off", func(t *testing.T) {
			short := config
			short.MaxOutputTokens = 17
			reply := complete(t, newClient(t, short), req)
			if !reply.Truncated || len(reply.Message.Calls) > 0 && reply.Message.Calls[0].Problem == "" {
				t.Errorf("got %+v", reply)
			}
		})

		t.Run("overflow", func(t *testing.T) {
			_, err := client.Complete(t.Context(), Request{Messages: []Message{{Role: User, Text: strings.Repeat("word ", 40_000)}}})
			if !errors.Is(err, ErrContextOverflow) {
				t.Errorf("error = %v", err)
			}
		})
	})
}
