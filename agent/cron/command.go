package cron

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

type commands struct {
	wording
	policies policy.Folder
}

func (c commands) jobs(call *bus.Invocation) (string, error) {
	reply, err := c.runJobs(call)
	if refusal, refused := refusalIn(err); refused {
		return c.say(refusal), nil
	}
	return reply, err
}

func (c commands) runJobs(call *bus.Invocation) (string, error) {
	words := strings.Fields(strings.ToLower(call.Args))
	count := len(words)
	words = append(words, "", "", "", "")
	verb, id := words[0], parseID(words[1])
	switch page, _ := strconv.ParseInt(words[1], 10, 16); {
	case verb == "" || verb == "list" && (count == 1 || page > 0):
		return c.showPage(call.Jobs(), max(int(page), 1))
	case isVerb(verb) && id != 0 && count == 2:
		return c.perform(call.Tx(), call.Jobs(), verb, id)
	case verb == "policy" && id != 0 && count > 2:
		return c.widen(call.Jobs(), id, words[2], words[3] == "confirm")
	}
	return c.say("`/jobs` lists this chat's jobs.") + " " + c.usage(), nil
}

func (c commands) usage() string {
	return c.say("With one job's number, send `/jobs pause 1`, or `resume`, `run`, `remove` or `history`.")
}

func (c commands) showPage(jobs bus.Jobs, page int) (string, error) {
	switch list, more, err := c.list(jobs, page); {
	case list == "" && page == 1:
		return c.say("This chat has no jobs. To make one, just ask: “Remind me to stretch at 3 every weekday.”"), err
	case list == "":
		return c.say("There is no such page."), err
	case more:
		return list + "\n\n" + c.say("For more, send `/jobs list %d`.", page+1), nil
	default:
		return list + "\n\n" + c.usage(), nil
	}
}

// widen is /jobs policy. The model wrote the job's message, so the admin is shown all of it first.
func (c commands) widen(jobs bus.Jobs, id store.JobID, typed string, confirmed bool) (string, error) {
	job, err := jobs.Widenable(id)
	if err != nil {
		return "", err
	}
	name, valid := policy.ParseName(typed)
	if valid && !name.BuiltIn() {
		_, err = c.policies.Load(name)
	}
	switch {
	case !valid || errors.Is(err, policy.ErrMissing):
		return c.say("There is no such policy."), nil
	case err != nil:
		return c.say("`%s` cannot be used: %s", name, text.Literal(err.Error())), nil
	case name == policy.Workspace:
		return c.say("Job `%d` has no policy of its own now.", id), jobs.Widen(id, "")
	case !confirmed:
		return c.say("⚠️ Job `%d` would do whatever `%s` allows, without asking and with nobody watching. A hostile page or file could steer it. Its instruction is:", id, name) +
			"\n\n" + text.CodeBlock(job.Message) + "\n\n" + c.say("To go ahead, send `/jobs policy %d %s confirm`.", id, name), nil
	}
	return c.say("Job `%d` now has the policy `%s`. `/jobs policy %[1]d workspace` takes it away.", id, name), jobs.Widen(id, string(name))
}

func (c commands) timezone(call *bus.Invocation) (string, error) {
	chat, tx := &call.Conversation.Chat, call.Tx()
	clock := func() string { return c.quote(timetable.Show(tx.Now.Time().Truncate(time.Minute), chat.Zone)) }
	switch fold(call.Args) {
	case "":
		return c.say("It is %s here. To change the zone, send `/timezone Europe/Berlin`, for example.", clock()), nil
	case "default", "reset":
		chat.Zone = ""
	default:
		zone, err := timetable.ParseZone(call.Args)
		if err != nil {
			return c.say("Nothing has changed: %s.", c.quote(c.say(err.Error()))), nil
		}
		chat.Zone = zone
	}
	return c.say("It is now %s here. New jobs use this zone; those that exist keep theirs.", clock()), tx.SetZone(chat.ID, chat.Zone)
}
