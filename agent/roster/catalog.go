package roster

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

//go:embed agent_catalog.md
var catalogDescription string

// A list shows an approver "null" when it was left out, and "[]" when it is to be emptied.
type list []string

// catalogArgs has no policy: no tool can alter that.
type catalogArgs struct {
	Action       string `json:"action"`
	Name         string `json:"name,omitempty"`
	Description  string `json:"description,omitempty"`
	SystemPrompt string `json:"system_prompt,omitempty" alias:"persona,prompt" jsonschema:"derived from the description if left out"`
	Aliases      list   `json:"aliases,omitempty"`
	AllowedTools list   `json:"allowed_tools,omitempty" alias:"tools" jsonschema:"names, which may hold *; [] for none; all at first"`
	AvailableTo  list   `json:"available_to,omitempty" jsonschema:"the chats whose members may use it: here, *, or channel:id"`
	Executor     string `json:"executor,omitempty" jsonschema:"react, naive (no tools) or plan"`
	Model        string `json:"model,omitempty"`
	Root         string `json:"root,omitempty" jsonschema:"its folder; give another agent's only to share files"`
	Avatar       string `json:"avatar,omitempty" jsonschema:"an emoji"`
}

func (a *catalogArgs) Normalize() error {
	a.Action, a.Name = strings.ToLower(strings.TrimSpace(a.Action)), canonical(a.Name)
	if a.Action == create && a.AvailableTo == nil {
		a.AvailableTo = list{here}
	}
	if a.Action == create && a.AllowedTools == nil { // for the approver to see
		a.AllowedTools = list{"*"}
	}
	switch changes := len(a.values()) > 0; {
	case !slices.Contains([]string{"list", "get", create, update, disable, activate, remove}, a.Action):
		return errors.New("action must be list, get, create, update, disable, activate or delete")
	case a.Name == "" && a.Action != "list":
		return errors.New("name is required")
	case a.Action == create && strings.TrimSpace(a.Description) == "":
		return errors.New("description is required")
	case a.Action == update && !changes:
		return errors.New("give at least one field to change")
	}
	return nil
}

func (a *catalogArgs) Reach() tools.Reach {
	if a.Action == "list" || a.Action == "get" {
		return tools.Local
	}
	return tools.Shared
}

// values returns the fields that the call sets.
func (a *catalogArgs) values() map[string]string {
	if a.Action != create && a.Action != update {
		return nil
	}
	values := map[string]string{
		fieldDescription: a.Description, fieldPrompt: a.SystemPrompt, fieldExecutor: a.Executor,
		fieldModel: a.Model, fieldRoot: a.Root, fieldAvatar: a.Avatar,
	}
	aliases := slices.Clone(a.Aliases)
	for i, alias := range aliases {
		aliases[i] = canonical(alias)
	}
	for field, items := range map[string]list{fieldAliases: aliases, fieldTools: a.AllowedTools, fieldChats: a.AvailableTo} {
		if items != nil {
			values[field] = cmp.Or(strings.Join(items, ","), none)
		}
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

func (r *Roster) catalog() *tools.Tool {
	tool := tools.Tool{
		Name: "agent_catalog", Description: catalogDescription, Replayable: true,
		When: func(t *tools.Turn) bool { return !t.IsChild() },
	}
	return tools.New(tool, catalogArgs{}, func(_ context.Context, env tools.Env, a catalogArgs) (tools.Result, error) {
		if a.Reach() == tools.Local {
			return r.look(env.Turn, a)
		}
		c := change{action: a.Action, name: a.Name, values: a.values(), from: env.Turn.Conversation.Chat}
		if c.action == create { // or making an agent would be a way out of this one's policy
			c.values[fieldPolicy] = cmp.Or(env.Turn.Agent.Policy, standard)
		}
		return tools.Result{Write: func(tx *store.Tx) (tools.Result, error) {
			done, err := r.apply(tx, c)
			switch {
			case err != nil:
				return tools.Result{}, err
			case done.refusal != nil:
				return tools.Result{Text: "Error: nothing was changed: " + done.refusal.Error(), Failed: true}, nil
			case done.agent.Deleted:
				return tools.Result{Text: "Deleted. Its files and history are kept, and activate restores it."}, nil
			}
			result := tools.Result{Text: "Saved.\n" + sheet(done.agent, inPrivate(env.Turn))}
			if done.warning != "" {
				result.Message = &tools.Message{To: env.Chat, Text: done.warning}
			}
			return result, nil
		}}, nil
	})
}

// look answers list and get.
func (r *Roster) look(turn *tools.Turn, a catalogArgs) (tools.Result, error) {
	open := r.now.Load().open(turn.Conversation.Chat, turn.ByAdmin, true)
	if a.Action == "get" {
		found, ok := open.find(a.Name)
		if !ok {
			return tools.Result{}, fmt.Errorf("there is no agent called %q here; action list shows them", text.Excerpt(a.Name, maxName))
		}
		return tools.Result{Text: sheet(found, inPrivate(turn))}, nil
	}
	lines := make([]string, len(open))
	for i, agent := range open {
		lines[i] = strings.Join(append([]string{agent.Name}, agent.Aliases...), " or ") + ": " + agent.Description
		if agent.Disabled {
			lines[i] += " (disabled)"
		}
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, nil
}

func inPrivate(turn *tools.Turn) bool { return turn.ByAdmin && turn.Conversation.Chat.Direct }
