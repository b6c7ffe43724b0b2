// Package dialog has the tools with which the model speaks to people.
// They return what is to be said, and the loop says it.
package dialog

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/tools"
)

const maxOptions = 10

// needs are the values of required_for.
var needs = []string{"scope", "credentials", "safety", "artifact", "decision", "skill"}

//go:embed user_input.md
var userInputDescription string

// Tools returns message, user_input and final_answer. The last is not offered, since a
// plain reply means the same, but some models and skills call it.
func Tools() []*tools.Tool {
	return []*tools.Tool{
		messageTool(),
		tools.New(tools.Tool{
			Name: "user_input", Description: fmt.Sprintf(userInputDescription, maxOptions),
			Reach: tools.Dialog, Replayable: true,
		}, questionArgs{}, ask),
		tools.New(tools.Tool{
			Name: "final_answer", Hidden: true, Inherent: true,
			Reach: tools.Dialog, Replayable: true,
		}, answerArgs{}, answer),
	}
}

type questionArgs struct {
	Question    string   `json:"question"`
	Reason      string   `json:"reason,omitempty"`
	RequiredFor string   `json:"required_for,omitempty" jsonschema:"scope, credentials, safety, artifact, decision or skill"`
	Options     []string `json:"options,omitempty" alias:"choices"`
	// Skills pass ResumeKey to find their place again. It stays in the stored
	// call, where the model sees it beside the answer.
	ResumeKey string `json:"resume_key,omitempty" offer:"no"`
}

func (a *questionArgs) Normalize() error {
	a.RequiredFor = strings.ToLower(strings.TrimSpace(a.RequiredFor))
	switch {
	case blank(a.Question):
		return errors.New("question is empty")
	case a.RequiredFor != "" && !slices.Contains(needs, a.RequiredFor):
		return fmt.Errorf("required_for must be left out or be one of %s", strings.Join(needs, ", "))
	case len(a.Options) > maxOptions:
		return fmt.Errorf("there are %d options; give at most %d, as the user can always type another", len(a.Options), maxOptions)
	case slices.ContainsFunc(a.Options, blank):
		return errors.New("an option is empty")
	}
	return nil
}

func ask(_ context.Context, _ tools.Env, a questionArgs) (tools.Result, error) {
	return tools.Result{
		Text:     "Waiting for the user's answer.",
		Question: &tools.Question{Text: a.Question, Reason: a.Reason, RequiredFor: a.RequiredFor, Options: a.Options},
	}, nil
}

type answerArgs struct {
	Text string `json:"text" alias:"answer,content,message"`
}

func (a *answerArgs) Normalize() error {
	if blank(a.Text) {
		return errors.New("text is empty")
	}
	return nil
}

func answer(_ context.Context, _ tools.Env, a answerArgs) (tools.Result, error) {
	return tools.Result{Text: a.Text, Final: true}, nil
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
