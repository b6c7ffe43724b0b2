package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

var responsesFields = []string{
	"model", "input", "instructions", "tools", "tool_choice", "parallel_tool_calls", "stream", "stream_options", "store", "include",
	"max_output_tokens", "reasoning", "text", "temperature", "top_p", "prompt_cache_key", "service_tier", "metadata", "truncation",
}

// needsResponses reports whether OpenAI refuses a chat completion for having both tools and reasoning.
func needsResponses(req Request) bool {
	is := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(req.Model, p) })
	}
	effort := string(req.Fields["reasoning_effort"])
	return req.Tools != nil && (is("gpt-6-astra", "gpt-6.1-sol") ||
		effort != `"none"` && (is("gpt-5.6", "gpt-6-sol", "gpt-6-luna") || effort != "" && is("gpt-5.4", "gpt-5.5")))
}

func parseResponsesRequest(body []byte, header http.Header) (Request, error) {
	req := Request{Body: body, Header: header, Responses: true}
	var wire struct {
		Model         string
		Stream        bool
		StreamOptions map[string]any `json:"stream_options"`
		Cap           *int           `json:"max_output_tokens"`
		Reasoning     struct{ Effort string }
		Input         []json.RawMessage
	}
	if err := errors.Join(json.Unmarshal(body, &wire), json.Unmarshal(body, &req.Fields)); err != nil {
		return req, fmt.Errorf("the body is not a valid request: %w", err)
	}
	req.Model, req.Stream, req.Tools = wire.Model, wire.Stream, req.Fields["tools"]
	req.sealsReasoning = wire.Reasoning.Effort != "none"
	for field := range req.Fields {
		if !slices.Contains(responsesFields, field) {
			return req, fmt.Errorf("unknown parameter: '%s'", field)
		}
	}
	switch {
	case wire.StreamOptions["include_usage"] != nil:
		return req, errors.New("unknown parameter: 'stream_options.include_usage'")
	case wire.Cap != nil && *wire.Cap < 16:
		return req, errors.New("invalid 'max_output_tokens': expected a value >= 16")
	case req.sealsReasoning && (req.Fields["temperature"] != nil || req.Fields["top_p"] != nil):
		return req, errors.New("unsupported parameter: 'temperature' and 'top_p' are not supported with this model")
	}
	var list itemList
	for i, raw := range wire.Input {
		if err := list.add(raw); err != nil {
			return req, fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	req.Messages = list.messages
	return req, list.dangling()
}

// An itemList gathers input items into messages.
type itemList struct {
	messages []Message
	sealed   []string // reasoning that awaits the item which followed it
}

func (l *itemList) dangling() error {
	if l.sealed != nil {
		return fmt.Errorf("item '%s' of type 'reasoning' was provided without its required following item", l.sealed[0])
	}
	return nil
}

func (l *itemList) add(raw json.RawMessage) error {
	var item struct {
		Type, ID, Status, Role, Phase, Name, Arguments string
		Content                                        any
		Output                                         *string
		Summary                                        []struct{ Type, Text string }
		CallID                                         string `json:"call_id"`
		Encrypted                                      string `json:"encrypted_content"`
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&item); err != nil {
		return err
	}
	m := Message{Role: item.Role, Phase: item.Phase, Raw: raw}
	switch item.Type {
	case "reasoning":
		if item.Summary == nil || item.Encrypted != signature(item.ID) {
			return fmt.Errorf("item with id '%s' lacks its summary or its content: items are not persisted", item.ID)
		}
		l.sealed = append(l.sealed, item.ID)
		return nil
	case "function_call":
		m.Role, m.Calls = "assistant", []Call{{ID: item.CallID, Name: item.Name, Arguments: item.Arguments}}
	case "function_call_output":
		if m.Role, m.CallID, m.hasContent = "tool", item.CallID, item.Output != nil; m.hasContent {
			m.Text = *item.Output
		}
	case "message", "":
		if err := m.addInput(item.Content); err != nil {
			return err
		}
	default:
		return fmt.Errorf("invalid value: '%s'", item.Type)
	}
	if m.Role != "assistant" {
		l.messages = append(l.messages, m)
		return l.dangling()
	}
	m.Sealed, l.sealed = l.sealed, nil
	if n := len(l.messages); n > 0 && l.messages[n-1].Role == m.Role && m.Calls != nil {
		step := &l.messages[n-1]
		step.Calls, step.Sealed, step.Raw = append(step.Calls, m.Calls...), append(step.Sealed, m.Sealed...), slices.Concat(step.Raw, raw)
		return nil
	}
	l.messages = append(l.messages, m)
	return nil
}

func (m *Message) addInput(content any) error {
	m.Text, m.hasContent = content.(string)
	parts, _ := content.([]any)
	for _, value := range parts {
		part, _ := value.(map[string]any)
		switch kind := part["type"]; {
		case kind == "input_text" && m.Role != "assistant", kind == "output_text" && m.Role == "assistant":
			part["type"] = "text"
		case kind == "input_image":
			part["type"], part["image_url"] = "image_url", object{"url": part["image_url"]}
		default:
			return fmt.Errorf("invalid value: '%v'", kind)
		}
		if err := m.addPart(part); err != nil {
			return err
		}
		m.hasContent = true
	}
	return nil
}

// checkSealed is stricter than OpenAI, whose models only get worse without the reasoning of their turn.
func checkSealed(m Message, issued map[string]issue) error {
	if first := m.Calls[0].ID; issued[first].sealed && !slices.Contains(m.Sealed, reasoningID(first)) {
		return fmt.Errorf("call %q was provided without its required 'reasoning' item", first)
	}
	return nil
}

func reasoningID(callID string) string { return "rs_" + callID }
