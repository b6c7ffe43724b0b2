package experience

import (
	"slices"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

const (
	// recurrences is how often a failure or a correction must be seen before it is a candidate.
	recurrences = 3
	maxSteps    = 8
	// maxSightings bounds what one turn writes.
	maxSightings = 12
)

// kept bounds a chat's entries under one agent. Those that were seen or decided longest ago give way.
var kept = map[store.ExperienceState]int{store.ExperienceWatched: 100, store.ExperiencePending: 30, store.ExperienceRejected: 1000}

// learn adds what a turn has taught to its last commit.
func (j *Journal) learn(job agent.Job, change *bus.Change) {
	sightings := j.sightings(job, change)
	if len(sightings) == 0 || job.ByDevice() { // nobody reads a device's chat
		return
	}
	before := change.Also
	change.Also = func(tx *store.Tx, change *bus.Change) error {
		if before != nil {
			if err := before(tx, change); err != nil {
				return err
			}
		}
		c, err := tx.Conversation(job.Conversation.ID) // its chat may have been merged into another meanwhile
		if err != nil {
			return err
		}
		for _, e := range sightings {
			e.Agent, e.ChatID, e.ConversationID, e.Requester = job.Turn().Agent.Name, c.ChatID, c.ID, job.Task.Requester
			if err := note(tx, e); err != nil {
				return err
			}
		}
		return nil
	}
}

func (j *Journal) sightings(job agent.Job, change *bus.Change) (all []store.Experience) {
	if corrected := job.SkillBefore(); corrected != "" {
		all = j.aboutSkill(job, corrected, "", adviceOnCorrection(job.Task.Input.Text))
	}
	if len(job.Steps) == 0 { // it was answered at once
		return all
	}
	steps := slices.Concat(job.Steps, change.Steps)
	actions := actionsOf(steps, j.config.Tools)
	all = append(all, j.skillTrouble(job, steps, actions)...)
	t := taskOf(job.Task.Input)
	if t.signature == "" {
		return all
	}
	risky := slices.ContainsFunc(actions, func(a action) bool { return a.effect == deletes || a.effect == writes })
	add := func(kind store.ExperienceKind, steps []string, advice ...string) {
		all = append(all, store.Experience{Kind: kind, Signature: t.signature, Object: t.object, Steps: steps, Advice: advice, Risky: risky})
	}
	if done := slices.DeleteFunc(slices.Clone(actions), action.failed); change.End == store.TaskCompleted && j.finished(steps, actions) {
		if outline := outlineOf(done); len(outline) > 1 {
			add(store.Workflow, outline, precautionsIn(done)...)
		}
	}
	for _, a := range actions {
		if advice := a.advice(); advice != "" && len(all) < maxSightings {
			add(store.Lesson, []string{a.step}, advice)
		}
	}
	return all
}

func (a action) advice() string {
	if !a.failed() {
		return ""
	}
	return adviceOn(a.result.Text)
}

// finished reports whether an answered turn got its work done, and did not give up or run out of steps.
func (j *Journal) finished(steps []store.Step, actions []action) bool {
	replies := 0
	for _, step := range steps {
		if step.Role == store.RoleAssistant {
			replies++
		}
	}
	return len(actions) > 0 && !actions[len(actions)-1].failed() && replies <= j.config.MaxIterations
}

// outlineOf returns each step once, in the order of first use, so that runs over more or fewer items are the same.
func outlineOf(actions []action) (outline []string) {
	for _, a := range actions {
		if len(outline) < maxSteps && !slices.Contains(outline, a.step) {
			outline = append(outline, a.step)
		}
	}
	return outline
}

// skillTrouble counts a turn once, by the first thing that went wrong under a skill.
func (j *Journal) skillTrouble(job agent.Job, steps []store.Step, actions []action) []store.Experience {
	for _, a := range actions {
		if advice := a.advice(); advice != "" && a.skill != "" {
			return j.aboutSkill(job, a.skill, a.step, advice)
		}
	}
	if marks := (store.Marks{}).After(steps); marks.Skill != "" && marks.Repairs > 0 {
		return j.aboutSkill(job, marks.Skill, "", checksFailed)
	}
	return nil
}

func (j *Journal) aboutSkill(job agent.Job, name, step, advice string) []store.Experience {
	if advice == "" {
		return nil
	}
	s, err := j.config.Skills.Load(job.Turn().Agent.Root, name)
	if err != nil { // it is gone or malformed, which the library reports
		return nil
	}
	if step != "" {
		advice = step + ": " + advice
	}
	return []store.Experience{{Kind: store.SkillUpdate, Signature: skillUse, Object: skill, Skill: s.Name, SkillDigest: s.Digest(), Advice: []string{advice}}}
}

// note counts a sighting towards the entry that already says it, or else starts one.
func note(tx *store.Tx, seen store.Experience) error {
	known, err := current(tx, &seen)
	if err != nil {
		return err
	}
	e := &seen
	gathers := func(k *store.Experience) bool {
		return k.Kind == store.SkillUpdate && k.Skill == seen.Skill && k.State == store.ExperienceWatched
	}
	if i := slices.IndexFunc(known, func(k *store.Experience) bool { return k.Says(&seen) }); i >= 0 {
		e = known[i]
	} else if i := slices.IndexFunc(known, gathers); i >= 0 { // a skill's troubles add up, until their diff has been shown
		e = known[i]
		e.Advice = append(e.Advice, seen.Advice...)
	} else {
		e.State = store.ExperienceWatched
	}
	if e.Promoted() { // a count would tell each chat of the others
		return nil
	}
	if e.Seen++; e.State == store.ExperienceWatched && (e.Kind == store.Workflow || e.Seen >= recurrences) {
		e.State = store.ExperiencePending
	}
	return save(tx, e)
}

// current returns the entries that a sighting may repeat. It drops the undecided ones that are for an older text of its skill.
func current(tx *store.Tx, seen *store.Experience) (known []*store.Experience, _ error) {
	all, err := tx.ExperiencesFor(seen.Scope(), seen.Signature, seen.Object)
	for _, e := range all {
		undecided := e.State == store.ExperienceWatched || e.State == store.ExperiencePending
		if !undecided || e.Skill != seen.Skill || e.SkillDigest == seen.SkillDigest {
			known = append(known, e)
		} else if err := tx.DeleteExperience(e); err != nil {
			return nil, err
		}
	}
	return known, err
}

func save(tx *store.Tx, e *store.Experience) error {
	if err := tx.SaveExperience(e); err != nil || kept[e.State] == 0 {
		return err
	}
	return tx.TrimExperiences(e.Scope(), e.State, kept[e.State])
}
