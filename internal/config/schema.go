package config

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/channels"
)

// Schema returns the JSON Schema of the file, for editors. It knows keys and types; [Load] checks the rest.
func Schema() (*jsonschema.Schema, error) {
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[channels.ID](): {Types: []string{"string", "integer"}},
		reflect.TypeFor[scalar]():      {Types: []string{"string", "number", "boolean"}},
	}}
	entry, err := jsonschema.For[mcpEntry](options)
	if err != nil {
		return nil, err
	}
	entry.AdditionalProperties = nil // other clients' keys are passed over
	options.TypeSchemas[reflect.TypeFor[MCPBlock]()] = &jsonschema.Schema{Type: "object", AdditionalProperties: entry}
	schema, err := jsonschema.For[Config](options)
	if err != nil {
		return nil, err
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "Clawgate's config.json"
	requireNothing(schema)
	return schema, nil
}

// requireNothing leaves it to [Load] to miss a key, as variables and other keys can stand in for one.
func requireNothing(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	s.Required = nil
	requireNothing(s.AdditionalProperties)
	for _, member := range s.Properties {
		requireNothing(member)
	}
}
