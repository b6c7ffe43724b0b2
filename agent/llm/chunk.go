package llm

import (
	"encoding/json"
	"strings"
)

// A chunk is a stream's event or a whole reply. The SDK's types drop several
// of these fields, and fail on the shapes that some servers give to others.
type chunk struct {
	Choices []struct {
		Delta        piece  `json:"delta"`
		Message      *piece `json:"message"`
		FinishReason string `json:"finish_reason"`
		Usage        *usage `json:"usage"` // Moonshot
	} `json:"choices"`
	Usage *usage `json:"usage"`
	Error any    `json:"error"`
}

// A piece is all or part of an assistant message.
type piece struct {
	Content          any               `json:"content"`
	Refusal          string            `json:"refusal"`
	ReasoningContent *string           `json:"reasoning_content"`
	Reasoning        any               `json:"reasoning"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details"`
	ToolCalls        []callPiece       `json:"tool_calls"`
}

type callPiece struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	ExtraContent *json.RawMessage `json:"extra_content"`
}

// arguments is JSON text, whether it came in a string, as it should, or bare.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = arguments(strings.ToValidUTF8(string(data), "\ufffd"))
	return nil
}

type usage struct {
	Input     float64      `json:"prompt_tokens"`
	Output    float64      `json:"completion_tokens"`
	Details   inputDetails `json:"prompt_tokens_details"`
	CacheHits float64      `json:"prompt_cache_hit_tokens"` // DeepSeek
	Cached    float64      `json:"cached_tokens"`           // Moonshot
}

type inputDetails struct {
	Cached float64 `json:"cached_tokens"`
}

// textOf returns the text in a string, or in an array of parts.
func textOf(content any) string {
	parts, isList := content.([]any)
	if !isList {
		text, _ := content.(string)
		return text
	}
	var joined strings.Builder
	for _, part := range parts {
		fields, _ := part.(map[string]any)
		joined.WriteString(textOf(fields["text"]))
	}
	return joined.String()
}
