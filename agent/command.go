package agent

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// Commands returns the agent's chat commands.
func (a *Agent) Commands() []bus.Command {
	info := func(name, usage, help string) bus.CommandInfo {
		return bus.CommandInfo{Name: name, Usage: usage, Help: help}
	}
	commands := []bus.Command{
		{CommandInfo: info("policy", "[NAME]", a.say("Show or change what needs approval")), Run: a.changePolicy, Status: a.status},
		{CommandInfo: info("model", "[NAME]", a.say("Show or change the model")), Run: a.changeModel},
		{CommandInfo: info("context", "", a.say("Show how full the context is")), Run: a.showContext},
		{CommandInfo: info("compact", "", a.say("Summarise the conversation, to make room")), Run: func(call *bus.Invocation) (string, error) {
			return "", call.Queue(store.TaskCompact)
		}},
		{CommandInfo: info("voice", "[on|off]", a.say("Turn spoken replies on or off")), Run: a.changeSpoken},
	}
	for _, feature := range a.Features {
		commands = append(commands, feature.Commands...)
	}
	return commands
}

func (a *Agent) changeModel(call *bus.Invocation) (string, error) {
	names := slices.Sorted(maps.Keys(a.Models))
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, call.Args) })
	switch {
	case i < 0:
		choice := a.say("The model here is %s. An admin can choose with `/model NAME` among: %s.", a.modelName(call), text.Literal(strings.Join(names, ", ")))
		if call.Args != "" {
			choice = a.say("There is no such model.") + " " + choice
		}
		return choice, nil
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
	t := a.newTurn(call.Rehearsal())
	r, err := t.recall()
	used := t.frame(impatient(), r, nil).tokens() + r.tokens()
	reply := a.say("The next prompt would take about %d of %d tokens (%d%%). Turns in it: %d, of which %d in full.",
		used, model.Budget(), used*100/model.Budget(), len(r.past), intact(r.past, call.Conversation.FoldedTo))
	if r.recap != nil {
		reply += "\n" + a.say("A recap stands for older ones.")
	}
	return reply, err
}

func (a *Agent) status(call *bus.Invocation) []string {
	return []string{a.say("Model: %s", a.modelName(call)), a.say("Policy: %s", nameOf(a.policyOf(call.Conversation, call.ByAdmin)))}
}

// impatient returns a context that has ended, since a command cannot wait for tools to connect.
func impatient() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}
