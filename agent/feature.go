package agent

import (
	"context"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/profile"
)

// A Feature plugs into the loop. Every field is optional, and its functions are called from many turns at once.
type Feature struct {
	Tools    []*tools.Tool
	Commands []bus.Command
	// Workers run the feature's own kinds of task, as a [bus.Worker] does.
	Workers map[store.TaskKind]func(context.Context, Job) error
	// Guide returns a part of the system prompt, which should seldom change. It is called
	// at every step, and only if the turn may use the first of Tools.
	Guide func(*tools.Turn) string
	// PrivateGuide says that a prompt with any text from Guide makes its conversation Private.
	PrivateGuide bool
	// Recall returns background for a turn's first message, with which it is stored and resent. It is
	// called for no child, and must return soon even if what it asks is down. The usage is committed for it.
	Recall func(context.Context, Job) (string, []store.Usage)
	// Ended may add to the last change of a turn that is no child and was not stopped.
	Ended func(Job, *bus.Change)
	// Cap returns a notice if a run may make no more model calls. It is called before each.
	Cap func(*bus.Run) string
	// Verify returns what is wrong with an answer under the turn's contract.
	Verify func(env tools.Env, answer string) (failures []string)
}

// A Job is a run as a feature sees it.
type Job struct {
	*bus.Run
	turn *turn
}

// Env returns what a tool would be given at this step.
func (j Job) Env() tools.Env { return j.turn.env() }

// Turn returns the part of [Job.Env] that costs no look at the disk.
func (j Job) Turn() *tools.Turn { return j.turn.state() }

// Uses reports whether the run may call a tool of the gateway's own.
func (j Job) Uses(tool *tools.Tool) bool { return len(j.turn.permitted([]*tools.Tool{tool})) > 0 }

// Ask has the auxiliary model, or failing that the conversation's, follow an instruction. The usage, which comes even with an error, is the caller's to commit.
func (j Job) Ask(ctx context.Context, purpose, instruction, input string) (string, []store.Usage, error) {
	return j.turn.ask(ctx, purpose, instruction, input, 0)
}

// AskBriefly is [Job.Ask] for a reply of at most so many tokens.
func (j Job) AskBriefly(ctx context.Context, purpose, instruction, input string, maxTokens int) (string, []store.Usage, error) {
	return j.turn.ask(ctx, purpose, instruction, input, maxTokens)
}

// SkillBefore names the skill that the previous turn invoked first, if the last prompt held that turn. It makes no query.
func (j Job) SkillBefore() string {
	if past := j.turn.past; len(past) > 0 {
		return past[len(past)-1].profiles[profile.Skill]
	}
	return ""
}

// Capped reports whether the run may make no more model calls today. [Job.Ask] checks that by itself.
func (j Job) Capped() bool { return j.turn.capped() != "" }

// ForgetHistory drops the turns of all conversations from the agent's memory. They are read again as they are needed.
func (j Job) ForgetHistory() { j.turn.history.forget() }

func (t *turn) capped() string {
	for _, feature := range t.Features {
		if feature.Cap == nil {
			continue
		}
		if notice := feature.Cap(t.Run); notice != "" {
			return notice
		}
	}
	return ""
}
