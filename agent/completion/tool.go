package completion

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

//go:embed completion.md
var description string

// Feature returns the completion tool and its checks. People may read a failure, so it is in their language.
func Feature(s *store.Store, language locale.Language) agent.Feature {
	c := checker{s, language}
	tool := tools.Tool{Name: "completion", Description: description, Reach: tools.Local, Replayable: true}
	return agent.Feature{Tools: []*tools.Tool{tools.New(tool, arguments{Action: "register"}, c.handle)}, Verify: c.verify}
}

type arguments struct {
	Action string `json:"action,omitempty"`
	Terms
}

func (a *arguments) Normalize() error {
	switch a.Action = strings.ToLower(a.Action); a.Action {
	case "register":
		if len(a.Checks) == 0 {
			return errors.New("checks is empty")
		}
	case "update":
	case "status", "clear":
		a.Terms = Terms{}
	default:
		return errors.New("action must be register, update, status or clear")
	}
	return a.Validate()
}

func (c checker) handle(_ context.Context, env tools.Env, a arguments) (tools.Result, error) {
	old := contractOf(env.Turn)
	if a.Action == "status" {
		return tools.Result{Text: Describe(old)}, nil
	}
	for _, check := range a.Checks {
		if check.kind() == ManifestDone && check.ManifestID != "" {
			if m, err := c.store.Manifest(env.Turn.Conversation.ID, store.ParseManifestID(check.ManifestID)); m == nil {
				return tools.Result{}, errors.Join(err, fmt.Errorf("this conversation has no manifest %q", check.ManifestID))
			}
		}
	}
	if a.Action == "clear" || a.Action == "update" && len(a.Checks) > 0 {
		old.Checks = nil
	}
	next, err := amend(env.Turn, old.Checks, a.Terms)
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{Text: Describe(*next), Marks: store.Marks{Contract: next}}, nil
}

// Describe words a contract for the model.
func Describe(contract store.Contract) string {
	if len(contract.Checks) == 0 {
		return "There is no contract: nothing will be checked."
	}
	lines := []string{"These are checked when you give your answer:"}
	for _, check := range contract.Checks {
		if check.Type == BatchDone {
			check.Type = ManifestDone // the name that the model knows
		}
		lines = append(lines, strings.TrimSpace("- "+check.Type+" "+check.Target))
	}
	return strings.Join(lines, "\n")
}
