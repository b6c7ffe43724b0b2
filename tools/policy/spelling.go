package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/tools"
)

// CheckTools returns an error if a rule names no tool, and so would never apply.
// Names with "__" are those of MCP servers' tools, which come and go.
func (c *Custom) CheckTools(known []*tools.Tool) error {
	for i, r := range c.rules {
		for _, entry := range r.tools {
			if !strings.Contains(entry, "__") && !names(entry, known) {
				return fmt.Errorf("rule %d: %q matches no tool: the nearest is %s, and MCP tools are named SERVER__TOOL", i+1, entry, nearest(entry, known))
			}
		}
	}
	return nil
}

// CheckForeign returns an error if a rule names an MCP tool that is not among those which servers have now. That is
// worth only a warning, as a server may be down. An entry that begins with * is a precaution, and need match none.
func (c *Custom) CheckForeign(known []*tools.Tool) error {
	for i, r := range c.rules {
		for _, entry := range r.tools {
			switch {
			case !strings.Contains(entry, "__"), strings.HasPrefix(entry, "*"), names(entry, known):
			case len(known) == 0:
				return fmt.Errorf("rule %d: %q matches nothing, as there is no MCP tool now", i+1, entry)
			default:
				return fmt.Errorf("rule %d: %q matches none of the MCP tools that there are now: the nearest is %s", i+1, entry, nearest(entry, known))
			}
		}
	}
	return nil
}

func names(entry string, known []*tools.Tool) bool {
	return slices.ContainsFunc(known, func(t *tools.Tool) bool { return t.Matches(entry) })
}

// nearest returns the tool whose name or alias has most pairs of letters in common with entry, for its length.
func nearest(entry string, known []*tools.Tool) (name string) {
	entry = " " + strings.ToLower(entry) + " " // so that the ends count
	best := -1.0
	for _, t := range known {
		for _, spelling := range append([]string{t.Name}, t.Aliases...) {
			spelling = " " + spelling + " "
			shared := 0
			for i := range len(spelling) - 1 {
				if strings.Contains(entry, spelling[i:i+2]) {
					shared++
				}
			}
			if score := float64(shared) / float64(len(spelling)+len(entry)); score > best {
				name, best = t.Name, score
			}
		}
	}
	return name
}
