package agent

import (
	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/tools"
)

// A kit is some tools, and how they are offered to the model. context_ref always
// works, but takes room in a prompt only once there is a reference to read.
type kit struct {
	registry             *tools.Registry
	offer, offerWithRefs *llm.Toolset
}

func newKit(registry *tools.Registry, references *tools.Tool) kit {
	offer := func(registry *tools.Registry) *llm.Toolset {
		var specs []llm.ToolSpec
		for _, tool := range registry.Offered() {
			specs = append(specs, llm.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Schema()})
		}
		return llm.NewToolset(specs)
	}
	all := registry.With(references)
	return kit{all, offer(registry), offer(all)}
}
