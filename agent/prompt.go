package agent

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/text"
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

const (
	// imageTurns is how many turns, the current one included, have their pictures sent.
	imageTurns = 5
	// stubLength is what is left of a tool result that makes way for newer ones.
	stubLength = 200
)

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
	return model.Budget() - a.overhead
}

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

// A prompt is the part of a conversation that fits in the model's window.
type prompt struct {
	past    []pastTurn
	current []entry
	tokens  int
	// historyFrom is the position of the last turn that was left out, or zero.
	historyFrom int
}

// fit leaves out the oldest turns, whole, so that no call is parted from its
// result. It then frees a third of the room, because a boundary that moved
// every turn would defeat the provider's cache.
func fit(past []pastTurn, current []entry, room int) prompt {
	p := prompt{past: past, current: shorten(current, room)}
	p.tokens = tokensOf(p.current)
	for _, turn := range past {
		p.tokens += turn.tokens
	}
	if p.tokens <= room {
		return p
	}
	for len(p.past) > 0 && p.tokens > room*2/3 {
		p.tokens -= p.past[0].tokens
		p.historyFrom, p.past = p.past[0].position, p.past[1:]
	}
	return p
}

// shorten cuts a turn's tool results, oldest first, until the turn fits in room.
func shorten(entries []entry, room int) []entry {
	excess := tokensOf(entries) - room
	if excess <= 0 {
		return entries
	}
	entries = slices.Clone(entries)
	var order, last []int
	for i, e := range entries {
		if e.kept {
			last = append(last, i)
		} else {
			order = append(order, i)
		}
	}
	for _, i := range append(order, last...) {
		e := entries[i]
		length := utf8.RuneCountInString(e.Text)
		if e.Role != llm.Tool || excess <= 0 || length <= 2*stubLength {
			continue
		}
		// Keep the share that fits, less some for the note. The start may be denser than the rest, so check again.
		for keep := length; excess > 0 && keep > stubLength; {
			tokens := entries[i].tokens
			keep = max(stubLength, keep*(tokens-excess)/tokens-stubLength)
			entries[i] = e.cutTo(keep)
			excess -= tokens - entries[i].tokens
		}
	}
	return entries
}

// abridge reduces an ended turn to so many characters of its request and of its answer.
func abridge(entries []entry, keep int) []entry {
	var ends []entry
	for _, e := range []entry{entries[0], entries[len(entries)-1]} {
		if head := text.Head(e.Text, keep); head != e.Text {
			e.Text = head + "\n[Cut to fit the context window.]"
		}
		ends = append(ends, newEntry(llm.Message{Role: e.Role, Text: e.Text}, nil))
	}
	return ends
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
