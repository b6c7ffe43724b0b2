package tools

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
)

// Foreign completes t for a tool that another program describes and carries out.
// Its arguments are any JSON object that check accepts, and none is taken for a path.
func Foreign(t Tool, schema json.RawMessage, check func(Object) error, handle func(context.Context, Env, Object) (Result, error)) *Tool {
	t.schema = func() json.RawMessage { return schema }
	t.check = check
	t.handle = func(ctx context.Context, env Env, args any) (Result, error) { return handle(ctx, env, args.(Object)) }
	return &t
}

// An Object is a parsed JSON object, whose numbers are of type [json.Number].
type Object map[string]any

// arguments shows strings raw, and other values as JSON.
func (o Object) arguments() []Argument {
	var arguments []Argument
	for _, name := range slices.Sorted(maps.Keys(o)) {
		arguments = append(arguments, Argument{name, show(o[name])})
	}
	return arguments
}
