package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/tools"
)

// maxExpanded bounds the values in a schema once its references are followed.
const maxExpanded = 20_000

// checker returns a check of arguments against a schema. If that cannot be
// used, it accepts all, and leaves them to the server.
func checker(schema json.RawMessage) func(tools.Object) error {
	compiled := sync.OnceValue(func() *jsonschema.Resolved { return compile(schema) })
	return func(arguments tools.Object) error {
		if compiled() == nil {
			return nil
		}
		instance := map[string]any{} // the validator would take a json.Number for a string
		if len(arguments) > 0 {
			if err := json.Unmarshal(encode(arguments), &instance); err != nil {
				return fmt.Errorf("the arguments are out of range: %w", err)
			}
		}
		if err := compiled().Validate(instance); err != nil {
			return fmt.Errorf("the arguments do not fit its schema: %s", strings.TrimPrefix(err.Error(), "validating root: "))
		}
		return nil
	}
}

func compile(raw json.RawMessage) *jsonschema.Resolved {
	var root map[string]any
	if json.Unmarshal(raw, &root) != nil || root == nil {
		return nil
	}
	if version, _ := root["$schema"].(string); strings.Contains(version, "/draft-0") {
		root["$schema"] = "http://json-schema.org/draft-07/schema#"
	} else {
		delete(root, "$schema") // the validator refuses every spelling that it does not know
	}
	delete(root, "$id")
	var schema jsonschema.Schema
	if !(&walk{root, maxExpanded}).tame(root) || json.Unmarshal(encode(root), &schema) != nil {
		return nil
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil
	}
	return resolved
}

// A walk goes through a schema as the validator would. That follows references
// without limit, so a loop of them would overflow the stack and end the gateway.
type walk struct {
	root map[string]any
	left int
}

// tame reports whether a part of the schema is safe to validate with. It drops
// multipleOf, by which the validator would refuse 19.99 as no multiple of 0.01.
func (w *walk) tame(node any) bool {
	if w.left--; w.left < 0 {
		return false
	}
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			if !w.tame(item) {
				return false
			}
		}
	case map[string]any:
		if _, isKeyword := node["multipleOf"].(float64); isKeyword {
			delete(node, "multipleOf")
		}
		for key, value := range node {
			if pointer, isText := value.(string); isText && (key == "$id" || key == "$dynamicRef" || key == "$ref" && !w.follow(pointer)) {
				return false
			}
			if !w.tame(value) {
				return false
			}
		}
	}
	return true
}

// follow takes only plain pointers through objects, which are what generators write.
func (w *walk) follow(pointer string) bool {
	path, local := strings.CutPrefix(pointer, "#/")
	target := w.root
	for step := range strings.SplitSeq(path, "/") {
		target, _ = target[step].(map[string]any)
	}
	return local && target != nil && !strings.ContainsAny(path, "~%") && w.tame(target)
}
