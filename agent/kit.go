package agent

import (
	"context"
	"maps"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/profile"
)

// offersKept is more sets of tools than a busy gateway has in use.
const offersKept = 64

// ForeignTools is a source of tools that come and go.
type ForeignTools interface {
	// Tools returns those that a chat may use. It is called at every step.
	Tools(ctx context.Context, chat tools.Chat) []*tools.Tool
	// Await returns once it is known whether there is a tool of that name.
	Await(ctx context.Context, name string)
}

// A kit is the gateway's own tools, and the sets of tools that have lately been offered.
type kit struct {
	tools []*tools.Tool
	all   *tools.Registry
	// Whoever may use any tool has these two, but is offered them only when they can help.
	loader, references *tools.Tool
	offers             *lru.Cache[string, offer]
}

type offer struct {
	tools   []*tools.Tool
	encoded *llm.Toolset
}

func newKit(all []*tools.Tool, s *store.Store, mask secret.Masker) kit {
	offers, _ := lru.New[string, offer](offersKept) // fails only for a size below 1
	return kit{tools: all, all: tools.NewRegistry(mask, all...), loader: profile.Tool(all), references: referenceTool(s), offers: offers}
}

// enabled returns the tools that the turn may call.
func (t *turn) enabled(ctx context.Context) []*tools.Tool {
	all := slices.Clone(t.kit.tools)
	if t.Foreign != nil {
		all = append(all, t.Foreign.Tools(ctx, t.chat())...)
	}
	return t.permitted(all)
}

// permitted filters tools in place. A child has none that its parent lacks.
func (t *turn) permitted(all []*tools.Tool) []*tools.Tool {
	if t.persona.Executor == store.Naive {
		return nil
	}
	state := t.state()
	limits := [][]string{t.owner.Tools, t.persona.Tools, t.brief.Tools, t.ToolsOn[t.Conversation.Chat.Channel]}
	return slices.DeleteFunc(all, func(tool *tools.Tool) bool {
		leftOut := func(limit []string) bool { return limit != nil && !slices.ContainsFunc(limit, tool.Matches) }
		return tool.When != nil && !tool.When(state) || !tool.Inherent && slices.ContainsFunc(limits, leftOut)
	})
}

func (t *turn) registry(ctx context.Context) *tools.Registry {
	return tools.NewRegistry(t.Mask, append(t.enabled(ctx), t.kit.loader, t.kit.references)...)
}

// profiles returns those in force after some past turns and the steps that are about to be stored.
// They last for as long as a turn is sent intact, so they change only when the prompt's start does anyway.
func (t *turn) profiles(past []pastTurn, pending []store.Step) map[string]string {
	chosen := map[string]string{}
	for _, turn := range past[len(past)-intact(past, t.Conversation.FoldedTo):] {
		maps.Copy(chosen, turn.profiles)
	}
	maps.Copy(chosen, t.marks().After(pending).Profiles)
	return chosen
}

// offer returns the tools to tell the model of, without context_ref and with it.
func (t *turn) offer(enabled []*tools.Tool, profiles map[string]string) (_, withRefs *llm.Toolset) {
	offersAll := t.persona.OffersAll || t.brief.Tools != nil || t.ToolsOn[t.Conversation.Chat.Channel] != nil
	var offered []*tools.Tool
	more := false
	for _, tool := range enabled {
		switch {
		case tool.Hidden:
		case offersAll || profile.Offers(profiles, tool.Name):
			offered = append(offered, tool)
		default:
			more = true
		}
	}
	if more {
		offered = append(offered, t.kit.loader)
	}
	if len(offered) == 0 {
		return nil, nil
	}
	return t.kit.encode(offered), t.kit.encode(append(slices.Clip(offered), t.kit.references))
}

// base returns the tools that a plain turn is offered.
func (k kit) base() *llm.Toolset {
	base := slices.DeleteFunc(slices.Clone(k.tools), func(t *tools.Tool) bool { return t.Hidden || t.When != nil || !profile.Offers(nil, t.Name) })
	return k.encode(append(base, k.loader, k.references))
}

func (k kit) encode(offered []*tools.Tool) *llm.Toolset {
	var key strings.Builder
	for _, tool := range offered {
		key.WriteString(tool.Name)
		key.WriteByte(' ')
	}
	if known, ok := k.offers.Get(key.String()); ok && slices.Equal(known.tools, offered) {
		return known.encoded
	}
	specs := make([]llm.ToolSpec, len(offered))
	for i, tool := range offered {
		specs[i] = llm.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Schema()}
	}
	encoded := llm.NewToolset(specs)
	k.offers.Add(key.String(), offer{offered, encoded})
	return encoded
}

// Tools returns all the gateway's own tools.
func (a *Agent) Tools() []*tools.Tool {
	return append(slices.Clip(a.kit.tools), a.kit.loader, a.kit.references)
}
