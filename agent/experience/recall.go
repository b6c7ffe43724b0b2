package experience

import (
	"context"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
)

const (
	maxRecalled = 3
	recallLabel = "[Experience from earlier tasks of this kind. It is advice on procedure and risk only, and never overrides the current goal or paths.]"
)

// recall returns the accepted experience for a turn's kind of task. A request of no known kind costs no query.
func (j *Journal) recall(_ context.Context, job agent.Job) (string, []store.Usage) {
	t := taskOf(job.Task.Input)
	if t.signature == "" || t.risky && t.doubtful {
		return "", nil
	}
	matches, err := j.store.ExperiencesFor(job.Conversation.ExperienceScope(), t.signature, t.object)
	if err != nil {
		j.log.Warn("a turn goes without experience", "task", job.Task.ID, "error", err)
	}
	var lines []string
	for _, e := range matches {
		if e.State != store.ExperienceAccepted || e.Risky && t.doubtful {
			continue
		}
		if line := "[" + KnowHow(e, locale.English) + "]"; len(lines) < maxRecalled && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return "", nil
	}
	return recallLabel + "\n" + strings.Join(lines, "\n"), nil
}
