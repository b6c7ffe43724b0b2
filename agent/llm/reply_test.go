package llm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

func TestEveryStyleGivesTheSameMessage(t *testing.T) {
	bothWays(t, func(t *testing.T, config Config) {
		client, emulator := serve(t, config, fine)
		rapid.Check(t, func(r *rapid.T) {
			prose := rapid.StringMatching(`[a-z天🙂][a-z天🙂 "\\\n]{0,20}`)
			want := model.Reply{
				Text: prose.Draw(r, "text"), Reasoning: prose.Draw(r, "reasoning"),
				ChunkSize: rapid.IntRange(1, 20).Draw(r, "size"), KeepAlives: rapid.SampledFrom([]int{0, 400}).Draw(r, "keep-alives"),
			}
			for _, bit := range rapid.SliceOfN(rapid.IntRange(0, 15), 0, 4).Draw(r, "styles") {
				want.Style |= 1 << bit
			}
			for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"weather", "clock"}), 0, 3).Draw(r, "calls") {
				want.Calls = append(want.Calls, model.Tool(name, map[string]any{"at": map[string]any{"city": prose.Draw(r, "city")}}))
			}
			emulator.Script(model.Replies(want))
			var shown preview
			reply, err := client.Complete(t.Context(), Request{Messages: hello.Messages, Tools: weather, OnDelta: shown.add})
			got := reply.Message
			same := func(g Call, w model.Call) bool {
				return g.Name == w.Name && g.Arguments == w.Arguments && g.Problem == ""
			}
			if err != nil || shown != (preview{want.Text, want.Reasoning}) || shown != (preview{got.Text, got.Reasoning}) || !slices.EqualFunc(got.Calls, want.Calls, same) {
				r.Fatalf("got %+v, shown as %+v, error %v", got, shown, err)
			}
			if _, err := client.Complete(t.Context(), answered(hello, got)); err != nil {
				r.Fatalf("the reply is refused as history: %v", err)
			}
		})
	})
}

func TestHandWrittenStreams(t *testing.T) {
	calls := func(deltas ...string) (body string) {
		for _, delta := range deltas {
			body += `data: {"choices":[{"delta":{"tool_calls":[` + delta + "]}}]}\n\n"
		}
		return body + `data: {"choices":[{"finish_reason":"tool_calls"}]}`
	}
	for name, test := range map[string]struct{ body, want string }{
		"byte order mark and CRLF": {"\ufeffdata:{\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\r\n\r\ndata:[DONE]\r\n", "Hi"},
		"null error":               {`data: {"error":null,"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`, "Hi"},
		"invalid UTF-8":            {`data: {"choices":[{"delta":{"content":"H` + "\xff" + `"},"finish_reason":"stop"}]}`, "H\ufffd"},
		"indented document":        {"{\n \"choices\": [\n{\"message\": {\"refusal\": \"No.\"}}\n]\n}\n", "No."},
		"no output":                {`data: {"choices":[{"delta":{"content":" \n"},"finish_reason":"stop"}]}`, ""},
		"interleaved calls": {calls(
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{"}},{"index":1,"id":"2","function":{"name":"b"}}`,
			`{"index":1,"function":{"arguments":"{\"n\":2}"}}`, `{"index":0,"function":{"arguments":"}"}}`), `a{}b{"n":2}`},
		"id and name repeated": {calls(
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"n\":"}}`, `{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}`,
			`{"index":0,"id":"1","function":{"name":"a","arguments":"}"}}`, `{"index":0,"id":"1","function":{"name":"a","arguments":""}}`), `a{"n":{}}`},
		"signature first": {calls(`{"extra_content":{"s":1}}`, `{"id":"1","function":{"name":"a"}}`), `a{}{"s":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := serve(t, Config{}, model.Reply{Body: test.body})
			m := complete(t, client, hello).Message
			for _, call := range m.Calls {
				m.Text += call.Name + call.Arguments + string(call.Opaque) + call.Problem
			}
			if m.Text != test.want {
				t.Errorf("got %q, want %q", m.Text, test.want)
			}
		})
	}
}

func TestBadCallsAreMadeSafe(t *testing.T) {
	for name, test := range map[string]struct {
		call            model.Call
		finish, problem string
	}{
		"no arguments": {call: model.Call{Name: "a"}},
		"long id":      {call: model.Call{Name: "a", ID: strings.Repeat("x", 41)}},
		"broken":       {call: model.Call{Name: "a", Arguments: `{"x":`}, problem: `Received: {"x":`},
		"two objects":  {call: model.Call{Name: "a", Arguments: `{"x":1}{"x":2}`}, problem: "exactly one"},
		"array":        {call: model.Call{Name: "a", Arguments: `[1]`}, problem: "JSON object"},
		"odd name":     {call: model.Call{Name: "天气<|call|>" + strings.Repeat("x", 70)}, problem: "no tool named"},
		"no name":      {call: model.Call{Arguments: "{}"}, problem: "no tool named"},
		"cut off":      {call: model.Call{Name: "a", Arguments: `{"x":"lo`}, finish: "length", problem: "output limit"},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := serve(t, Config{}, model.Reply{Calls: []model.Call{test.call}, Finish: test.finish})
			reply := complete(t, client, hello)
			call := reply.Message.Calls[0]
			if call.Arguments != "{}" || !strings.Contains(call.Problem, test.problem) || (call.Problem == "") != (test.problem == "") || reply.Truncated != (test.finish != "") {
				t.Errorf("got %+v", reply)
			}
			complete(t, client, answered(hello, reply.Message))
		})
	}
}

func TestCallIDIsNotReusedAcrossSteps(t *testing.T) {
	client, _ := serve(t, Config{}, model.Reply{Calls: []model.Call{{ID: "call_0", Name: "a"}}})
	first := complete(t, client, hello).Message
	second := complete(t, client, answered(hello, first)).Message
	if first.Calls[0].ID != "call_0" || second.Calls[0].ID == "call_0" {
		t.Errorf("ids are %q and %q", first.Calls[0].ID, second.Calls[0].ID)
	}
}

func TestUsage(t *testing.T) {
	for style, estimated := range map[model.Style]bool{0: false, model.RunningUsage: false, model.NoUsage: true} {
		client, emulator := serve(t, Config{}, model.Reply{Text: strings.Repeat("word ", 20), Cached: 3, Style: style})
		got := complete(t, client, hello).Attempts[0]
		want := Attempt{Model: "small", InputTokens: lastRequest(emulator).Tokens(), OutputTokens: 26, CachedTokens: 3, Status: StatusOK}
		if estimated {
			want = Attempt{Model: "small", InputTokens: 6, OutputTokens: 25, Estimated: true, Status: StatusOK}
		}
		if got.Duration = 0; got != want {
			t.Errorf("style %b: got %+v, want %+v", style, got, want)
		}
	}
	for _, field := range []string{"prompt_cache_hit_tokens", "cached_tokens"} {
		client, _ := serve(t, Config{}, model.Reply{Body: fmt.Sprintf(`{"choices":[{"message":{}}],"usage":{"prompt_tokens":9,%q:4}}`, field)})
		if got := complete(t, client, hello).Attempts[0]; got.CachedTokens != 4 {
			t.Errorf("%s: got %+v", field, got)
		}
	}
}

func filtered(content string, chunkSize int) (result, shown preview) {
	filter := thinkFilter{show: shown.add}
	for piece := range slices.Chunk([]rune(content), chunkSize) {
		filter.write(string(piece))
	}
	result.text, result.reasoning = filter.finish()
	return result, shown
}

func TestInlineThinking(t *testing.T) {
	tests := map[string]preview{
		"<think>a</think>\n\nb":                     {"b", "a"},
		"\n<thinking>a</think></thinking>b":         {"b", "a</think>"},
		"<thought>never closed":                     {"", "never closed"},
		"pre-filled\n</think>\n\nb":                 {"b", "pre-filled\n"},
		"</think>b":                                 {"b", ""},
		"a\n<think>b</think>c":                      {"a\nc", "b"},
		"`x`\n<think>b</think>c":                    {"`x`\nc", "b"},
		"```\nx\n```\n<think>b</think>c":            {"```\nx\n```\nc", "b"},
		"<think>a</think>It ends in\n</think>, see": {"It ends in\n</think>, see", "a"},
	}
	for _, answer := range []string{
		"Use `<think>` and `</think>`.", "```xml\n<think>a</think>\n```", "~~~\n</think>\n~~~", "````\n```\n<think>a</think>\n````",
		"Models write <think>this</think> first.", "It ends with </think> always.", "The tag:\n<think>\nopens it.", "1 < 2 <thin", "    indented`",
	} {
		tests[answer] = preview{text: answer}
	}
	for content, want := range tests {
		for size := 1; size <= len(content); size++ {
			if got, shown := filtered(content, size); got != want || shown.text != want.text {
				t.Fatalf("%q in chunks of %d: got %q, shown as %q, want %q", content, size, got, shown, want)
			}
		}
	}
}

func TestThinkingDoesNotDependOnChunks(t *testing.T) {
	token := rapid.SampledFrom([]string{"<think>", "</think>", "<thinking>", "</thinking>", "<", "`", "```", "~", "\n", " ", "a", "天"})
	rapid.Check(t, func(r *rapid.T) {
		content := strings.Join(rapid.SliceOf(token).Draw(r, "tokens"), "")
		want, _ := filtered(content, len(content)+1)
		if got, _ := filtered(content, rapid.IntRange(1, 9).Draw(r, "size")); got != want || !utf8.ValidString(got.text) {
			r.Fatalf("%q: got %q, want %q", content, got, want)
		}
	})
}

func TestReasoningDetailsAreMergedAndSentBack(t *testing.T) {
	bothWays(t, func(t *testing.T, config Config) {
		client, emulator := serve(t, config, model.Reply{Reasoning: "Look it up.", ChunkSize: 3, Style: model.ReasoningDetails, Calls: []model.Call{{Name: "a"}}})
		complete(t, client, answered(hello, complete(t, client, hello).Message))
		var sent map[string]json.RawMessage
		err := json.Unmarshal(lastRequest(emulator).Messages[1].Raw, &sent)
		want := `[{"index":0,"signature":"signed/reasoning","text":"Look it up.","type":"reasoning.text"}]`
		if err != nil || string(sent["reasoning_details"]) != want || sent["reasoning_content"] != nil {
			t.Errorf("sent %s, error %v", sent, err)
		}
	})
}
