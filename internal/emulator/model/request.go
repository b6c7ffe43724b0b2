package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A Request is a chat completion request as it was received.
type Request struct {
	Body     []byte
	Header   http.Header
	Fields   map[string]json.RawMessage // the body's top level
	Stream   bool
	Model    string
	Tools    json.RawMessage // nil if none were offered
	Messages []Message
	// Responses says that it came to /responses. Its items are given as the messages that they amount to.
	Responses bool

	wantsUsage     bool
	sealsReasoning bool
}

// A Message is one entry of a request's history.
type Message struct {
	Role      string
	Text      string // of all text parts
	Images    int
	Reasoning *string // reasoning_content; nil if the field was absent
	Calls     []Call
	CallID    string
	Raw       json.RawMessage
	Sealed    []string // the ids of the reasoning items that came with it
	Phase     string

	hasContent bool
	imageBytes int
}

// A Call is a tool call, in a request's history or in a reply.
type Call struct {
	ID        string // in a reply, the server fills in an empty one
	Name      string
	Arguments string

	signature string
}

// Last returns the newest message.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Open returns the messages since the last final answer, without the system message.
func (r Request) Open() []Message {
	for i, m := range slices.Backward(r.Messages) {
		if m.Role == "system" || m.Role == "assistant" && len(m.Calls) == 0 {
			return r.Messages[i+1:]
		}
	}
	return r.Messages
}

// Tokens is the prompt's size as this server counts it: a token for four
// bytes of messages and tools, and 1,000 for an image.
func (r Request) Tokens() int {
	size := len(r.Tools)
	for _, m := range r.Messages {
		size += len(m.Raw) - m.imageBytes + 4000*m.Images
	}
	return size / 4
}

func parseRequest(body []byte, header http.Header) (Request, error) {
	req := Request{Body: body, Header: header}
	var wire struct {
		Model         string
		Stream        bool
		StreamOptions struct {
			IncludeUsage bool `json:"include_usage"`
		} `json:"stream_options"`
		Messages []json.RawMessage
	}
	if err := errors.Join(json.Unmarshal(body, &wire), json.Unmarshal(body, &req.Fields)); err != nil {
		return req, fmt.Errorf("the body is not a valid request: %w", err)
	}
	req.Model, req.Stream, req.Tools = wire.Model, wire.Stream, req.Fields["tools"]
	req.wantsUsage = !wire.Stream || wire.StreamOptions.IncludeUsage
	for i, raw := range wire.Messages {
		m, err := parseMessage(raw)
		if err != nil {
			return req, fmt.Errorf("messages[%d]: %w", i, err)
		}
		req.Messages = append(req.Messages, m)
	}
	return req, nil
}

func parseMessage(raw json.RawMessage) (Message, error) {
	var wire struct {
		Role      string
		Content   any
		Reasoning *string `json:"reasoning_content"`
		CallID    string  `json:"tool_call_id"`
		Calls     []struct {
			ID, Type string
			Index    *int
			Function struct{ Name, Arguments string }
			Extra    struct {
				Google struct {
					Signature string `json:"thought_signature"`
				}
			} `json:"extra_content"`
		} `json:"tool_calls"`
	}
	if err := json.Unmarshal(raw, &wire); err != nil {
		return Message{}, err
	}
	m := Message{Role: wire.Role, Reasoning: wire.Reasoning, CallID: wire.CallID, Raw: raw, hasContent: wire.Content != nil}
	for _, c := range wire.Calls {
		if c.Type != "function" || c.Index != nil {
			return m, errors.New(`a tool call must have the type "function" and no index`)
		}
		m.Calls = append(m.Calls, Call{ID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments, signature: c.Extra.Google.Signature})
	}
	switch content := wire.Content.(type) {
	case nil:
	case string:
		m.Text = content
	case []any:
		for _, part := range content {
			if err := m.addPart(part); err != nil {
				return m, err
			}
		}
	default:
		return m, errors.New("content must be a string or an array of parts")
	}
	return m, nil
}

func (m *Message) addPart(value any) error {
	part, _ := value.(map[string]any)
	text, _ := part["text"].(string)
	image, _ := part["image_url"].(map[string]any)
	url, _ := image["url"].(string)
	switch {
	case part["type"] == "text" && text != "":
		m.Text += text
	case part["type"] == "image_url" && strings.HasPrefix(url, "data:image/") && strings.Contains(url, ";base64,"):
		m.Images++
		m.imageBytes += len(url)
	default:
		return errors.New("a content part must be non-empty text or an inline image")
	}
	return nil
}
