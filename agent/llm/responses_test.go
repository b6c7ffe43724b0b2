package llm

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

func astra(config Config) Config {
	config.Provider, config.Model = "openai", "gpt-6-astra"
	return config
}

var checking = model.Reply{Reasoning: "Two cities, so two calls.", Text: "Let me look.", Calls: []model.Call{
	model.Tool("weather", map[string]any{"city": "Oslo"}), model.Tool("weather", map[string]any{"city": "北京"}),
}}

func TestResponsesCarryATurnWithToolsAndPictures(t *testing.T) {
	bothWays(t, func(t *testing.T, config Config) {
		config.Vision = true
		client, emulator := serve(t, astra(config), checking, model.Reply{Text: "Sunny in both, with a light wind.", Cached: 7}, fine)
		var shown preview
		req := Request{Tools: weather, OnDelta: shown.add, MaxTokens: 5, Messages: []Message{
			{Role: System, Text: "Be brief."}, {Role: User, Text: "And here?", Images: []Image{{"image/png", []byte("pixels")}}},
		}}
		step := complete(t, client, req).Message
		if want := (preview{checking.Text, checking.Reasoning}); shown != want || (preview{step.Text, step.Reasoning}) != want ||
			len(step.Calls) != 2 || step.Calls[1].Arguments != `{"city":"北京"}` {
			t.Fatalf("got %+v, and showed %+v", step, shown)
		}

		req = answered(req, step)
		reply, sent := complete(t, client, req), lastRequest(emulator)
		if m := sent.Messages; !sent.Responses || string(sent.Fields["store"]) != "false" || m[1].Images != 1 || m[1].Text != "And here?" ||
			len(m[2].Sealed) != 1 || m[2].Phase != "commentary" || m[4].Text != "Sunny, 21 degrees." {
			t.Errorf("sent %s", sent.Body)
		}
		if a := reply.Attempts[0]; a.Estimated || a.InputTokens != sent.Tokens() || a.CachedTokens != 7 || a.OutputTokens != 9 {
			t.Errorf("used %+v", a)
		}

		req.Messages = append(req.Messages, reply.Message, Message{Role: User, Text: "Thanks."})
		complete(t, client, req)
		if sent = lastRequest(emulator); strings.Contains(string(sent.Body), "rs_") || sent.Messages[5].Phase != "final_answer" || len(emulator.Requests()) != 3 {
			t.Errorf("the next turn sent %s", sent.Body)
		}
	})
}

func TestResponsesAreChosenWhenARefusalSaysSo(t *testing.T) {
	for name, config := range map[string]Config{
		"behind a relay": {Model: "gpt-6.1-sol"},
		"with an effort": {Provider: "openai", Model: "gpt-5.6", Extra: map[string]any{"reasoning_effort": "high", "verbosity": "low", "max_tokens": 99}},
	} {
		client, emulator := serve(t, config, checking, fine)
		req := Request{Messages: hello.Messages, Tools: weather}
		complete(t, client, answered(req, complete(t, client, req).Message))
		sent := emulator.Requests()
		if len(sent) != 3 || sent[0].Responses || !sent[2].Responses {
			t.Fatalf("%s: %d requests, the last of them %s", name, len(sent), lastRequest(emulator).Body)
		}
		if f := sent[2].Fields; config.Extra != nil && string(slices.Concat(f["reasoning"], f["text"], f["max_output_tokens"])) != `{"effort":"high"}{"verbosity":"low"}99` {
			t.Errorf("%s: sent %s", name, sent[2].Body)
		}
	}
	only := model.Reply{Status: 404, Error: "This model is only supported in v1/responses and not in v1/chat/completions."}
	client, emulator := serve(t, Config{Model: "gpt-5-pro"}, only, fine)
	if complete(t, client, hello); !lastRequest(emulator).Responses {
		t.Error("a model without chat completions was not called through /responses")
	}
}

func TestSealedReasoningGoesOnlyWhereItCanBeRead(t *testing.T) {
	client, emulator := serve(t, astra(Config{}), checking, fine)
	req := Request{Messages: hello.Messages, Tools: weather}
	req = answered(req, complete(t, client, req).Message)
	for _, config := range []Config{{}, {Provider: "openai", Model: "gpt-6.1-sol"}} {
		other, elsewhere := serve(t, config, fine)
		if complete(t, other, req); strings.Contains(string(lastRequest(elsewhere).Body), "rs_") {
			t.Errorf("another model was sent %s", lastRequest(elsewhere).Body)
		}
	}
	for _, changed := range []bool{true, false} {
		emulator.Enforce(model.Rules{OtherAccount: changed})
		if complete(t, client, req); (lastRequest(emulator).Messages[1].Sealed == nil) != changed {
			t.Errorf("account changed %v: sent %s", changed, lastRequest(emulator).Body)
		}
	}
}

func TestResponsesKeepTheOrderOfItems(t *testing.T) {
	reasoning := func(id string) string {
		return `{"type":"reasoning","id":"` + id + `","summary":[],"encrypted_content":"signed/` + id + `"},`
	}
	message := func(text string) string {
		return `{"type":"message","content":[{"type":"output_text","text":"` + text + `"}]},`
	}
	body := `{"status":"completed","error":null,"output":[` + reasoning("rs_1") + message("One.") + message("Two.") + reasoning("rs_2") +
		`{"type":"reasoning","id":"rs_unsealed","summary":[]},{"type":"function_call","call_id":"c","name":"weather","arguments":"{}"}]}`
	client, emulator := serve(t, astra(Config{}), model.Reply{Body: body}, fine)
	complete(t, client, answered(hello, complete(t, client, hello).Message))
	var items []struct{ ID, Content, Name, Output string }
	_ = json.Unmarshal(lastRequest(emulator).Fields["input"], &items)
	var got []string
	for _, item := range items {
		got = append(got, item.ID+item.Content+item.Name+item.Output)
	}
	if want := []string{"Hello", "rs_1", "One.\n\nTwo.", "rs_2", "weather", "Sunny, 21 degrees."}; !slices.Equal(got, want) {
		t.Errorf("sent %q, want %q", got, want)
	}
}

func TestResponsesFailAsChatCompletionsDo(t *testing.T) {
	wordy := NewToolset([]ToolSpec{{Name: "fetch", Description: "Mind the site's rate limit."}}) // which a failed response echoes
	for name, c := range map[string]struct {
		reply   model.Reply
		retried bool
		is      error
		says    string
	}{
		"cut":          {reply: model.Reply{Text: "Well", Fault: model.Cut}, retried: true},
		"dropped":      {reply: model.Reply{Text: "Well", Fault: model.Drop}, retried: true},
		"failed":       {reply: model.Reply{Text: "Well", Fault: model.ErrorChunk, Error: "Oops."}, retried: true},
		"rate limited": {reply: model.Reply{Fault: model.ErrorEvent, Code: "rate_limit_exceeded"}, retried: true},
		"overloaded":   {reply: overloaded, retried: true},
		"overflow":     {reply: model.Reply{Fault: model.ErrorData, Code: "context_length_exceeded"}, is: ErrContextOverflow},
		"flagged":      {reply: model.Reply{Fault: model.ErrorChunk, Code: "invalid_prompt", Error: "Flagged."}, is: ErrObjection, says: "Flagged."},
		"bad picture":  {reply: model.Reply{Fault: model.ErrorEvent, Code: "image_parse_error"}, is: ErrObjection},
		"filtered":     {reply: model.Reply{Text: "Well", Finish: "content_filter"}, is: ErrObjection},
		"wrong key":    {reply: model.Reply{Status: 401}, is: ErrBadKey},
		"no quota":     {reply: model.Reply{Fault: model.ErrorChunk, Code: "insufficient_quota"}, says: "no balance"},
		"endless":      {reply: model.Reply{Fault: model.Endless}, says: "4 MiB"},
		"another API":  {reply: model.Reply{Body: `{"hello":"world"}`}, says: "check base_url"},
	} {
		inBubble(t, name, astra(Config{}), []model.Reply{c.reply, fine}, func(t *testing.T, l *timeline) {
			var shown preview
			reply, err := l.Complete(t.Context(), Request{Messages: hello.Messages, Tools: wordy, OnDelta: shown.add})
			if !c.retried {
				wantError(t, err, c.says)
			}
			if c.retried && (reply.Message.Text != "Fine." || shown.text != "Fine.") || c.is != nil && !errors.Is(err, c.is) {
				t.Errorf("got %q, %v; showed %q", reply.Message.Text, err, shown.text)
			}
		})
	}
	long := model.Reply{Text: "Writing.", Pause: 200 * time.Second, Pace: 50 * time.Second, Finish: "length", Calls: []model.Call{{Name: "fetch", Arguments: `{"url":"` + strings.Repeat("a", 200)}}}
	inBubble(t, "a slow call is cut short", astra(Config{}), []model.Reply{long}, func(t *testing.T, l *timeline) {
		if reply := complete(t, l.Client, hello); !reply.Truncated || !strings.Contains(reply.Message.Calls[0].Problem, "output limit") || len(l.times) != 1 {
			t.Errorf("got %+v", reply)
		}
	})
}
