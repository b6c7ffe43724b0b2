package api

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/store"
)

// A chatRequest holds those of OpenAI's parameters that are used, or that cannot be passed over without a wrong answer.
type chatRequest struct {
	Model         string       `json:"model"`
	Messages      chatMessages `json:"messages"`
	User          string       `json:"user"`
	Stream        bool         `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	N              int        `json:"n"`
	Tools          []struct{} `json:"tools"`
	Functions      []struct{} `json:"functions"`
	ResponseFormat struct {
		Type string `json:"type"`
	} `json:"response_format"`
}

type chatMessage struct {
	Role      string     `json:"role"`
	Content   content    `json:"content"`
	ToolCalls []struct{} `json:"tool_calls"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file"`
}

type chatMessages []chatMessage

func (m *chatMessages) UnmarshalJSON(data []byte) error {
	return decodeList(data, (*[]chatMessage)(m), maxMessages, "messages", "A request may hold %d messages.")
}

// content is a string, or a list of parts.
type content []part

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return decodeList(data, (*[]part)(c), maxParts, "messages", "A message may have %d parts.")
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (r *chatRequest) check() error {
	switch {
	case r.Model == "":
		return invalid("model", "model must name an agent, such as %s.", store.DefaultAgent)
	case r.N > 1:
		return invalid("n", "An agent gives one answer, so n must be 1.")
	case len(r.Tools)+len(r.Functions) > 0:
		return invalid("tools", "An agent calls its own tools, never the client's. Leave tools out.")
	case r.ResponseFormat.Type != "" && r.ResponseFormat.Type != "text":
		return invalid("response_format", "An agent's answer is text. Leave response_format out, and ask for the format in a message.")
	}
	return nil
}

func instructs(m chatMessage) bool { return m.Role == "system" || m.Role == "developer" }

// fill makes a submission's message of a request's. What the user has said since the last answer is
// the message itself. What came before is its history, unless the gateway keeps that for them.
func (s *submission) fill(messages []chatMessage) error {
	fresh := 0
	for i, m := range messages {
		if m.Role == "assistant" {
			fresh = i + 1
		}
	}
	var instructions, texts []string
	for i, m := range messages {
		param := fmt.Sprintf("messages[%d]", i)
		if !instructs(m) && m.Role != "user" && m.Role != "assistant" || len(m.ToolCalls) > 0 {
			return invalid(param, "A message must be from the system, developer, user or assistant, and hold no tool calls.")
		}
		if i < fresh && !instructs(m) && !s.From.Nameless() {
			continue
		}
		said, err := s.read(param+".content", m)
		switch {
		case err != nil:
			return err
		case strings.TrimSpace(said.Text) == "" && len(said.Attachments) == 0:
		case instructs(m):
			instructions = append(instructions, said.Text)
		case i < fresh:
			s.Message.Earlier = append(s.Message.Earlier, said)
		default:
			texts, s.Message.Attachments = append(texts, said.Text), append(s.Message.Attachments, said.Attachments...)
		}
	}
	if len(texts) == 0 {
		return invalid("messages", "messages must end with one from the user that is not empty.")
	}
	s.Message.Text, s.Message.Instructions = paragraphs(texts), paragraphs(instructions)
	return nil
}

func (s *submission) read(param string, m chatMessage) (store.Earlier, error) {
	said := store.Earlier{Assistant: m.Role == "assistant"}
	var texts []string
	for _, p := range m.Content {
		switch encoded := p.ImageURL.URL + p.File.Data; {
		case p.Type == "text" || p.Type == "refusal":
			texts = append(texts, p.Text+p.Refusal)
		case (p.Type == "image_url" || p.Type == "file") && m.Role == "user" && encoded != "":
			attachment, err := s.attach(param, p.File.Name, encoded)
			if err != nil {
				return said, err
			}
			said.Attachments = append(said.Attachments, attachment)
		default:
			return said, invalid(param, "A part must be text or, from the user, an image_url with a data: URL or a file with file_data.")
		}
	}
	said.Text = paragraphs(texts)
	return said, s.count(said.Text)
}

const paragraphBreak = "\n\n"

// paragraphs joins the texts that are not empty.
func paragraphs(texts []string) string {
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), paragraphBreak)
}
