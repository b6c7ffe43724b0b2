package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
)

const (
	maxTools       = 500      // of one server
	maxDescription = 4000     // characters
	maxSchema      = 64 << 10 // bytes
)

// A catalog is a server's tools at one time. It does not change.
type catalog struct {
	tools    []*tool
	warnings []string
}

// A description is what is kept of a server's entry for a tool.
type description struct {
	own    string // the server's name for it
	text   string
	schema json.RawMessage // nil if it is too large
}

func (d *description) size() int { return len(d.text) + len(d.schema) }

// A tool can be called through either of its twins.
type tool struct {
	*description
	offered, hidden *tools.Tool
}

// list reads every page, but stops at one tool more than maxTools.
func (p *peer) list(ctx context.Context, s *session) (described []*description, _ error) {
	for t, err := range s.Tools(ctx, nil) {
		if offers := s.InitializeResult().Capabilities; err != nil && offers != nil && offers.Tools == nil {
			return nil, nil // it has only resources or prompts
		}
		if err != nil {
			return nil, err
		}
		if t.Name == "" || !p.takes(t.Name) {
			continue
		}
		d := &description{own: t.Name, text: text.Head(p.clean(strings.TrimSpace(cmp.Or(t.Description, t.Title))), maxDescription)}
		if d.schema = encode(p.cleanJSON(t.InputSchema)); len(d.schema) > maxSchema {
			d.schema = nil
		}
		if described = append(described, d); len(described) > maxTools {
			break
		}
	}
	return described, nil
}

// cleanJSON returns a copy of parsed JSON with its strings cleaned.
func (p *peer) cleanJSON(node any) any {
	switch node := node.(type) {
	case string:
		return p.clean(node)
	case []any:
		cleaned := make([]any, len(node))
		for i, item := range node {
			cleaned[i] = p.cleanJSON(item)
		}
		return cleaned
	case map[string]any:
		cleaned := make(map[string]any, len(node))
		for key, value := range node {
			cleaned[p.clean(key)] = p.cleanJSON(value)
		}
		return cleaned
	}
	return node
}

// newCatalog keeps those tools of the current catalog that have not changed. The caller holds the lock.
func (p *peer) newCatalog(described []*description) (c catalog) {
	if len(described) > maxTools {
		described = described[:maxTools]
		c.warnings = append(c.warnings, fmt.Sprintf("only its first %d tools are taken: choose some with includeTools", maxTools))
	}
	slices.SortStableFunc(described, func(a, b *description) int { return strings.Compare(a.own, b.own) })
	described = slices.CompactFunc(described, func(a, b *description) bool { return a.own == b.own })
	own, shown := make([]string, len(described)), make([]string, len(described))
	for i, d := range described {
		own[i], shown[i] = d.own, p.mask.Hide(d.own)
	}
	for _, name := range p.Include {
		if p.takes(name) && !slices.Contains(own, name) {
			c.warnings = append(c.warnings, fmt.Sprintf("includeTools names %q, which it does not have", name))
		}
	}
	known := make(map[string]*tool, len(p.catalog.tools))
	for _, t := range p.catalog.tools {
		known[t.offered.Name] = t
	}
	for i, name := range p.names.assign(p.prefix, shown) {
		switch d, old := described[i], known[name]; {
		case d.schema == nil:
			c.warnings = append(c.warnings, fmt.Sprintf("%s is left out, as its schema is over %d KiB", name, maxSchema>>10))
		case old != nil && old.own == d.own && old.text == d.text && bytes.Equal(old.schema, d.schema):
			c.tools = append(c.tools, old)
		default:
			c.tools = append(c.tools, p.newTool(name, d))
		}
	}
	return c
}

// newTool ignores the server's hints that a tool is read-only or idempotent, which nothing enforces.
func (p *peer) newTool(name string, d *description) *tool {
	offered := tools.Foreign(tools.Tool{Name: name, Description: d.text, Reach: tools.Anything, OwnTimeout: true}, d.schema, checker(d.schema),
		func(ctx context.Context, env tools.Env, arguments tools.Object) (tools.Result, error) {
			return p.call(ctx, env, d.own, arguments)
		})
	hidden := *offered
	hidden.Hidden = true
	return &tool{d, offered, &hidden}
}

func (p *peer) call(ctx context.Context, env tools.Env, name string, arguments tools.Object) (tools.Result, error) {
	if !p.serves(env.Chat) {
		return tools.Result{}, fmt.Errorf("this chat may not use the MCP server %s", p.Name)
	}
	if arguments == nil {
		arguments = tools.Object{} // servers refuse null
	}
	result, err := request(ctx, p, func(ctx context.Context, s *session) (*sdk.CallToolResult, error) {
		return s.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
	})
	if err != nil {
		return tools.Result{}, err
	}
	out := p.newPage(env)
	out.addResult(result)
	if result.IsError {
		return tools.Result{Text: "Error: " + cmp.Or(out.String(), "the tool failed, and gave no reason"), Failed: true}, nil
	}
	return tools.Result{Text: out.String()}, nil
}

// encode returns parsed JSON as compact text, with keys in order.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return bytes.TrimSpace(out.Bytes())
}
