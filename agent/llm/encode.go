package llm

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	emptyResult  = "(no output)"
	emptyMessage = "(empty message)"
	unseenImage  = "[An image is left out here, because this model cannot view it.]"
	toolImages   = "[Images returned by the tool calls above.]"
	// signatureWaiver is what Gemini accepts on a call that it did not make.
	signatureWaiver = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
)

type wireMessage struct {
	Role             Role              `json:"role"`
	Content          any               `json:"content"` // a string or []wirePart
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []wireCall        `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
}

type wirePart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL dataURL `json:"url"`
	} `json:"image_url,omitzero"`
}

type wireCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type dataURL Image

func (u dataURL) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode([]byte("data:"+u.MediaType+";base64,"), u.Data), nil
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// encode returns the request's body: the SDK's small one, with the settings,
// tools and messages put in the place of its empty message list.
func (x *exchange) encode(fromSDK io.Reader) ([]byte, error) {
	frame, err := io.ReadAll(fromSDK)
	list := `"messages":`
	if x.quirks.has(responsesAPI) {
		list = `"input":`
	}
	head, tail, found := bytes.Cut(frame, []byte(list+"null"))
	if err != nil || !found {
		return nil, cmp.Or(err, errors.New("the SDK's request has no place for messages"))
	}
	settings, err := json.Marshal(x.settings(x.req, x.quirks))
	if err != nil {
		return nil, err
	}
	tools := x.req.Tools.encodedFor(x.quirks)

	body := bytes.NewBuffer(make([]byte, 0, len(frame)+len(settings)+len(tools)+encodedSize(x.req.Messages)))
	body.Write(head)
	if fields := settings[1 : len(settings)-1]; len(fields) > 0 {
		body.Write(fields)
		body.WriteByte(',')
	}
	if tools != nil {
		body.WriteString(`"tools":`)
		body.Write(tools)
		body.WriteByte(',')
	}
	body.WriteString(list)
	if messages := arrange(x.req.Messages); x.quirks.has(responsesAPI) {
		err = newEncoder(body).Encode(x.input(messages))
	} else {
		err = x.writeMessages(body, messages)
	}
	body.Write(tail)
	return body.Bytes(), err
}

func (x *exchange) writeMessages(body *bytes.Buffer, messages []Message) error {
	body.WriteByte('[')
	encoder := newEncoder(body)
	for i, m := range messages {
		if i > 0 {
			body.WriteByte(',')
		}
		if err := encoder.Encode(x.wire(m)); err != nil {
			return err
		}
		body.Truncate(body.Len() - 1) // the encoder's newline
	}
	return body.WriteByte(']')
}

// encodedSize guesses high enough that the body is seldom copied to grow.
func encodedSize(messages []Message) int {
	size := 0
	for _, m := range messages {
		size += 96 + len(m.Text) + len(m.Reasoning) + len(m.Opaque)
		for _, call := range m.Calls {
			size += 192 + len(call.Arguments) + len(call.Opaque)
		}
		for _, image := range m.Images {
			size += base64.StdEncoding.EncodedLen(len(image.Data))
		}
	}
	return size + size/8
}

// arrange returns history in the order that every chat template takes: one
// system message first, no role but "tool" twice in a row, no empty assistant
// message, and tools' images in a user message after the last result.
func arrange(history []Message) []Message {
	out := make([]Message, 0, len(history)+1)
	push := func(m Message) {
		if last := len(out) - 1; last >= 0 && out[last].Role == m.Role && m.Role != Tool && len(out[last].Calls) == 0 {
			earlier := out[last]
			m.Text, m.Images = paragraphs(earlier.Text, m.Text), slices.Concat(earlier.Images, m.Images)
			out = out[:last]
		}
		out = append(out, m)
	}
	var images []Image
	for i, m := range history {
		switch {
		case m.Role == Tool:
			images, m.Images = append(images, m.Images...), nil
		case m.Role != User && len(m.Calls) == 0 && strings.TrimSpace(m.Text) == "":
			continue
		case m.Role == System && len(out) > 0 && out[len(out)-1].Role != System:
			m.Role = User
		}
		push(m)
		if len(images) > 0 && (i+1 == len(history) || history[i+1].Role != Tool) {
			push(Message{Role: User, Text: toolImages, Images: images})
			images = nil
		}
	}
	return out
}

func paragraphs(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}

func (x *exchange) wire(m Message) *wireMessage {
	w := &wireMessage{Role: m.Role, ToolCallID: m.CallID}
	switch m.Role {
	case Assistant:
		w.Content = m.Text
		x.addReasoning(w, m)
		x.addCalls(w, m)
	case User:
		w.Content = x.userContent(m)
	default:
		w.Content = resultText(m)
	}
	return w
}

func resultText(m Message) string {
	if strings.TrimSpace(m.Text) == "" {
		return emptyResult
	}
	return m.Text
}

// opaqueOf returns what this endpoint, and no other, has stored with m.
func (x *exchange) opaqueOf(m Message) messageOpaque {
	if m.Origin != x.origin || len(m.Opaque) == 0 {
		return messageOpaque{}
	}
	var opaque messageOpaque
	_ = json.Unmarshal(m.Opaque, &opaque) // what cannot be read cannot be sent back
	return opaque
}

func (x *exchange) addReasoning(w *wireMessage, m Message) {
	opaque, reasoning := x.opaqueOf(m), ""
	if m.Origin == x.origin {
		reasoning = m.Reasoning
	}
	w.ReasoningDetails = opaque.Details
	if opaque.Echo || x.quirks.has(alwaysReasoning) {
		w.ReasoningContent = &reasoning
	}
}

func (x *exchange) addCalls(w *wireMessage, m Message) {
	w.ToolCalls = make([]wireCall, len(m.Calls))
	for i, call := range m.Calls {
		c := &w.ToolCalls[i]
		c.ID, c.Type, c.Function.Name, c.Function.Arguments = call.ID, "function", call.Name, cmp.Or(call.Arguments, "{}")
		if m.Origin == x.origin && !blank(call.Opaque) {
			c.ExtraContent = call.Opaque
		} else if i == 0 && x.quirks.has(signedCalls) {
			c.ExtraContent = json.RawMessage(signatureWaiver)
		}
	}
}

// userContent returns a plain string unless there is an image that the model can view.
func (x *exchange) userContent(m Message) any {
	var parts []wirePart
	for _, image := range m.Images {
		if !x.canView(image) {
			m.Text = paragraphs(m.Text, unseenImage)
			continue
		}
		part := wirePart{Type: "image_url"}
		part.Image.URL = dataURL(image)
		parts = append(parts, part)
	}
	switch hasText := strings.TrimSpace(m.Text) != ""; {
	case parts != nil && hasText:
		return slices.Insert(parts, 0, wirePart{Type: "text", Text: m.Text})
	case parts != nil:
		return parts
	case hasText:
		return m.Text
	}
	return emptyMessage
}

func (x *exchange) canView(image Image) bool {
	kind := image.MediaType
	return x.config.Vision && len(image.Data) > 0 && (kind == "image/jpeg" || kind == "image/png" ||
		kind == "image/gif" && !x.quirks.has(noGIF) || kind == "image/webp" && !x.quirks.has(noWebP))
}
