package agent

import (
	"cmp"
	"strings"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

// confirmedMark follows a conversation's stored policy if the admin confirmed that it
// may run commands. Without it, an edit that allows them does not take effect unwarned.
const confirmedMark = " confirmed"

// policyOf returns the policy for a requester's calls in a conversation.
func (a *Agent) policyOf(c *store.Conversation, byAdmin bool) policy.Choice {
	name, confirmed := strings.CutSuffix(c.Policy, confirmedMark)
	return policy.Choice{
		Name: cmp.Or(policy.Name(name), policy.Name(a.agentOf(c).Policy), policy.Workspace), Cautious: c.Cautious,
		Trusted: confirmed && byAdmin && c.Chat.Direct, // whoever confirmed may no longer be an admin
	}
}

// nameOf returns the policy that people are told is in force.
func nameOf(choice policy.Choice) policy.Name {
	switch {
	case choice.Cautious:
		return policy.Manual
	case choice.Name == policy.Unrestricted && !choice.Trusted:
		return policy.Workspace
	}
	return choice.Name
}

// choice returns the policy for the turn's next call. A job has the one that its creator confirmed for
// it, while they are an admin. Otherwise it has that of its chat as it is now, but no more than workspace.
func (t *turn) choice() policy.Choice {
	c := t.Conversation
	switch {
	case c.JobID == 0:
		return t.policyOf(&c, t.ByAdmin())
	case c.Policy != "" && t.ByAdmin() && c.Chat.Direct:
		return policy.Choice{Name: policy.Name(c.Policy), Trusted: true}
	}
	current, _ := t.store.CurrentConversation(c.Chat.Channel, c.Chat.Address, c.Thread)
	if current == nil { // if in doubt, ask
		current = &store.Conversation{Cautious: true}
	}
	c.Policy, c.Cautious = current.Policy, current.Cautious
	choice := t.policyOf(&c, false)
	choice.Unattended = true
	return choice
}

func (t *turn) decide(call *tools.Call) policy.Decision {
	choice := t.choice()
	decision, err := t.Policies.Decide(choice, call)
	if err != nil {
		t.log.Warn("call denied: its policy cannot be used", "task", t.Task.ID, "policy", choice.Name, "tool", call.Tool.Name, "error", err)
	} else if decision.Action == policy.Deny {
		t.log.Info("call denied", "task", t.Task.ID, "tool", call.Tool.Name, "why", cmp.Or(decision.Matched, decision.Rule))
	}
	return decision
}

// AllowsCommands reports whether a policy runs commands unasked, or why it cannot be used.
func (a *Agent) AllowsCommands(name policy.Name) (bool, error) {
	if name.BuiltIn() {
		return name == policy.Unrestricted, nil
	}
	custom, err := a.Policies.Load(name)
	return err == nil && custom.AllowsCommands(), err
}
