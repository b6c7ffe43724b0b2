package agent

import (
	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// An entry is a step as it goes into a prompt. Its pictures are read only when it is sent.
type entry struct {
	llm.Message
	images []string
	tokens int
	// ref names the stored result of a tool, and cut, if not zero, is how many of its characters Text has.
	ref string
	cut int
	// kept marks the instructions of a skill, which are cut last.
	kept bool
}

func newEntry(m llm.Message, images []string) entry {
	weighed := m
	weighed.Images = make([]llm.Image, len(images))
	return entry{Message: m, images: images, tokens: llm.EstimateTokens(weighed)}
}

// cutTo returns a tool's entry with only so many characters of its result, and a pointer to the rest.
func (e entry) cutTo(keep int) entry {
	e.Text = text.Head(e.Text, keep) + "\n[Cut to fit the context window. All of it is in " + e.ref + ".]"
	cut := newEntry(e.Message, e.images)
	cut.ref, cut.cut = e.ref, keep
	return cut
}

func entriesOf(steps []store.Step) []entry {
	entries := make([]entry, len(steps))
	for i, step := range steps {
		d := step.Detail
		m := llm.Message{Role: llm.Role(step.Role), Text: step.Text, Reasoning: d.Reasoning, CallID: d.CallID, Origin: d.Origin, Opaque: d.Opaque}
		for _, call := range d.Calls {
			m.Calls = append(m.Calls, llm.Call(call))
		}
		if entries[i] = newEntry(m, d.Images); step.Role == store.RoleTool {
			entries[i].ref = referenceID(step.TaskID, step.Seq)
			entries[i].kept = d.Skill != ""
		}
	}
	return entries
}

func stepOf(m llm.Message) store.Step {
	detail := store.StepDetail{Reasoning: m.Reasoning, Origin: m.Origin, Opaque: m.Opaque}
	for _, call := range m.Calls {
		detail.Calls = append(detail.Calls, store.Call(call))
	}
	return store.Step{Role: store.RoleAssistant, Text: m.Text, Detail: detail}
}

func tokensOf(entries []entry) (n int) {
	for _, e := range entries {
		n += e.tokens
	}
	return n
}
