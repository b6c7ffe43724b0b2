package experience

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

const (
	commandName = "experience"
	pageSize    = 8
	// maxButtons fit one row on every platform.
	maxButtons = 4
)

func (j *Journal) command() bus.Command {
	return bus.Command{
		CommandInfo: bus.CommandInfo{Name: commandName, Usage: "[accept ID | reject ID | review]", Help: j.say("Review what I have learned from past tasks")},
		Run:         j.runCommand,
	}
}

// parse reads the arguments, with or without the command before them. The number is 0 if there is none, and -1 if it is bad.
func parse(line string) (verb string, number int64) {
	words := strings.Fields(strings.ToLower(strings.NewReplacer("#", " ", "＃", " ").Replace(line)))
	if len(words) > 0 && words[0][0] == '/' {
		words = words[1:]
	}
	if len(words) > 0 && strings.Trim(words[0], "0123456789") != "" {
		verb, words = words[0], words[1:]
	}
	if len(words) == 0 {
		return verb, 0
	}
	if n, err := strconv.ParseInt(words[0], 10, 48); err == nil && n > 0 && len(words) == 1 {
		return verb, n
	}
	return verb, -1
}

func (j *Journal) runCommand(call *bus.Invocation) (string, error) {
	switch verb, number := parse(call.Args); {
	case verb == "" && number == 0, verb == "list" && number >= 0:
		return j.showPage(call, max(number, 1))
	case verb == "review" && number == 0:
		return j.askForReview(call)
	case number > 0 && (verb == "" || slices.Contains(decisions, Decision(verb))):
		reply, err := j.decide(call, Decision(verb), store.ExperienceID(number))
		if refusal, ok := errors.AsType[Refusal](err); ok {
			return j.say(string(refusal)), nil
		}
		return reply, err
	}
	return j.say("`/experience` lists what I have learned here, and `/experience review` writes a report. To decide on an entry, send `/experience accept ID`, or the same with `reject`, `pin`, `unpin`, `forget` or `promote`."), nil
}

func (j *Journal) nothingYet() string {
	return j.say("There is no experience here yet. It comes from tasks that take several tools, or that keep failing.")
}

func (j *Journal) showPage(call *bus.Invocation, page int64) (string, error) {
	all, err := call.Tx().Experiences(call.Conversation.ExperienceScope())
	from := (page - 1) * pageSize
	switch {
	case len(all) == 0:
		return j.nothingYet(), err
	case from >= int64(len(all)):
		return j.say("There is no such page."), nil
	}
	shown := all[from:min(int(from)+pageSize, len(all))]
	for _, e := range shown {
		if offered := j.buttons(call, e); e.State == store.ExperiencePending && len(call.Buttons)+len(offered) <= maxButtons {
			call.Buttons = append(call.Buttons, offered...)
		}
	}
	reply := j.showAll(shown) + "\n\n" + j.say("Decide with `/experience accept ID` or `/experience reject ID`. `/experience help` shows the rest.")
	if int(from)+pageSize < len(all) {
		reply += "\n" + j.say("For more, send `/experience list %d`.", page+1)
	}
	return reply, nil
}

// buttons stand for the decisions that the sender can make. Whoever presses one is checked anew.
func (j *Journal) buttons(call *bus.Invocation, e *store.Experience) (buttons []bus.Button) {
	labels := map[Decision]string{
		Accept: j.say("Accept #%d", e.ID), Reject: j.say("Reject #%d", e.ID), Pin: j.say("Pin #%d", e.ID),
		Unpin: j.say("Unpin #%d", e.ID), Promote: j.say("Promote #%d", e.ID), Forget: j.say("Forget #%d", e.ID),
	}
	for _, d := range Choices(e, call.Sender, call.ByAdmin) {
		buttons = append(buttons, bus.Button{Label: labels[d], Data: fmt.Sprintf("/%s %s %d", commandName, d, e.ID)})
	}
	return buttons
}

// decide only shows the entry if there is no decision.
func (j *Journal) decide(call *bus.Invocation, d Decision, id store.ExperienceID) (string, error) {
	e, err := call.Tx().Experience(call.Conversation.ExperienceScope(), id)
	switch {
	case err != nil:
		return "", err
	case e == nil:
		return "", errUnknown
	case d != "":
		if err := d.check(e, call.Sender, call.ByAdmin); err != nil {
			return "", err
		}
		if d.changesSkill(e) {
			return "", call.Queue(taskSkillUpdate)
		}
		if err := d.apply(call.Tx(), e); err != nil || d == Forget {
			return j.say("#%d is forgotten.", id), err
		}
	}
	call.Buttons = j.buttons(call, e)
	return j.Show(e), nil
}

func (j *Journal) askForReview(call *bus.Invocation) (string, error) {
	all, err := call.Tx().Experiences(call.Conversation.ExperienceScope())
	if len(all) == 0 {
		return j.nothingYet(), err
	}
	return j.say("I am writing the report, and will send it here."), call.Background(store.Task{Kind: taskAskedReview})
}
