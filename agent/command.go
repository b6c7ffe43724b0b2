package agent

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

// Commands returns the agent's chat commands.
func (a *Agent) Commands() []bus.Command {
	info := func(name, usage, help string) bus.CommandInfo {
		return bus.CommandInfo{Name: name, Usage: usage, Help: help}
	}
	return []bus.Command{
		{CommandInfo: info("policy", "[NAME]", a.say("Show or change what needs approval")), Run: a.changePolicy, Status: a.status},
		{CommandInfo: info("model", "[NAME]", a.say("Show or change the model")), Run: a.changeModel},
		{CommandInfo: info("context", "", a.say("Show how full the context is")), Run: a.showContext},
		{CommandInfo: info("compact", "", a.say("Summarise the conversation, to make room")), Run: func(call *bus.Invocation) (string, error) {
			return "", call.Queue(store.TaskCompact)
		}},
	}
}

func (a *Agent) changeModel(call *bus.Invocation) (string, error) {
	names := slices.Sorted(maps.Keys(a.Models))
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, call.Args) })
	switch {
	case i < 0:
		return a.say("The model here is %s. An admin can choose with `/model NAME` among: %s.", a.modelName(call), text.Literal(strings.Join(names, ", "))), nil
	case !call.ByAdmin:
		return a.say("Only an admin can change the model."), nil
	}
	call.Conversation.Model = names[i]
	return a.say("From the next turn, the model here is %s.", a.modelName(call)), call.Save()
}

func (a *Agent) modelName(call *bus.Invocation) string {
	if model := a.modelOf(call.Conversation); model != nil {
		return text.Literal(model.Name())
	}
	return a.say("none")
}

func (a *Agent) showContext(call *bus.Invocation) (string, error) {
	model := a.modelOf(call.Conversation)
	if model == nil {
		return text.Literal(a.say(errNoModel.Error())), nil
	}
	room := a.roomIn(model)
	r, err := a.recall(*call.Conversation, room)
	used := model.Budget() - room + r.tokens()
	reply := a.say("The next prompt would take about %d of %d tokens (%d%%). Turns in it: %d, of which %d in full.",
		used, model.Budget(), used*100/model.Budget(), len(r.past), intact(r.past, call.Conversation.FoldedTo))
	if r.recap != nil {
		reply += "\n" + a.say("A recap stands for older ones.")
	}
	return reply, err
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
	return []string{a.say("Model: %s", a.modelName(call)), a.say("Policy: %s", policyOf(call.Conversation, call.ByAdmin))}
}
