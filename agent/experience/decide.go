package experience

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// maxAccepted bounds a chat's accepted entries under one agent. They never give way by themselves.
const maxAccepted = 100

// A Decision is what a person does with an entry.
type Decision string

// The decisions.
const (
	Accept  Decision = "accept"
	Reject  Decision = "reject"
	Pin     Decision = "pin"
	Unpin   Decision = "unpin"
	Forget  Decision = "forget"
	Promote Decision = "promote"
)

var decisions = []Decision{Accept, Reject, Pin, Unpin, Promote, Forget}

// A Refusal says why a decision has no effect. It is a phrase for [locale.Language.Say].
type Refusal string

func (r Refusal) Error() string { return string(r) }

var (
	errUnknown      = Refusal(locale.Phrase("There is no such entry here. /experience lists them."))
	errSkillChanged = Refusal(locale.Phrase("The skill has changed since this was proposed, so it stays as it is and the proposal is dropped."))
)

// check returns a [Refusal] unless someone may make a decision about an entry, which may be nil.
func (d Decision) check(e *store.Experience, by store.PersonID, admin bool) error {
	var why string
	switch {
	case e == nil || !slices.Contains(decisions, d):
		return errUnknown
	case !admin && (e.Promoted() || d == Promote):
		why = locale.Phrase("Only an admin decides on experience for all chats.")
	case !admin && e.Kind == store.SkillUpdate && d == Accept:
		why = locale.Phrase("Only an admin can accept a change to a skill.")
	case !admin && e.Requester != by:
		why = locale.Phrase("That was learned from someone else's request. Only they or an admin can decide on it.")
	case (d == Accept || d == Reject) && e.State != store.ExperiencePending:
		why = locale.Phrase("That has already been decided.")
	case d != Accept && d != Reject && e.State != store.ExperienceAccepted:
		why = locale.Phrase("That works only for accepted experience.")
	case e.Kind == store.SkillUpdate && (d == Pin || d == Unpin || d == Promote):
		why = locale.Phrase("That is part of the skill now, and holds wherever the skill is used.")
	default:
		return nil
	}
	return Refusal(why)
}

// Choices returns the decisions that someone can make about an entry, and that would change it.
func Choices(e *store.Experience, by store.PersonID, admin bool) []Decision {
	return slices.DeleteFunc(slices.Clone(decisions), func(d Decision) bool {
		moot := d == Pin && e.Pinned || d == Unpin && !e.Pinned || d == Promote && e.Promoted()
		return moot || d.check(e, by, admin) != nil
	})
}

// changesSkill reports whether a decision needs file work, which no transaction may wait for.
func (d Decision) changesSkill(e *store.Experience) bool {
	return d == Accept && e.Kind == store.SkillUpdate
}

// apply stores a decision that has been checked. It changes nothing if it returns a [Refusal].
func (d Decision) apply(tx *store.Tx, e *store.Experience) error {
	others, err := tx.Experiences(e.Scope())
	if err != nil {
		return err
	}
	switch d {
	case Accept:
		own := slices.DeleteFunc(others, func(o *store.Experience) bool { return o.Promoted() || o.State != store.ExperienceAccepted })
		if len(own) >= maxAccepted && e.Kind != store.SkillUpdate {
			return Refusal(locale.Phrase("This chat has as much accepted experience as it can keep. Forget some first."))
		}
		e.State = store.ExperienceAccepted
	case Reject:
		e.State = store.ExperienceRejected
	case Pin, Unpin:
		e.Pinned = d == Pin
	case Forget:
		return tx.DeleteExperience(e)
	case Promote:
		if slices.ContainsFunc(others, func(o *store.Experience) bool { return o.Promoted() && o.Says(e) }) {
			return Refusal(locale.Phrase("All chats have that already."))
		}
		e.ChatID, e.ConversationID, e.Requester, e.Seen = 0, 0, "", 0
	}
	return save(tx, e)
}

// changeSkill does the file work of accepting a skill update, and returns what is then to be stored. That drops
// an outdated proposal. Both may be repeated after a crash.
func (j *Journal) changeSkill(e *store.Experience) (record func(*store.Tx) error, _ error) {
	owner, _ := j.config.Agents(e.Agent)
	err := skills.ErrChanged
	if owner.Root != "" { // one that is gone has none
		err = j.config.Skills.Append(owner.Root, e.Skill, e.SkillDigest, section(e))
	}
	switch {
	case errors.Is(err, skills.ErrChanged):
		return func(tx *store.Tx) error { return tx.DeleteExperience(e) }, errSkillChanged
	case err != nil:
		return func(*store.Tx) error { return nil }, err
	}
	return func(tx *store.Tx) error { return Accept.apply(tx, e) }, nil
}

// updateSkill is the work of a taskSkillUpdate, whose input is the command that accepted it.
func (j *Journal) updateSkill(_ context.Context, job agent.Job) error {
	_, id := parse(job.Task.Input.Text)
	e, err := j.store.Experience(job.Conversation.ExperienceScope(), store.ExperienceID(id))
	if err != nil {
		return err
	}
	change := bus.Change{End: store.TaskCompleted}
	if err = Accept.check(e, job.Task.Requester, job.ByAdmin()); err == nil {
		var record func(*store.Tx) error
		record, err = j.changeSkill(e)
		change.Also = func(tx *store.Tx, _ *bus.Change) error { return record(tx) }
	}
	var notice string
	if refusal, ok := errors.AsType[Refusal](err); ok {
		notice = j.say(string(refusal))
	} else if err != nil {
		j.log.Warn("a skill was not updated", "skill", e.Skill, "error", err)
		notice = j.say("The skill could not be written, so the proposal is still pending. The gateway's log has the cause.")
	} else {
		notice = j.say("The skill %s is updated.", text.Literal(e.Skill))
	}
	change.Send = []bus.Outbound{{Kind: store.OutboundNotice, Text: notice}}
	return job.Commit(change)
}

// List returns a page of an agent's entries in some state, from all its chats, the newest first. It is for the console.
func (j *Journal) List(agent string, state store.ExperienceState, most int, before store.ExperienceID) ([]*store.Experience, error) {
	return j.store.ExperiencesOf(agent, state, most, before)
}

// Decide makes an admin's decision on an entry of any chat. It is for the console. The error may be a [Refusal].
func (j *Journal) Decide(id store.ExperienceID, d Decision) error {
	checked := func(r store.Reader) (*store.Experience, error) {
		e, err := r.AnyExperience(id)
		return e, cmp.Or(err, d.check(e, "", true))
	}
	e, err := checked(j.store.Reader)
	if err != nil {
		return err
	}
	if d.changesSkill(e) {
		record, err := j.changeSkill(e)
		return cmp.Or(j.store.Write(record), err)
	}
	return j.store.Write(func(tx *store.Tx) error {
		e, err := checked(tx.Reader)
		if err != nil {
			return err
		}
		return d.apply(tx, e)
	})
}
