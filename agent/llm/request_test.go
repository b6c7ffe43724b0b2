package llm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/secret"
)

var (
	twoCalls = []model.Call{model.Tool("weather", map[string]any{"city": "Oslo"}), model.Tool("weather", nil)}
	// foreignStep was made by another model.
	foreignStep = Message{
		Role: Assistant, Origin: "elsewhere/big", Reasoning: "private", Opaque: json.RawMessage(`{"echo":true,"reasoning_details":["private"]}`),
		Calls: []Call{{ID: "f1", Name: "weather", Arguments: "{}", Opaque: json.RawMessage(`"private"`)}},
	}
)

func TestC27ReasoningIsSentBack(t *testing.T) {
	bothWays(t, func(t *testing.T, config Config) {
		const thought = " Two cities,\n两个。\n"
		client, emulator := serve(t, config, model.Reply{Reasoning: thought, Calls: twoCalls}, fine)
		emulator.Enforce(model.Rules{Reasoning: true})
		req := Request{Messages: hello.Messages, Tools: weather}
		step := complete(t, client, req).Message
		complete(t, client, answered(req, step))
		if sent := lastRequest(emulator).Messages[1]; step.Text != "" || *sent.Reasoning != thought || len(emulator.Refusals()) > 0 {
			t.Errorf("got %+v, sent %s, refusals %q", step, sent.Raw, emulator.Refusals())
		}
	})
}

func TestProvidersDemandsAreMet(t *testing.T) {
	for provider, rules := range map[string]model.Rules{
		"deepseek": {Reasoning: true},
		"gemini":   {Signatures: true},
		"openai":   {ReasoningModel: true},
	} {
		// Told the provider, the client is never refused; otherwise it learns once.
		for _, told := range []bool{true, false} {
			t.Run(fmt.Sprint(provider, "/", told), func(t *testing.T) {
				var config Config
				if told {
					config.Provider, config.Model = provider, map[string]string{"openai": "gpt-5"}[provider]
				}
				client, emulator := serve(t, config, model.Reply{Calls: twoCalls})
				emulator.Enforce(rules)
				req := answered(Request{Messages: hello.Messages, Tools: weather}, foreignStep)
				req = answered(req, complete(t, client, req).Message)
				refused := len(emulator.Refusals())
				complete(t, client, req)
				if told != (refused == 0) || len(emulator.Refusals()) != refused || bytes.Contains(lastRequest(emulator).Body, []byte("private")) {
					t.Errorf("refusals %q; sent %s", emulator.Refusals(), lastRequest(emulator).Body)
				}
			})
		}
	}
}

func TestRequestFields(t *testing.T) {
	for want, config := range map[string]Config{
		`max_tokens=8192 temperature=0.7`:                                    {},
		`max_tokens=1024 temperature=0`:                                      {ContextWindow: 4096, Temperature: new(0.0)},
		`max_completion_tokens=8192 prompt_cache_key="chat" temperature=0.7`: {Provider: "openai", Model: "gpt-4o"},
		`max_completion_tokens=8192 reasoning_effort="none"`:                 {Model: "gpt-6-sol"},
		`max_completion_tokens=5 reasoning_effort="low"`:                     {Model: "gpt-5.1", MaxOutputTokens: 5, Extra: map[string]any{"reasoning_effort": "low"}},
		`max_tokens=8192`: {Provider: "OpenRouter", Model: "openai/gpt-5"},
		`max_tokens=7`:    {Provider: "ollama", Model: "o1-like", MaxOutputTokens: 7},
		`max_completion_tokens=3 temperature=0.7 thinking={"type":"disabled"}`: {Extra: map[string]any{"max_completion_tokens": 3, "thinking": map[string]any{"type": "disabled"}}},
		``: {Extra: map[string]any{"max_tokens": nil, "temperature": nil}},
	} {
		config.Stream, config.APIKey, config.Headers = new(false), " key\n", map[string]string{"X-Title": "Clawgate"}
		client, emulator := serve(t, config, fine)
		emulator.Enforce(model.Rules{Key: "key"})
		complete(t, client, Request{Messages: hello.Messages, Tools: weather, CacheKey: "chat"})
		sent := lastRequest(emulator)
		var got []string
		for key, value := range sent.Fields {
			if !slices.Contains([]string{"model", "messages", "tools", "stream"}, key) {
				got = append(got, key+"="+string(value))
			}
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want || sent.Header.Get("X-Title") != "Clawgate" || sent.Header.Get("Content-Length") == "" {
			t.Errorf("sent %q, want %q; headers %v", got, want, sent.Header)
		}
	}
}

func TestHistoryIsArrangedForAnyTemplate(t *testing.T) {
	history := func() []Message {
		picture := []Image{{"image/png", []byte("pixels")}}
		return []Message{
			{Role: System, Text: "a"}, {Role: System, Text: "b"},
			{Role: User, Text: "c\xff", Images: picture}, {Role: Assistant, Text: " "}, {Role: System, Text: "d"},
			{Role: Assistant, Text: "e"}, {Role: Assistant, Calls: []Call{{ID: "1", Name: "x"}, {ID: "2", Name: "x"}}},
			{Role: Tool, CallID: "1", Text: "f", Images: picture}, {Role: Tool, CallID: "2"},
			{Role: User, Text: "g", Images: []Image{{"image/heic", []byte("pixels")}}},
		}
	}
	const note = "\n\n" + unseenImage
	for vision, want := range map[bool][]string{
		true:  {"system a\n\nb 0", "user c\ufffd\n\nd 1", "assistant e 0", "tool f 0", "tool (no output) 0", "user " + toolImages + "\n\ng" + note + " 1"},
		false: {"system a\n\nb 0", "user c\ufffd\n\nd" + note + " 0", "assistant e 0", "tool f 0", "tool (no output) 0", "user " + toolImages + "\n\ng" + note + note + " 0"},
	} {
		client, emulator := serve(t, Config{Vision: vision}, fine)
		emulator.Enforce(model.Rules{Alternate: true, TextOnly: !vision})
		req := Request{Messages: history()}
		complete(t, client, req)
		var got []string
		for _, m := range lastRequest(emulator).Messages {
			got = append(got, fmt.Sprint(m.Role, " ", m.Text, " ", m.Images))
		}
		if !slices.Equal(got, want) || !reflect.DeepEqual(req.Messages, history()) {
			t.Errorf("vision %v: sent %q, leaving %+v", vision, got, req.Messages)
		}
	}
}

func TestC34EarlierMessagesAreResentUnchanged(t *testing.T) {
	client, emulator := serve(t, Config{}, model.Reply{Reasoning: "Hm.", Calls: twoCalls})
	req := Request{Messages: hello.Messages, Tools: weather}
	for range 3 {
		req = answered(req, complete(t, client, req).Message)
	}
	sent := emulator.Requests()
	prefix := sent[1].Body[:bytes.LastIndexByte(sent[1].Body, ']')]
	if !bytes.HasPrefix(sent[2].Body, prefix) {
		t.Errorf("%s\ndoes not continue\n%s", sent[2].Body, prefix)
	}
}

func TestSchemasAreMadePlainForGemini(t *testing.T) {
	client, emulator := serve(t, Config{Provider: "gemini"}, fine)
	emulator.Enforce(model.Rules{KnownFieldsOnly: true})
	complete(t, client, Request{Messages: hello.Messages, CacheKey: "chat", Tools: NewToolset([]ToolSpec{
		{Name: "bare"},
		{Name: "tree", Schema: json.RawMessage(`{"properties":{"child":{"$ref":"#"}}}`)},
		{Name: "rich", Schema: json.RawMessage(`{"$schema":"x","additionalProperties":false,"$defs":{"n":{"type":"integer"}},"properties":{"definitions":{"$ref":"#/$defs/n"}}}`)},
	})})
	if sent := string(lastRequest(emulator).Tools); !strings.Contains(sent, `{"properties":{"definitions":{"type":"integer"}},"type":"object"}`) {
		t.Errorf("sent %s", sent)
	}
}

func TestFailedGuessIsForgotten(t *testing.T) {
	refusal := model.Reply{Status: 400, Error: "cannot discuss temperature"}
	client, emulator := serve(t, Config{}, refusal, refusal, fine)
	_, err := client.Complete(t.Context(), hello)
	wantError(t, err, refusal.Error)
	if complete(t, client, hello); lastRequest(emulator).Fields["temperature"] == nil {
		t.Errorf("sent %s", lastRequest(emulator).Body)
	}
}

func TestProxyIsUsed(t *testing.T) {
	direct, _ := serve(t, Config{}, fine)
	complete(t, newClient(t, Config{BaseURL: "http://127.0.0.1:0/v1/chat/completions/", Proxy: direct.primary.config.BaseURL}), hello)
}

func TestDialectIsInferred(t *testing.T) {
	for base, want := range map[string]string{
		"https://API.openai.com/v1": "openai", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1": "dashscope",
		"http://localhost:11434/v1": "ollama", "http://localhost:8080/v1": generic, "https://api.deepseek.com.example": generic,
	} {
		address, _ := url.Parse(base)
		if got, err := dialectOf("", address); err != nil || got.name != want {
			t.Errorf("%s: got %q, %v", base, got.name, err)
		}
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	for settings, want := range map[string]string{
		`"base_url":""`: "base_url is empty", `"base_url":"localhost:11434"`: "base_url is not", `"base_url":"http://h/?key=hunter2"`: "base_url has",
		`"model":" "`: "model is empty", `"api_key":"hunter2\nx"`: "api_key has", `"context_window":128`: "context_window is",
		`"context_window":4096,"max_output_tokens":4096`: "max_output_tokens is", `"temperature":3`: "temperature is",
		`"timeout_seconds":-1`: "timeout_seconds is", `"provider":"x"`: "provider", `"proxy":"me:hunter2@h"`: "proxy is",
		`"extra":{"stream":true}`: "extra.stream", `"headers":{"Key: hunter2":""}`: "headers has", `"fallback":"main"`: "fallback is", `"fallback":"x"`: "fallback is",
	} {
		config := Config{BaseURL: "http://127.0.0.1/v1", Model: "small"}
		if err := json.Unmarshal([]byte("{"+settings+"}"), &config); err != nil {
			t.Fatal(err)
		}
		_, err := New("main", map[string]Config{"main": config}, secret.Masker{})
		if err == nil || !strings.HasPrefix(err.Error(), "models.main."+want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error = %v", settings, err)
		}
	}
}

func TestOllamaIsNotTakenToHaveALargeWindow(t *testing.T) {
	for config, want := range map[*Config]int{
		{BaseURL: "http://127.0.0.1:11434/v1"}: 3072, {BaseURL: "http://127.0.0.1", Provider: "ollama"}: 3072,
		{BaseURL: "http://127.0.0.1:11434/v1", ContextWindow: 32768}: 32768 - 8192,
	} {
		if got := newClient(t, *config).Budget(); got != want {
			t.Errorf("%+v: budget %d, want %d", config, got, want)
		}
	}
}

func TestBudgetAndEstimates(t *testing.T) {
	for window, want := range map[int]int{0: 128_000 - 8192, 4096: 3072} {
		if got := newClient(t, Config{BaseURL: "http://127.0.0.1", ContextWindow: window}).Budget(); got != want {
			t.Errorf("window %d: budget %d, want %d", window, got, want)
		}
	}
	for want, m := range map[int]Message{
		100: {Text: strings.Repeat("a", 400)}, 300: {Text: strings.Repeat("7", 360)}, 200: {Text: strings.Repeat("天", 200)}, imageTokens: {Images: make([]Image, 1)},
	} {
		if got := EstimateTokens(m) - framingTokens; got != want {
			t.Errorf("estimated %d, want %d", got, want)
		}
	}
}
