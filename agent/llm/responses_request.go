package llm

import (
	"cmp"
	"encoding/json"
	"maps"
)

// leastOutputCap is the lowest that /responses accepts.
const leastOutputCap = 16

// responsesSettings turns the fields of a chat completion into those of
// /responses, so that an entry's extra means the same on both.
func responsesSettings(fields map[string]any) {
	for _, name := range []string{"max_tokens", "max_completion_tokens"} {
		if fields["max_output_tokens"] == nil && fields[name] != nil {
			fields["max_output_tokens"] = fields[name]
		}
		delete(fields, name)
	}
	if limit, ours := fields["max_output_tokens"].(int); ours {
		fields["max_output_tokens"] = max(limit, leastOutputCap)
	}
	nest := func(name, outer, inner string) {
		if value := fields[name]; value != nil {
			group := map[string]any{inner: value}
			given, _ := fields[outer].(map[string]any)
			maps.Copy(group, given)
			fields[outer] = group
			delete(fields, name)
		}
	}
	nest("reasoning_effort", "reasoning", "effort")
	nest("verbosity", "text", "verbosity")
}

// An inputItem is a message, a call or a call's result.
type inputItem struct {
	Type      string `json:"type"`
	Role      Role   `json:"role,omitempty"`
	Content   any    `json:"content,omitempty"` // a string or []inputPart
	Phase     string `json:"phase,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    string `json:"output,omitempty"`
}

type inputPart struct {
	Type   string  `json:"type"`
	Text   string  `json:"text,omitempty"`
	Image  dataURL `json:"image_url,omitzero"`
	Detail string  `json:"detail,omitempty"`
}

// input returns arranged messages as the items of /responses. Reasoning goes
// back for the steps since the last answer: older items would fill the window unseen.
func (x *exchange) input(messages []Message) (items []any) {
	answered := -1
	for i, m := range messages {
		if m.Role == Assistant && len(m.Calls) == 0 {
			answered = i
		}
	}
	for i, m := range messages {
		switch m.Role {
		case Assistant:
			items = x.appendStep(items, m, i > answered && !x.quirks.has(staleReasoning))
		case Tool:
			items = append(items, inputItem{Type: "function_call_output", CallID: m.CallID, Output: resultText(m)})
		default:
			items = append(items, inputItem{Type: "message", Role: m.Role, Content: inputContent(x.userContent(m))})
		}
	}
	return items
}

// appendStep adds the items of an assistant message, in the order in which the
// model gave them. Only reasoning keeps its id: the server would look up the others'.
func (x *exchange) appendStep(items []any, m Message, withReasoning bool) []any {
	opaque := x.opaqueOf(m)
	reasonBefore := func(place int) {
		for _, sealed := range opaque.Sealed {
			if withReasoning && sealed.Place == place {
				items = append(items, sealed.Item)
			}
		}
	}
	reasonBefore(0)
	if m.Text != "" {
		items = append(items, inputItem{Type: "message", Role: Assistant, Content: m.Text, Phase: opaque.Phase})
	}
	for i, call := range m.Calls {
		reasonBefore(i + 1)
		items = append(items, inputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: cmp.Or(call.Arguments, "{}")})
	}
	return items
}

func inputContent(content any) any {
	parts, isList := content.([]wirePart)
	if !isList {
		return content
	}
	input := make([]inputPart, len(parts))
	for i, part := range parts {
		if input[i] = (inputPart{Type: "input_text", Text: part.Text}); part.Text == "" {
			input[i] = inputPart{Type: "input_image", Image: part.Image.URL, Detail: "auto"}
		}
	}
	return input
}

// flatTools returns encoded tools as /responses takes them. Unless told not
// to be strict, it would make every optional argument a required one.
func flatTools(encoded []byte) []byte {
	var tools []struct{ Function map[string]json.RawMessage }
	_ = json.Unmarshal(encoded, &tools) // our own encoding
	var flat []map[string]json.RawMessage
	for _, tool := range tools {
		tool.Function["type"], tool.Function["strict"] = json.RawMessage(`"function"`), json.RawMessage("false")
		flat = append(flat, tool.Function)
	}
	return encodeParsed(flat)
}
