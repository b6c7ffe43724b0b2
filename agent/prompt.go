package agent

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

var (
	//go:embed prompts/persona.md
	personaPrompt string
	//go:embed prompts/child.md
	childPrompt string
	//go:embed prompts/system.md
	systemPrompt string
	//go:embed prompts/toolless.md
	toollessPrompt string
	//go:embed prompts/closing.md
	closingPrompt string
)

// imageTurns is how many turns, the current one included, have their pictures sent.
const imageTurns = 5

// A frame is what a prompt holds beside the conversation.
type frame struct {
	system llm.Message
	// private says that system holds private data.
	private bool
	// tools are offered unless the conversation has references.
	tools, toolsWithRefs *llm.Toolset
}

// frame returns the one for a step that follows some past turns and takes in pending steps.
func (t *turn) frame(ctx context.Context, r recall, pending []store.Step) frame {
	enabled, state := t.enabled(ctx), t.state()
	parts := []string{cmp.Or(t.persona.Persona, personaPrompt), toollessPrompt}
	if slices.ContainsFunc(enabled, func(tool *tools.Tool) bool { return !tool.Hidden }) {
		parts[1] = systemPrompt
	}
	if t.isChild() {
		parts = append(parts, childPrompt)
	}
	private := false
	for _, feature := range t.Features {
		if feature.Guide != nil && slices.Contains(enabled, feature.Tools[0]) {
			guide := feature.Guide(state)
			parts, private = append(parts, guide), private || feature.PrivateGuide && guide != ""
		}
	}
	parts = append(parts, t.Task.Input.Instructions)
	var system strings.Builder
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			system.WriteString("\n\n" + part)
		}
	}
	f := frame{system: llm.Message{Role: llm.System, Text: t.Mask.Hide(system.String()[2:])}, private: private}
	f.tools, f.toolsWithRefs = t.offer(enabled, t.profiles(r.past, pending))
	return f
}

func (f frame) tokens() int { return llm.EstimateTokens(f.system) + f.toolsWithRefs.Tokens() }

// roomIn returns how many tokens of a model's prompt are left for the conversation.
func (a *Agent) roomIn(model *llm.Client) int {
	if model == nil {
		return 0
	}
	return model.Budget() - a.overhead()
}

// layOut lays a prompt out for the model, and reports whether it has cut any result.
func layOut(system llm.Message, recap []entry, p prompt, load func(path string) *llm.Image) (messages []llm.Message, cuts bool) {
	messages = append(make([]llm.Message, 0, 2+messagesIn(p.past)+len(p.current)), system)
	add := func(entries []entry, recent bool) {
		for _, e := range entries {
			for _, path := range e.images {
				if !recent {
					break // the text still says where the file is
				}
				if image := load(path); image != nil {
					e.Images = append(e.Images, *image)
				}
			}
			messages, cuts = append(messages, e.Message), cuts || e.cut > 0
		}
	}
	add(recap, false)
	for i, turn := range p.past {
		add(turn.entries, len(p.past)-i < imageTurns)
	}
	add(p.current, true)
	renameRepeatedCalls(messages)
	return messages, cuts
}

// renameRepeatedCalls makes call ids unique, as providers demand. A paused turn is
// not in the prompts of the turns that pass it, so they may have been given its ids.
func renameRepeatedCalls(messages []llm.Message) {
	latest := map[string]string{} // from a stored id to what its latest call is sent as
	for i := range messages {
		m := &messages[i]
		m.CallID = latest[m.CallID]
		for j, call := range m.Calls {
			id := call.ID
			if _, repeated := latest[id]; repeated {
				id = fmt.Sprintf("call_again_%d_%d", i, j)
				m.Calls = slices.Clone(m.Calls) // the history's cache shares them
				m.Calls[j].ID = id
			}
			latest[call.ID] = id
		}
	}
}
