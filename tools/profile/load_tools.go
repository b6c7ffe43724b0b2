package profile

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

//go:embed load_tools.md
var description string

type arguments struct {
	Profile string `json:"profile" alias:"name,profiles"`
}

// Tool returns load_tools, which can add the profiles that are led by one of the given tools.
func Tool(all []*tools.Tool) *tools.Tool {
	var names []string
	for _, p := range profiles {
		lead := strings.Fields(p.tools)[0]
		if p.name != Skill && slices.ContainsFunc(all, func(t *tools.Tool) bool { return t.Name == lead }) {
			names = append(names, p.name)
		}
	}
	list := strings.Join(names, ", ")
	tool := tools.Tool{Name: "load_tools", Description: fmt.Sprintf(description, list), Reach: tools.Dialog, Replayable: true}
	return tools.New(tool, arguments{}, func(_ context.Context, _ tools.Env, a arguments) (tools.Result, error) {
		chosen := Select(a.Profile) // which also knows the names of tools
		for _, name := range names {
			if chosen[name] != "" || strings.Contains(strings.ToLower(a.Profile), name) {
				chosen[name] = "load_tools"
			}
		}
		if len(chosen) == 0 {
			return tools.Result{}, fmt.Errorf("profile must be one of %s", list)
		}
		return tools.Result{Text: "Those of its tools that you may use are now offered.", Marks: store.Marks{Profiles: chosen}}, nil
	})
}
