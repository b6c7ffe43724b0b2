package tools

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A signature is a tool's parameters, in the order of its argument struct.
type signature []parameter

type parameter struct {
	name      string
	spellings []string // its name and aliases, folded
	index     []int    // of its field
	kind      reflect.Type
	required  bool
	offered   bool
	absent    bool // a path that has no default
	verbatim  bool
}

func signatureOf(args reflect.Type) signature {
	var params signature
	for _, field := range reflect.VisibleFields(args) {
		if !field.IsExported() || field.Anonymous {
			continue
		}
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		p := parameter{
			name:      name,
			spellings: []string{fold(name)},
			index:     field.Index,
			kind:      field.Type,
			required:  option != "omitempty",
			offered:   field.Tag.Get("offer") != "no",
			absent:    field.Tag.Get("default") == "none",
			verbatim:  field.Tag.Get("verbatim") == "yes",
		}
		if aliases, ok := field.Tag.Lookup("alias"); ok {
			p.spellings = append(p.spellings, strings.Split(fold(aliases), ",")...)
		}
		params = append(params, p)
	}
	return params
}

func (p parameter) isPath() bool {
	return p.kind == reflect.TypeFor[ReadPath]() || p.kind == reflect.TypeFor[WritePath]()
}

// String lists the offered parameters.
func (s signature) String() string {
	var names []string
	for _, p := range s {
		if p.offered {
			names = append(names, p.name)
		}
	}
	return strings.Join(names, ", ")
}

// schemaOf panics if args has a field that JSON cannot hold.
func schemaOf(args reflect.Type, params signature) json.RawMessage {
	own := map[reflect.Type]*jsonschema.Schema{}
	for _, p := range params {
		kind := p.kind
		for kind.Kind() == reflect.Slice && !reflect.PointerTo(kind).Implements(reflect.TypeFor[Value]()) {
			kind = kind.Elem()
		}
		if value, ok := reflect.TypeAssert[Value](reflect.New(kind)); ok {
			own[kind] = value.Schema()
		}
	}
	schema, err := jsonschema.ForType(args, &jsonschema.ForOptions{TypeSchemas: own})
	if err != nil {
		panic(fmt.Errorf("infer schema: %w", err))
	}
	for _, p := range params {
		if !p.offered {
			delete(schema.Properties, p.name)
		}
	}
	simplify(schema)
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(fmt.Errorf("encode schema of %s: %w", args, err))
	}
	return encoded
}

// simplify drops the keywords that cost tokens in every prompt, and that some
// model servers refuse.
func simplify(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	s.AdditionalProperties = nil
	if types := slices.DeleteFunc(s.Types, func(t string) bool { return t == "null" }); len(types) == 1 {
		s.Type, s.Types = types[0], nil
	}
	simplify(s.Items)
	for _, property := range s.Properties {
		simplify(property)
	}
}
