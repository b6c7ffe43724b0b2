package roster

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

func (r *Roster) say(phrase string, args ...any) string {
	return r.config.Language.Say(phrase, args...)
}

func (r *Roster) command() bus.Command {
	return bus.Command{
		CommandInfo: bus.CommandInfo{Name: "agent", Usage: "[NAME]", Help: r.say("Show the agents, or switch to one")},
		Run:         r.run,
		Status: func(call *bus.Invocation) []string {
			if name := agentOf(call); name != store.DefaultAgent {
				return []string{r.say("Agent: %s", text.Literal(name))}
			}
			return nil
		},
	}
}

func agentOf(call *bus.Invocation) string { return cmp.Or(call.Conversation.Agent, store.DefaultAgent) }

func (r *Roster) run(call *bus.Invocation) (string, error) {
	all, err := read(call.Tx().Reader)
	if err != nil {
		return "", err
	}
	open := all.open(call.Conversation.Chat, call.ByAdmin, false)
	verb, rest := firstWord(call.Args)
	verb = strings.ToLower(verb)
	switch wanted, known := open.find(call.Args); {
	case call.Args == "":
		return r.list(call, open), nil
	case known:
		return r.switchTo(call, wanted)
	case !slices.Contains([]string{"show", "set", fieldAllow, fieldWithdraw, create, disable, activate, remove}, verb):
		return r.say("There is no such agent here.") + "\n\n" + r.list(call, open), nil
	case !call.ByAdmin:
		return r.say("Only an admin can manage agents."), nil
	}
	return r.manage(call, open, verb, rest)
}

func (r *Roster) list(call *bus.Invocation, open lineup) string {
	lines := []string{r.say("The agent here is %s. `/agent NAME` starts a new conversation with another.", text.Literal(agentOf(call))), ""}
	for _, a := range open {
		line := "- " + strings.TrimSpace(text.Literal(unless(Picture, a.Avatar))+" `"+strings.Join(append([]string{a.Name}, a.Aliases...), "`, `")) + "` — " + text.Literal(a.Description)
		if a.Disabled {
			line += " " + r.say("(disabled)")
		}
		lines = append(lines, line)
	}
	if call.ByAdmin {
		lines = append(lines, "", r.usage())
	}
	return strings.Join(lines, "\n")
}

func (r *Roster) usage() string {
	return r.say("To manage them: `/agent create NAME DESCRIPTION`, `/agent set NAME FIELD VALUE`, `/agent allow|withdraw NAME [CHAT]`, `/agent show|disable|activate|delete NAME`.")
}

func (r *Roster) switchTo(call *bus.Invocation, a store.Agent) (string, error) {
	name, chat := text.Literal(a.Name), call.Conversation.Chat
	if a.Disabled {
		return r.say("The agent %s is disabled or gone. /agent shows the others.", name), nil
	}
	reply := r.say("You are already talking to %s.", name)
	if a.Name != agentOf(call) {
		if refusal, err := call.StartOver(a.Name); refusal != "" || err != nil {
			return refusal, err
		}
		reply = r.say("This is a new conversation, with %s.", name)
	}
	if !chat.Direct && !a.AvailableTo(chat, false) { // so it must not become the default of the other topics
		return reply + " " + r.say("Only admins can use it here, until you send `/agent allow %s`.", a.Name), nil
	}
	if !chat.Direct && !call.ByAdmin { // a member chooses only for the topic
		return reply, nil
	}
	return reply, call.Tx().SetChatAgent(chat.ID, a.Name)
}

// manage carries out an admin's verb.
func (r *Roster) manage(call *bus.Invocation, open lineup, verb, args string) (string, error) {
	name, rest := firstWord(args)
	c := change{action: verb, name: name, from: call.Conversation.Chat}
	switch field, value := firstWord(rest); {
	case name == "", verb == "set" && value == "":
		return r.usage(), nil
	case verb == "show":
		if a, ok := open.find(args); ok {
			return text.CodeBlock(sheet(a, c.from.Direct)), nil
		}
		return r.say("There is no such agent here."), nil
	case verb == "set":
		c.action, c.values = update, map[string]string{strings.ToLower(field): value}
	case verb == fieldAllow, verb == fieldWithdraw:
		c.action, c.values = update, map[string]string{verb: cmp.Or(rest, here)}
	case verb == create:
		current, _ := open.find(agentOf(call))
		c.values = map[string]string{fieldDescription: rest, fieldChats: here, fieldPolicy: cmp.Or(current.Policy, standard)}
	default:
		c.name = args
	}
	switch done, err := r.apply(call.Tx(), c); {
	case err != nil:
		return "", err
	case done.refusal != nil:
		return r.say("Nothing was changed: %s", text.Literal(done.refusal.Error())), nil
	case done.agent.Deleted:
		return r.say("Deleted. Its files and history are kept, and `/agent activate %s` restores it.", done.agent.Name), nil
	default:
		return strings.TrimSpace(r.say("Saved. `/agent show %s` shows it.", done.agent.Name) + "\n\n" + done.warning), nil
	}
}

func firstWord(s string) (word, rest string) {
	if end := strings.IndexFunc(s, unicode.IsSpace); end >= 0 {
		return s[:end], strings.TrimSpace(s[end:])
	}
	return s, ""
}
