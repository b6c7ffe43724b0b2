package team

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

const maxSteps = 20

type planArgs struct {
	Goal  string   `json:"goal" alias:"task" jsonschema:"what is wanted, with all that the workers need to know"`
	Steps []string `json:"steps"`
}

func (a *planArgs) Normalize() error {
	switch {
	case blank(a.Goal):
		return errors.New("goal is empty")
	case len(a.Steps) == 0 || len(a.Steps) > maxSteps:
		return fmt.Errorf("give 1 to %d steps", maxSteps)
	case slices.ContainsFunc(a.Steps, blank):
		return errors.New("a step is empty")
	}
	return nil
}

// planTool is all there is to the plan executor. A failure comes back as the
// call's result, so revising the plan is the loop's ordinary next step.
func (t *team) planTool() *tools.Tool {
	tool := starter("plan")
	tool.Inherent = true
	tool.When = func(turn *tools.Turn) bool { return turn.Agent.Executor == store.Plan && !turn.IsChild() }
	return tools.New(tool, planArgs{}, func(_ context.Context, env tools.Env, a planArgs) (tools.Result, error) {
		s := script{Mode: planned, Timeout: defaultTimeout}
		for i, step := range a.Steps {
			s.Parts = append(s.Parts, part{Label: fmt.Sprint(i+1, ". ", text.Excerpt(env.Mask.Hide(step), maxLabel)), Step: step})
		}
		return s.start(env, t.say("Plan"), a.Goal)
	})
}
