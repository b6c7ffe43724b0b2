package policy

import (
	"os"
	"slices"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/shell"
)

// A Custom policy is a list of rules. It does not change, so it can be shared.
type Custom struct {
	rules []rule // the last is the default, and matches every call
}

type rule struct {
	tools  []string
	paths  []pattern
	action Action
	text   string // its place and content, for approvers
}

// AllowsCommands reports whether the policy lets commands run unasked.
func (c *Custom) AllowsCommands() bool {
	return c.ruleFor(&tools.Call{Tool: shell.Tool(shell.Config{})}).action == Allow
}

func (c *Custom) ruleFor(call *tools.Call) rule {
	return c.rules[slices.IndexFunc(c.rules, func(r rule) bool { return slices.ContainsFunc(r.tools, call.Tool.Matches) && r.reaches(call) })]
}

// reaches applies the rule's paths, if it is a file tool's call. A command's
// working directory says nothing of what the command touches.
func (r rule) reaches(call *tools.Call) bool {
	if len(r.paths) == 0 || len(call.Paths) == 0 || call.Reach != tools.Local {
		return true
	}
	test := pattern.touches
	if r.action == Allow {
		test = pattern.covers
	}
	matches := 0
	for _, access := range call.Paths {
		on := target{Access: access, scope: call.Scope(), tree: readsTree(call.Tool, access.Path)}
		if slices.ContainsFunc(r.paths, func(p pattern) bool { return test(p, on) }) {
			matches++
		}
	}
	return matches == len(call.Paths) || matches > 0 && r.action != Allow
}

// readsTree reports whether the tool may show the content of files below path.
func readsTree(tool *tools.Tool, path string) bool {
	if tool.Name != "grep" {
		return false
	}
	info, err := os.Stat(path)
	return err != nil || info.IsDir()
}
