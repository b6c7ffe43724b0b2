// Package experience learns how kinds of task are best done, and offers what people have accepted to later turns.
//
// No text of a request, an argument or a result is ever stored: those only choose among this package's own
// words. So an entry cannot hold a path, an id, a count or a secret, nothing that a tool returns can become
// an instruction, and any entry can be promoted as it is. Learning calls no model, and sends nothing to a chat.
package experience

import (
	"context"
	"log/slog"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// The kinds of task. The two reviews have no input, so that a second is not queued while one waits.
const (
	taskDailyReview store.TaskKind = "experience_daily"
	taskAskedReview store.TaskKind = "experience_review"
	taskSkillUpdate store.TaskKind = "skill_update"
)

// Settings are the operator's.
type Settings struct {
	// Polish has the auxiliary model sum up each report that has pending candidates.
	Polish bool `json:"polish,omitempty"`
}

// Config sets up a [Journal].
type Config struct {
	Settings
	// Tools are the gateway's own. A call of any other is known only by what it does.
	Tools []*tools.Tool
	// MaxIterations is the loop's. A turn that outlasts it has not succeeded.
	MaxIterations int
	Agents        func(name string) (store.Agent, bool)
	Skills        *skills.Library
	Language      locale.Language
}

// A Journal is the experience of all agents. It is safe for concurrent use.
type Journal struct {
	config Config
	store  *store.Store
	log    *slog.Logger
}

// New returns the journal that is kept in s. It reads nothing yet.
func New(s *store.Store, config Config, log *slog.Logger) *Journal { return &Journal{config, s, log} }

// Feature plugs the journal into the loop.
func (j *Journal) Feature() agent.Feature {
	return agent.Feature{
		Commands: []bus.Command{j.command()},
		Workers: map[store.TaskKind]func(context.Context, agent.Job) error{
			taskDailyReview: j.review, taskAskedReview: j.review, taskSkillUpdate: j.updateSkill,
		},
		Recall: j.recall,
		Ended:  j.learn,
	}
}

func (j *Journal) say(phrase string, args ...any) string {
	return j.config.Language.Say(phrase, args...)
}
