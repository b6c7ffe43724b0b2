package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/store"
)

// sideModels returns the models for side calls, in the order in which to try them: the auxiliary one, and then the
// one that sees the conversation anyway. No other is used, as a model may have been chosen to keep the talk private.
func (t *turn) sideModels() ([]*llm.Client, error) {
	c := &t.Conversation
	if c.About != 0 {
		var err error
		if c, err = t.store.Conversation(c.About); err != nil {
			return nil, err
		}
	}
	models := []*llm.Client{cmp.Or(t.Models[t.owner.Auxiliary], t.Auxiliary), t.modelOf(cmp.Or(c, &t.Conversation))}
	models = slices.DeleteFunc(slices.Compact(models), func(m *llm.Client) bool { return m == nil })
	if len(models) == 0 {
		return nil, errNoModel
	}
	return models, nil
}

func (t *turn) ask(ctx context.Context, purpose, instruction, input string, maxTokens int) (answer string, usage []store.Usage, _ error) {
	models, err := t.sideModels()
	if err != nil {
		return "", nil, err
	}
	if notice := t.capped(); notice != "" {
		return "", nil, errors.New(notice)
	}
	instruction, input = strings.TrimSpace(instruction), t.Mask.Hide(input)
	request := llm.Request{Messages: []llm.Message{{Role: llm.System, Text: instruction}, {Role: llm.User, Text: input}}, MaxTokens: maxTokens}
	recipe := store.Recipe{System: instruction, Unstored: []store.Step{{Role: store.RoleUser, Text: input}}}
	for i, model := range models {
		var reply llm.Reply
		request.HasSpare = i+1 < len(models)
		reply, err = model.Complete(ctx, request)
		answer, usage = strings.TrimSpace(t.Mask.Hide(reply.Message.Text)), append(usage, t.usage(purpose, recipe, reply, err)...)
		if err == nil || ctx.Err() != nil || !request.HasSpare || errors.Is(err, llm.ErrContextOverflow) { // which the caller can cure
			break
		}
		t.log.Warn("the auxiliary model failed, so the conversation's own is asked", "task", t.Task.ID, "error", err)
	}
	return answer, usage, err
}
