package agent

import (
	"slices"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/store"
)

// UsageOf accounts for requests that were made to a model for an agent.
func UsageOf(agent, purpose string, attempts []llm.Attempt) (calls []store.Usage) {
	for _, attempt := range attempts {
		calls = append(calls, store.Usage{
			Agent: agent, Purpose: purpose, Model: attempt.Model, Status: attempt.Status,
			InputTokens: attempt.InputTokens, OutputTokens: attempt.OutputTokens, CachedTokens: attempt.CachedTokens,
			Estimated: attempt.Estimated, DurationMS: attempt.Duration.Milliseconds(),
		})
	}
	return calls
}

// usage accounts for the attempts at one request, and completes its recipe with how the last of them ended.
func (t *turn) usage(purpose string, recipe store.Recipe, reply llm.Reply, failure error) []store.Usage {
	if failure != nil {
		recipe.Error = t.Mask.Hide(failure.Error())
	} else {
		reply.Message.Text = t.Mask.Hide(reply.Message.Text)
		recipe.Unstored, recipe.Answered = append(slices.Clip(recipe.Unstored), stepOf(reply.Message)), true
	}
	calls := UsageOf(t.persona.Name, purpose, reply.Attempts)
	for i := range calls {
		if calls[i].Recipe = &recipe; i < len(calls)-1 {
			calls[i].Recipe = &store.Recipe{Retried: true}
		}
	}
	return calls
}

// recipeOf describes a request of the loop, which ends with steps that are still pending.
func (t *turn) recipeOf(request llm.Request, recap []entry, p prompt, pending []store.Step) store.Recipe {
	recipe := store.Recipe{System: request.Messages[0].Text, Tools: request.Tools.JSON(), Stored: len(t.Steps), Unstored: pending, Cuts: cutsIn(p.current)}
	for _, e := range recap {
		recipe.Recap = e.Text
	}
	plain := func(s store.Span) bool { return s.Cuts == nil && s.Ends == 0 }
	for _, turn := range p.past {
		if n := len(recipe.Past) - 1; n >= 0 && plain(recipe.Past[n]) && plain(turn.span) && recipe.Past[n].Fold == turn.span.Fold {
			recipe.Past[n].To = turn.position
		} else {
			recipe.Past = append(recipe.Past, turn.span)
		}
	}
	return recipe
}

// cutsIn returns what is left of each entry that has been cut, or nil.
func cutsIn(entries []entry) (cuts map[int]int) {
	for i, e := range entries {
		if e.cut == 0 {
			continue
		}
		if cuts == nil {
			cuts = map[int]int{}
		}
		cuts[i] = e.cut
	}
	return cuts
}
