package experience

import (
	"fmt"
	"strings"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// KnowHow returns what a workflow or a lesson says, on one line.
func KnowHow(e *store.Experience, l locale.Language) string {
	steps := "`" + strings.Join(e.Steps, "` → `") + "`"
	sentences := []string{l.Say("These steps have worked: %s.", steps)}
	if e.Kind == store.Lesson {
		sentences[0] = l.Say("Take care with %s.", steps)
	}
	for _, advice := range e.Advice {
		sentences = append(sentences, l.Say(advice))
	}
	return strings.Join(sentences, " ")
}

// section returns what a skill update appends. It is for the model, and so in English.
func section(e *store.Experience) string {
	return "## Learned from experience\n\n- " + strings.Join(e.Advice, "\n- ") + "\n"
}

// Diff returns the change that a skill update proposes.
func Diff(e *store.Experience) string {
	var diff strings.Builder
	fmt.Fprintf(&diff, "--- %[1]s/SKILL.md\n+++ %[1]s/SKILL.md\n@@ end of file @@\n+\n", e.Skill)
	for line := range strings.Lines(section(e)) {
		diff.WriteString("+" + line)
	}
	return strings.TrimSpace(diff.String())
}

// Show returns an entry as Markdown.
func (j *Journal) Show(e *store.Experience) string {
	kind := map[store.ExperienceKind]string{store.Workflow: j.say("workflow"), store.Lesson: j.say("lesson"), store.SkillUpdate: j.say("skill update")}[e.Kind]
	state := map[store.ExperienceState]string{
		store.ExperiencePending: j.say("pending"), store.ExperienceAccepted: j.say("accepted"), store.ExperienceRejected: j.say("rejected"),
	}[e.State]
	about, body := j.say(e.Signature)+" · "+j.say(e.Object), KnowHow(e, j.config.Language)
	if e.Kind == store.SkillUpdate {
		about, body = text.Literal(e.Skill), text.CodeBlock(Diff(e))
	}
	facts := []string{fmt.Sprintf("**#%d** %s", e.ID, kind), about, state}
	if e.Pinned {
		facts = append(facts, j.say("pinned"))
	}
	if e.Promoted() {
		facts = append(facts, j.say("for all chats"))
	} else {
		facts = append(facts, j.say("seen %d×", e.Seen))
	}
	return strings.Join(facts, " · ") + "\n" + body
}

func (j *Journal) showAll(entries []*store.Experience) string {
	shown := make([]string, len(entries))
	for i, e := range entries {
		shown[i] = j.Show(e)
	}
	return strings.Join(shown, "\n\n")
}
