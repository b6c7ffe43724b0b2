package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// Rules are the demands of one provider. The zero Rules make only those that
// any provider may: calls paired with results, valid names, one leading system
// message, and so on.
type Rules struct {
	Key      string   // the API key to require
	Models   []string // the only ids that exist; nil is any, and no route that lists them
	Window   int      // the most that [Request.Tokens] may be; 0 is no limit
	Overflow Overflow // how a prompt past Window is refused
	// Reasoning is DeepSeek's rule: when tools are offered, each assistant
	// message has reasoning_content, and that of a call is unchanged.
	Reasoning bool
	// Signatures is Gemini's: each step's first call is signed, and the
	// signatures since the last user message must come back.
	Signatures bool
	// KnownFieldsOnly refuses vendor fields and elaborate schemas, as Gemini does.
	KnownFieldsOnly bool
	// ReasoningModel refuses max_tokens and temperature, as OpenAI's do.
	ReasoningModel bool
	// TextOnly refuses images.
	TextOnly bool
	// Alternate refuses two user or assistant messages in a row, as some chat templates do.
	Alternate bool
	// OtherAccount cannot read the reasoning that /responses has sealed.
	OtherAccount bool
}

const unsigned = "skip_thought_signature_validator"

var standardFields = []string{
	"model", "messages", "tools", "tool_choice", "stream", "stream_options", "max_tokens", "max_completion_tokens",
	"temperature", "top_p", "n", "stop", "response_format", "reasoning_effort",
}

func (r Rules) refusesKey(header http.Header) bool {
	return r.Key != "" && header.Get("Authorization") != "Bearer "+r.Key
}

func (r Rules) check(req Request, issued map[string]issue) error {
	if err := cmp.Or(r.checkFields(req), r.checkTools(req.Tools, req.Responses), checkPairs(req.Messages)); err != nil {
		return err
	}
	lastUser := -1
	for i, m := range req.Messages {
		if m.Role == "user" {
			lastUser = i
		}
	}
	for i, m := range req.Messages {
		err := r.checkMessage(m, req.Messages[:i])
		if err == nil && m.Role == "assistant" && r.Reasoning && req.Tools != nil {
			err = checkReasoning(m, issued)
		}
		if err == nil && len(m.Calls) > 0 && r.Signatures && i > lastUser {
			err = checkSignature(m.Calls[0], issued)
		}
		if err == nil && len(m.Calls) > 0 && req.Responses && !r.OtherAccount && i > lastUser {
			err = checkSealed(m, issued)
		}
		if err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	return nil
}

func (r Rules) checkFields(req Request) error {
	has := func(field string) bool { return req.Fields[field] != nil }
	switch {
	case !utf8.Valid(req.Body):
		return errors.New("the body is not UTF-8")
	case req.Model == "" || len(req.Messages) == 0:
		return errors.New("model and messages are required")
	case has("max_tokens") && has("max_completion_tokens"):
		return errors.New("max_tokens and max_completion_tokens cannot both be set")
	case has("stream_options") && !req.Stream:
		return errors.New("stream_options is only allowed when stream is true")
	case r.ReasoningModel && has("max_tokens"):
		return errors.New("unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead")
	case r.ReasoningModel && has("temperature") && string(req.Fields["temperature"]) != "1":
		return errors.New("unsupported value: 'temperature' can only be 1 with this model")
	}
	for field := range req.Fields {
		if r.KnownFieldsOnly && !slices.Contains(standardFields, field) {
			return fmt.Errorf("unknown name %q: cannot find field", field)
		}
	}
	return nil
}

func (r Rules) checkTools(raw json.RawMessage, flat bool) error {
	if raw == nil {
		return nil
	}
	type function struct {
		Name       string
		Parameters struct {
			Type       string
			Properties map[string]json.RawMessage
		}
	}
	var tools []struct {
		Type     string
		Function function
		Strict   *bool
		function
	}
	if err := json.Unmarshal(raw, &tools); err != nil {
		return fmt.Errorf("tools: %w", err)
	}
	if len(tools) == 0 || len(tools) > 128 {
		return errors.New("tools must have 1 to 128 entries")
	}
	seen := map[string]bool{}
	for _, tool := range tools {
		f := tool.Function
		if flat {
			f = tool.function
		}
		if flat && tool.Strict == nil {
			return fmt.Errorf("tool %q must say whether it is strict", f.Name)
		}
		if tool.Type != "function" || !validName(f.Name) || seen[f.Name] {
			return fmt.Errorf("tool %q must be a function with a valid name of its own", f.Name)
		}
		if f.Parameters.Type != "object" || f.Parameters.Properties == nil {
			return fmt.Errorf("the parameters of tool %q must be an object schema with properties", f.Name)
		}
		seen[f.Name] = true
	}
	for _, keyword := range []string{`"$ref":`, `"$schema":`, `"additionalProperties":`} {
		if r.KnownFieldsOnly && strings.Contains(string(raw), keyword) {
			return fmt.Errorf("unknown name %s cannot find field", keyword)
		}
	}
	return nil
}

func validName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && len(name) <= 64 && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789_-") == ""
}

// checkPairs wants each call answered at once, once, and in order.
func checkPairs(messages []Message) error {
	var open []Call
	for i, m := range messages {
		switch {
		case m.Role == "tool" && (len(open) == 0 || open[0].ID != m.CallID):
			return fmt.Errorf("messages[%d]: tool result %q does not answer the next open call", i, m.CallID)
		case m.Role == "tool":
			open = open[1:]
		case len(open) > 0:
			return fmt.Errorf("messages[%d]: call %q has no result before this message", i, open[0].ID)
		default:
			open = m.Calls
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("call %q has no result", open[0].ID)
	}
	return nil
}

func (r Rules) checkMessage(m Message, before []Message) error {
	switch {
	case !slices.Contains([]string{"system", "user", "assistant", "tool"}, m.Role):
		return fmt.Errorf("unknown role %q", m.Role)
	case m.Role == "system" && len(before) > 0:
		return errors.New("the system message must be the first")
	case len(m.Calls) == 0 && (!m.hasContent || m.Role == "assistant" && m.Text == ""):
		return fmt.Errorf("this %s message has no content", m.Role)
	case m.Images > 0 && (m.Role != "user" || r.TextOnly):
		return errors.New("image_url is not supported here")
	case r.Alternate && m.Role != "tool" && len(before) > 0 && before[len(before)-1].Role == m.Role:
		return errors.New("conversation roles must alternate")
	case r.KnownFieldsOnly && m.Reasoning != nil:
		return errors.New(`unknown name "reasoning_content": cannot find field`)
	}
	for i, call := range m.Calls {
		var arguments map[string]json.RawMessage
		switch {
		case call.ID == "" || len(call.ID) > 40 || slices.ContainsFunc(m.Calls[:i], func(c Call) bool { return c.ID == call.ID }):
			return fmt.Errorf("call id %q must be unique and have 1 to 40 characters", call.ID)
		case !validName(call.Name):
			return fmt.Errorf("call name %q is invalid", call.Name)
		case json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments == nil:
			return fmt.Errorf("invalid tool call arguments in %q", call.ID)
		}
	}
	return nil
}

func checkReasoning(m Message, issued map[string]issue) error {
	intact := m.Reasoning != nil
	if intact && len(m.Calls) > 0 {
		given, ours := issued[m.Calls[0].ID]
		intact = !ours || given.reasoning == *m.Reasoning
	}
	if !intact {
		return errors.New("the `reasoning_content` in the thinking mode must be passed back to the API")
	}
	return nil
}

// checkSignature is stricter than Gemini in one way: its own calls may not use
// the waiver, since a client that does so has lost a signature.
func checkSignature(call Call, issued map[string]issue) error {
	want := unsigned
	if issued[call.ID].first {
		want = signature(call.ID)
	}
	if call.signature != want {
		return fmt.Errorf("function call %q is missing its thought_signature", call.Name)
	}
	return nil
}

func signature(callID string) string { return "signed/" + callID }
