package mcp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/tools"
)

const actions = "list_servers, connect, disconnect, list_tools, call_tool, list_resources, read_resource, list_prompts, get_prompt"

//go:embed mcp.md
var managerDescription string

type arguments struct {
	Action          string       `json:"action" jsonschema:"list_servers, connect, disconnect, list_tools, call_tool, list_resources, read_resource, list_prompts or get_prompt"`
	Server          string       `json:"server_id,omitempty" alias:"server"`
	Tool            string       `json:"tool_name,omitempty" alias:"tool"`
	Arguments       tools.Object `json:"arguments,omitempty" alias:"args"`
	Resource        string       `json:"resource_uri,omitempty" alias:"uri"`
	Prompt          string       `json:"prompt_name,omitempty" alias:"prompt"`
	PromptArguments tools.Object `json:"prompt_arguments,omitempty"`

	hub *Hub
}

func (h *Hub) newManager() *tools.Tool {
	return tools.New(tools.Tool{Name: "mcp", Description: managerDescription, Reach: tools.Anything, OwnTimeout: true}, arguments{hub: h}, h.manage)
}

func (a *arguments) Normalize() error {
	a.Action = strings.ToLower(strings.TrimSpace(a.Action))
	switch {
	case !slices.Contains(strings.Split(actions, ", "), a.Action):
		return errors.New("action must be one of " + actions)
	case a.Action != "list_servers" && a.Server == "":
		return errors.New("server_id is required; list_servers gives the ids")
	case a.Action == "call_tool" && a.Tool == "":
		return errors.New("tool_name is required")
	case a.Action == "read_resource" && a.Resource == "":
		return errors.New("resource_uri is required")
	case a.Action == "get_prompt" && a.Prompt == "":
		return errors.New("prompt_name is required")
	}
	return nil
}

// Reach spares an approval for the actions that only read what the hub knows already.
func (a *arguments) Reach() tools.Reach {
	if a.Action == "list_servers" || a.Action == "list_tools" {
		return tools.Local
	}
	return tools.Anything
}

// Forward has call_tool judged and run as the tool itself, which a chat's
// registry has only if the chat may use it.
func (a *arguments) Forward() (name, arguments string) {
	if a.Action != "call_tool" {
		return "", ""
	}
	if p := a.hub.find(a.Server); p != nil {
		if t := p.find(a.Tool); t != nil {
			return t.offered.Name, string(encode(a.Arguments))
		}
	}
	// No tool's name has a space, so this is refused as unknown before anyone is asked to approve it.
	return fmt.Sprintf("%s on the MCP server %s", a.Tool, a.Server), ""
}

// find returns the server that has an id as its name, or else as its tools' prefix.
func (h *Hub) find(id string) (found *peer) {
	for _, p := range h.peers {
		if p.Name == id {
			return p
		}
		if fold(p.prefix) == fold(id) {
			found = p
		}
	}
	return found
}

// find returns the tool that has a name on the server, or else in the gateway.
func (p *peer) find(name string) (found *tool) {
	for _, t := range p.listed() {
		if t.own == name {
			return t
		}
		if t.offered.Name == name {
			found = t
		}
	}
	return found
}

func (h *Hub) manage(ctx context.Context, env tools.Env, a arguments) (tools.Result, error) {
	if a.Action == "list_servers" {
		var lines []string
		for _, p := range h.peers {
			if p.openTo(env.Scope) {
				lines = append(lines, p.summary())
			}
		}
		return tools.Result{Text: cmp.Or(strings.Join(lines, "\n"), "This chat has no MCP servers.")}, nil
	}
	p := h.find(a.Server)
	if p == nil || !p.openTo(env.Scope) {
		return tools.Result{}, fmt.Errorf("this chat has no MCP server %q; list_servers gives the ids", a.Server)
	}
	out := p.newPage(env)
	var err error
	switch a.Action {
	case "connect":
		err = p.reconnect(ctx)
		out.addf("%s", p.summary())
	case "disconnect":
		p.turn(errDisconnected)
		out.addf("%s", p.summary())
	case "list_tools":
		err = p.listTools(out, a.Tool)
	case "list_resources":
		err = p.listResources(ctx, out)
	case "read_resource":
		err = p.readResource(ctx, out, a.Resource)
	case "list_prompts":
		err = p.listPrompts(ctx, out)
	case "get_prompt":
		err = p.getPrompt(ctx, out, a)
	}
	return tools.Result{Text: cmp.Or(out.String(), "There are none.")}, err
}

// openTo reports whether the chat may use the server, and the agent's list of tools has any of its.
func (p *peer) openTo(scope tools.Scope) bool {
	if !p.serves(scope.Chat) {
		return false
	}
	if scope.Turn == nil || scope.Turn.Agent.Tools == nil {
		return true
	}
	return slices.ContainsFunc(scope.Turn.Agent.Tools, func(entry string) bool {
		return entry == "*" || strings.HasPrefix(strings.ToLower(entry), strings.ToLower(p.prefix)+separator) || // it may list none
			slices.ContainsFunc(p.listed(), func(t *tool) bool { return t.offered.Matches(entry) })
	})
}

// summary leaves out why a server is down, which may tell of the host.
func (p *peer) summary() string {
	s := p.status()
	return line(p.Name, string(s.State), fmt.Sprint("tools: ", s.Tools), p.clean(p.Description))
}

func (p *peer) listTools(out *page, only string) error {
	if only != "" {
		t := p.find(only)
		if t == nil {
			return fmt.Errorf("the MCP server %s has no tool %q", p.Name, only)
		}
		out.addf("%s\n%s\n%s", t.offered.Name, t.text, t.schema)
		return nil
	}
	out.addf("%s", p.summary())
	for _, t := range p.listed() {
		out.addf("%s", line(t.offered.Name, p.brief(t.text)))
	}
	return nil
}
