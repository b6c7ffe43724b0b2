package llm

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/secret"
)

var (
	hello   = Request{Messages: []Message{{Role: User, Text: "Hello"}}}
	weather = NewToolset([]ToolSpec{{
		Name: "weather", Description: "Get the weather in a city.",
		Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
	}})
)

func newClient(tb testing.TB, config Config) *Client {
	tb.Helper()
	if config.Model == "" {
		config.Model = "small"
	}
	client, err := New("main", map[string]Config{"main": config}, secret.NewMasker("gateway-secret"))
	if err != nil {
		tb.Fatal(err)
	}
	return client
}

// serve returns a client for an emulator on loopback.
func serve(t *testing.T, config Config, replies ...model.Reply) (*Client, *model.Server) {
	t.Helper()
	emulator := model.New(model.Replies(replies...))
	server := httptest.NewServer(emulator)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	config.BaseURL = server.URL + "/v1"
	return newClient(t, config), emulator
}

// bothWays runs test with a streaming and a non-streaming configuration.
func bothWays(t *testing.T, test func(*testing.T, Config)) {
	t.Helper()
	t.Run("streamed", func(t *testing.T) { test(t, Config{}) })
	t.Run("whole", func(t *testing.T) { test(t, Config{Stream: new(false)}) })
}

func complete(t *testing.T, client *Client, req Request) Reply {
	t.Helper()
	reply, err := client.Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// answered returns req continued with m and a result for each of its calls.
func answered(req Request, m Message) Request {
	req.Messages = append(append([]Message{}, req.Messages...), m)
	for _, call := range m.Calls {
		req.Messages = append(req.Messages, Message{Role: Tool, CallID: call.ID, Text: "Sunny, 21 degrees."})
	}
	return req
}

func lastRequest(emulator *model.Server) model.Request {
	requests := emulator.Requests()
	return requests[len(requests)-1]
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error = %v, want one with %q", err, part)
		}
	}
}

// A preview is what a chat would show of the deltas so far.
type preview struct{ text, reasoning string }

func (p *preview) add(d Delta) {
	if d.Reset {
		*p = preview{}
	}
	p.text += d.Text
	p.reasoning += d.Reasoning
}
