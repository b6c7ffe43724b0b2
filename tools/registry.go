package tools

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
)

// maxComplaint bounds an error from Prepare, which may quote the model's text.
const maxComplaint = 1000

// A Registry holds the tools that a model may call. It is safe for concurrent use.
type Registry struct {
	mask         secret.Masker
	all, offered []*Tool
	byName       map[string]*Tool // folded names and aliases
}

// NewRegistry returns a registry whose results never show what mask hides. It
// panics if two tools answer to one name.
func NewRegistry(mask secret.Masker, tools ...*Tool) *Registry {
	r := &Registry{mask: mask, all: tools, byName: make(map[string]*Tool, len(tools))}
	for _, t := range tools {
		if !t.Hidden {
			r.offered = append(r.offered, t)
		}
		for _, name := range append([]string{t.Name}, t.Aliases...) {
			if r.byName[fold(name)] != nil {
				panic("two tools are named " + name)
			}
			r.byName[fold(name)] = t
		}
	}
	return r
}

// Has reports whether an entry of a list of tools, which may hold *, means any of these.
func (r *Registry) Has(entry string) bool {
	return slices.ContainsFunc(r.all, func(t *Tool) bool { return t.Matches(entry) })
}

// Offered returns the tools to tell the model about, in the order they were given.
func (r *Registry) Offered() []*Tool { return slices.Clone(r.offered) }

// Prepare checks a call's JSON arguments, fills in defaults and resolves paths.
// It has no side effects, and its error is written for the model to act on.
func (r *Registry) Prepare(name, arguments string, scope Scope) (*Call, error) {
	call, err := r.prepare(name, arguments, Env{Scope: scope, Mask: r.mask})
	if err != nil {
		return nil, errors.New(text.Excerpt(Printable(r.mask.Hide(err.Error())), maxComplaint))
	}
	return call, nil
}

func (r *Registry) prepare(name, arguments string, env Env) (*Call, error) {
	tool := r.byName[fold(name)]
	if tool == nil {
		names := make([]string, len(r.offered))
		for i, t := range r.offered {
			names[i] = t.Name
		}
		return nil, fmt.Errorf("there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
	}
	call := &Call{Tool: tool, Reach: tool.Reach, env: env}
	if err := call.bind(arguments); err != nil {
		return nil, fmt.Errorf("%s was not run: %w", tool.Name, err)
	}
	if proxy, ok := call.args.(Proxy); ok {
		if name, arguments := proxy.Forward(); name != "" {
			return r.prepare(name, arguments, env)
		}
	}
	return call, nil
}

// bind sets the call's arguments, and what a policy needs to know of them.
func (c *Call) bind(arguments string) error {
	object, err := parseObject(arguments)
	if err != nil {
		return err
	}
	if c.Tool.signature == nil {
		c.args = object
		return c.Tool.check(object)
	}
	c.args = c.Tool.newArgs()
	params, args := c.Tool.signature(), reflect.ValueOf(c.args).Elem()
	params.keepVerbatim(object, arguments)
	if err := params.decode(object, args); err != nil {
		return err
	}
	if n, ok := c.args.(Normalizer); ok {
		if err := n.Normalize(); err != nil {
			return err
		}
	}
	if r, ok := c.args.(Reacher); ok {
		c.Reach = r.Reach()
	}
	if f, ok := c.args.(Fetcher); ok {
		c.URL = f.Target()
	}
	if confiner, ok := c.args.(Confiner); ok {
		c.Confined = confiner.Confined()
	}
	if a, ok := c.args.(Addresser); ok {
		to, err := a.Address(c.env.Scope)
		if err != nil {
			return err
		}
		c.Abroad = to != c.env.Chat && !slices.Contains(c.env.OpenChats, to)
	}
	for _, p := range params {
		if !p.isPath() {
			continue
		}
		field := args.FieldByIndex(p.index)
		if p.required && field.String() == "" {
			return fmt.Errorf("%s is empty", p.name)
		}
		if p.absent && field.String() == "" {
			continue
		}
		access, err := c.env.judge(field.String(), p.kind == reflect.TypeFor[WritePath]())
		if err != nil {
			return fmt.Errorf("%s %w", p.name, err)
		}
		field.SetString(access.Path)
		c.Paths = append(c.Paths, access)
	}
	return nil
}

// fold makes the snake_case and camelCase spellings of a name equal.
func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}
