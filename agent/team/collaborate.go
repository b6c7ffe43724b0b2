package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/tools"
)

const maxRoles, maxRounds = 8, 10

var defaultRoles = map[mode][]role{
	together:   {"coder", "researcher", "writer"},
	sequential: {"planner", "coder", "reviewer"},
	debate:     {"researcher", "reviewer"},
}

// A role names a participant. It is given as a name, as {role} or as {agent}.
type role string

func (*role) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: "a role as for spawn, or an agent's name"}
}

func (r *role) Set(value any) error {
	if object, ok := tools.Unquoted(value).(map[string]any); ok {
		var names []any
		for key, name := range object {
			if key != "role" && key != "agent" {
				return fmt.Errorf("may only name a role or an agent, and has %q; define a persona with agent_catalog first", key)
			}
			if name != nil && name != "" {
				names = append(names, name)
			}
		}
		if len(names) == 1 {
			value = names[0]
		}
	}
	name, ok := value.(string)
	if !ok {
		return errors.New("must name one role or agent; agent_catalog lists them")
	}
	*r = role(name)
	return nil
}

type collaborateArgs struct {
	Mode      mode   `json:"mode,omitempty"`
	Task      string `json:"task"`
	Roles     []role `json:"roles,omitempty" alias:"agents,participants"`
	MaxRounds int    `json:"max_rounds,omitempty" alias:"rounds"`
	Timeout   int    `json:"timeout,omitempty" jsonschema:"seconds for each participant"`
}

func (a *collaborateArgs) Normalize() error {
	if a.Mode = mode(strings.ToUpper(strings.TrimSpace(string(a.Mode)))); len(a.Roles) == 0 {
		a.Roles = defaultRoles[a.Mode]
	}
	switch {
	case defaultRoles[a.Mode] == nil:
		return errors.New("mode must be TEAM, SEQUENTIAL or DEBATE")
	case blank(a.Task):
		return errors.New("task is empty")
	case len(a.Roles) > maxRoles:
		return fmt.Errorf("there may be at most %d roles", maxRoles)
	case a.Mode == debate && len(a.Roles) != 2:
		return errors.New("a debate takes two roles")
	case a.Mode == debate && (a.MaxRounds < 1 || a.MaxRounds > maxRounds):
		return fmt.Errorf("max_rounds must be from 1 to %d", maxRounds)
	}
	return checkTimeout(a.Timeout)
}

func (t *team) collaborateTool() *tools.Tool {
	defaults := collaborateArgs{Mode: together, MaxRounds: 3, Timeout: defaultTimeout}
	return tools.New(starter("collaborate"), defaults, func(_ context.Context, env tools.Env, a collaborateArgs) (tools.Result, error) {
		var cast []part
		for i, r := range a.Roles {
			name, err := t.roster.Hire(env.Turn, string(r))
			if err != nil {
				return tools.Result{}, err
			}
			p := part{Agent: name, Label: name}
			if slices.ContainsFunc(cast, func(other part) bool { return other.Agent == name }) {
				p.Label = fmt.Sprint(name, " ", i+1)
			}
			cast = append(cast, p)
		}
		s := script{Mode: a.Mode, Timeout: a.Timeout, Parts: cast}
		writer, _ := t.roster.Hire(env.Turn, "writer") // without that role, the conversation's agent writes
		label := t.say("Chain")
		switch a.Mode {
		case together:
			s.Parts, label = append(s.Parts, part{Agent: writer, Label: t.say("Merging")}), t.say("Team")
		case debate:
			s.Parts, label = nil, t.say("Debate")
			for turn := range 2 * a.MaxRounds {
				side := cast[turn%2]
				s.Parts = append(s.Parts, part{Agent: side.Agent, Label: t.say("%s, round %d", side.Label, turn/2+1)})
			}
			s.Parts = append(s.Parts, part{Agent: writer, Label: t.say("Summing up")})
		}
		return s.start(env, label, a.Task)
	})
}
