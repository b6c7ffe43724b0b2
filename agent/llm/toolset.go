package llm

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A ToolSpec describes a tool to the model.
type ToolSpec struct {
	// Name is a letter and then up to 63 letters, digits, _ and -.
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments. Anything but a JSON object stands for no arguments.
	Schema json.RawMessage
}

// A Toolset is a list of tools, encoded once for any number of requests.
type Toolset struct {
	encoded []byte
	plain   func() []byte // for servers that take only part of JSON Schema
	flat    func() []byte // for /responses
	tokens  int
}

// NewToolset encodes specs, in their order. Without any it returns nil, which offers no tools.
func NewToolset(specs []ToolSpec) *Toolset {
	if len(specs) == 0 {
		return nil
	}
	type function struct {
		Name        string                     `json:"name"`
		Description string                     `json:"description,omitempty"`
		Parameters  map[string]json.RawMessage `json:"parameters"`
	}
	type tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	tools := make([]tool, len(specs))
	for i, spec := range specs {
		tools[i] = tool{"function", function{spec.Name, spec.Description, objectSchema(spec.Schema)}}
	}
	encoded := encodeParsed(tools)
	return &Toolset{
		encoded: encoded,
		tokens:  textTokens(string(encoded)),
		flat:    sync.OnceValue(func() []byte { return flatTools(encoded) }),
		plain: sync.OnceValue(func() []byte {
			var tools []map[string]any
			_ = json.Unmarshal(encoded, &tools) // our own encoding
			for _, tool := range tools {
				function := tool["function"].(map[string]any)
				s := simplifier{root: function["parameters"], refsLeft: 64}
				function["parameters"] = s.simplify(s.root)
			}
			return encodeParsed(tools)
		}),
	}
}

// encodedFor returns the tools in the form that a server demands, or nil for a nil Toolset.
func (t *Toolset) encodedFor(quirks quirk) []byte {
	switch {
	case t == nil:
		return nil
	case quirks.has(responsesAPI):
		return t.flat()
	case quirks.has(plainSchemas):
		return t.plain()
	}
	return t.encoded
}

// Tokens estimates what the tools add to each prompt. A nil Toolset adds none.
func (t *Toolset) Tokens() int {
	if t == nil {
		return 0
	}
	return t.tokens
}

// JSON returns the tools' definitions, or nothing for a nil Toolset.
func (t *Toolset) JSON() string {
	if t == nil {
		return ""
	}
	return string(t.encoded)
}

// objectSchema gives a schema the type and properties that providers insist on.
func objectSchema(raw json.RawMessage) map[string]json.RawMessage {
	var schema map[string]json.RawMessage
	if json.Unmarshal(bytes.ToValidUTF8(raw, nil), &schema) != nil || schema == nil {
		schema = map[string]json.RawMessage{}
	}
	delete(schema, "$schema")
	schema["type"] = json.RawMessage(`"object"`)
	if blank(schema["properties"]) {
		schema["properties"] = json.RawMessage("{}")
	}
	return schema
}

// encodeParsed encodes strings and parsed JSON, which cannot fail.
func encodeParsed(value any) []byte {
	var out bytes.Buffer
	_ = newEncoder(&out).Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

// A simplifier inlines a schema's references and drops the keywords that Gemini has refused.
type simplifier struct {
	root     any
	refsLeft int // bounds a recursive schema
}

func (s *simplifier) simplify(node any) any {
	switch node := node.(type) {
	case []any:
		plain := make([]any, len(node))
		for i, item := range node {
			plain[i] = s.simplify(item)
		}
		return plain
	case map[string]any:
		plain := s.resolve(node["$ref"])
		for _, key := range slices.Sorted(maps.Keys(node)) { // in order, so that the result is stable
			switch properties, isMap := node[key].(map[string]any); {
			case key == "properties" && isMap: // its keys are names, not keywords
				named := map[string]any{}
				for _, name := range slices.Sorted(maps.Keys(properties)) {
					named[name] = s.simplify(properties[name])
				}
				plain[key] = named
			case !strings.HasPrefix(key, "$") && key != "additionalProperties" && key != "definitions":
				plain[key] = s.simplify(node[key])
			}
		}
		return plain
	}
	return node
}

// resolve returns a simplified copy of what ref points to, or an empty schema.
func (s *simplifier) resolve(ref any) map[string]any {
	pointer, _ := ref.(string)
	if !strings.HasPrefix(pointer, "#") || s.refsLeft == 0 {
		return map[string]any{}
	}
	s.refsLeft--
	target, _ := s.root.(map[string]any)
	for _, step := range strings.Split(pointer, "/")[1:] {
		target, _ = target[step].(map[string]any)
	}
	return s.simplify(target).(map[string]any)
}
