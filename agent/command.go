package agent

import (
	"cmp"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

// Commands returns the agent's chat commands.
func (a *Agent) Commands() []bus.Command {
	return []bus.Command{{
		CommandInfo: bus.CommandInfo{Name: "policy", Usage: "[NAME]", Help: a.say("Show or change what needs approval")},
		Run:         a.changePolicy,
		Status:      a.status,
	}}
}

// policyOf returns the policy for a requester's calls in a conversation.
func policyOf(c *store.Conversation, byAdmin bool) policy.Name {
	name := cmp.Or(policy.Name(c.Policy), policy.Workspace)
	switch {
	case c.Cautious:
		return policy.Manual
	case name == policy.Unrestricted && (!byAdmin || !c.Chat.Direct): // whoever chose it is no longer an admin
		return policy.Workspace
	}
	return name
}

func (a *Agent) changePolicy(call *bus.Invocation) (string, error) {
	c := call.Conversation
	current := policyOf(c, call.ByAdmin)
	word, rest, _ := strings.Cut(call.Args, " ")
	wanted, known := policy.Parse(word)
	choices := "\n\n- " + a.say("`/policy workspace`: I work freely in this chat's folder, and ask before commands and other paths.") +
		"\n- " + a.say("`/policy manual`: I ask before every tool call.") +
		"\n- " + a.say("`/policy unrestricted`: I never ask. For admins, in their direct chat.")
	switch {
	case call.Args == "":
		return a.say("The policy here is `%s`.", current) + choices, nil
	case !known:
		return a.say("There is no such policy.") + choices, nil
	case !call.ByAdmin && wanted == policy.Manual:
		c.Cautious = true
	case !call.ByAdmin && wanted != current:
		return a.say("Only an admin can loosen the policy. It stays `%s`.", current), nil
	case wanted == policy.Unrestricted && !c.Chat.Direct:
		return a.say("`unrestricted` is only for an admin's direct chat: here other people's messages could steer it."), nil
	case wanted == policy.Unrestricted && !strings.EqualFold(strings.TrimSpace(rest), "confirm"):
		return a.say("⚠️ With `unrestricted` I run any command and touch any file on the gateway's machine without asking. A hostile file or forwarded message could steer me into doing harm.") +
			"\n\n" + a.say("To go ahead, send `/policy unrestricted confirm`."), nil
	case call.ByAdmin:
		c.Policy, c.Cautious = string(wanted), false
	}
	return a.say("The policy here is now `%s`.", wanted), call.Save()
}

func (a *Agent) status(call *bus.Invocation) []string {
	model := a.say("none")
	if a.Model != nil {
		model = a.Model.Name()
	}
	return []string{a.say("Model: %s", text.Literal(model)), a.say("Policy: %s", policyOf(call.Conversation, call.ByAdmin))}
}
