package agent

import (
	"errors"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

// changePolicy is /policy.
func (a *Agent) changePolicy(call *bus.Invocation) (string, error) {
	c := call.Conversation
	current := a.policyOf(c, call.ByAdmin)
	if call.Args == "" {
		return a.say("The policy here is `%s`.", nameOf(current)) + a.caveat(current) + a.misspelling(call) + a.policyChoices(call), nil
	}
	word, rest, _ := strings.Cut(call.Args, " ")
	wanted, valid := policy.ParseName(word)
	commands, err := a.AllowsCommands(wanted)
	switch {
	case !valid || errors.Is(err, policy.ErrMissing):
		return a.say("There is no such policy.") + a.policyChoices(call), nil
	case !call.ByAdmin && wanted == policy.Manual:
		c.Cautious = true
	case !call.ByAdmin && wanted != nameOf(current):
		return a.say("Only an admin can loosen the policy. It stays `%s`.", nameOf(current)), nil
	case !call.ByAdmin:
	case err != nil:
		return a.say("`%s` cannot be used: %s", wanted, text.Literal(err.Error())), nil
	case wanted == policy.Unrestricted && !c.Chat.Direct:
		return a.say("`unrestricted` is only for an admin's direct chat: here other people's messages could steer it."), nil
	case !commands || !c.Chat.Direct:
		c.Policy, c.Cautious = string(wanted), false
	case strings.EqualFold(strings.TrimSpace(rest), "confirm"):
		c.Policy, c.Cautious = string(wanted)+confirmedMark, false
	case wanted == policy.Unrestricted:
		return a.say("⚠️ With `unrestricted` I run any command and touch any file on the gateway's machine without asking. A hostile file or forwarded message could steer me into doing harm.") +
			"\n\n" + a.say("To go ahead, send `/policy %s confirm`.", wanted), nil
	default:
		return a.say("⚠️ With `%s` I run any command on the gateway's machine without asking. A hostile file or forwarded message could steer me into doing harm.", wanted) +
			"\n\n" + a.say("To go ahead, send `/policy %s confirm`.", wanted), nil
	}
	return a.say("The policy here is now `%s`.", wanted) + a.caveat(a.policyOf(c, call.ByAdmin)) + a.misspelling(call), call.Save()
}

// caveat returns a paragraph if a custom policy does not apply as it is written.
func (a *Agent) caveat(choice policy.Choice) string {
	switch commands, err := a.AllowsCommands(choice.Name); {
	case err != nil:
		return "\n\n" + a.say("Every tool call is denied.") + " " + a.say("`%s` cannot be used: %s", choice.Name, text.Literal(err.Error()))
	case commands && !choice.Trusted && !choice.Name.BuiltIn():
		return "\n\n" + a.say("Commands still need approval: they run unasked only in an admin's direct chat, after `/policy %s confirm`.", choice.Name)
	}
	return ""
}

// misspelling returns a paragraph for an admin if a rule of the chat's custom policy matches none of its tools.
func (a *Agent) misspelling(call *bus.Invocation) string {
	c := call.Conversation
	custom, err := a.Policies.Load(a.policyOf(c, true).Name)
	if err != nil || !call.ByAdmin {
		return ""
	}
	var foreign []*tools.Tool
	if a.Foreign != nil {
		foreign = a.Foreign.Tools(impatient(), tools.Chat{Channel: c.Chat.Channel, ID: c.Chat.Address})
	}
	if err := custom.CheckForeign(foreign); err != nil {
		return "\n\n" + a.say("A rule has no effect here: %s", text.Literal(err.Error()))
	}
	return ""
}

func (a *Agent) policyChoices(call *bus.Invocation) string {
	choices := []string{
		a.say("`/policy workspace`: I work freely in this chat's folder, and ask before commands and other paths."),
		a.say("`/policy manual`: I ask before every tool call."),
		a.say("`/policy unrestricted`: I never ask. For admins, in their direct chat."),
	}
	if call.ByAdmin {
		names, _ := a.Policies.Names() // choosing one would give the cause
		for _, name := range names {
			choices = append(choices, "`/policy "+string(name)+"`")
		}
	}
	return "\n\n- " + strings.Join(choices, "\n- ")
}
