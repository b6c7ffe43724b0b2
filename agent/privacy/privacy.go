// Package privacy lets a person export, and erase, all that is stored about them. Neither calls a model.
//
// Both are tasks, so a restart takes them up again, and each of their steps can be repeated.
package privacy

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
)

const confirmWithin = 10 * time.Minute

// Config sets the feature up.
type Config struct {
	// Roots holds each agent's root, and Spool the copies of files to send.
	Roots, Spool string
	Language     locale.Language
	Mask         secret.Masker
}

type privacy struct {
	Config
	store    *store.Store
	log      *slog.Logger
	scrubber *scrubber
}

// Feature returns /export and /erase, with their workers.
func Feature(s *store.Store, config Config, log *slog.Logger) agent.Feature {
	p := privacy{config, s, log, newScrubber(s)}
	return agent.Feature{
		Commands: []bus.Command{
			{CommandInfo: bus.CommandInfo{Name: "export", Help: p.say("Get all that is stored about you")}, Run: p.direct(askExport)},
			{CommandInfo: bus.CommandInfo{Name: "erase", Usage: "[CODE]", Help: p.say("Erase all that is stored about you")}, Run: p.direct(p.askErase)},
		},
		Workers: map[store.TaskKind]func(context.Context, agent.Job) error{store.TaskExport: p.export, store.TaskErase: p.erase},
	}
}

func (p privacy) say(phrase string, args ...any) string { return p.Language.Say(phrase, args...) }

func (p privacy) direct(run func(*bus.Invocation) (string, error)) func(*bus.Invocation) (string, error) {
	return func(call *bus.Invocation) (string, error) {
		if !call.Conversation.Chat.Direct {
			return p.say("That works only in a direct chat with the bot."), nil
		}
		return run(call)
	}
}

func askExport(call *bus.Invocation) (string, error) { return "", call.Queue(store.TaskExport) }

// askErase is /erase. Its code guards against a slip, not against a stranger: it is the time of the
// warning, and counts only in the conversation that was open then, so it cannot be used twice.
func (p privacy) askErase(call *bus.Invocation) (string, error) {
	now := call.Tx().Now
	code, _ := strconv.ParseInt(strings.Trim(call.Args, "`."), 36, 64)
	if warned := store.Instant(code); warned < call.Conversation.CreatedAt || warned > now || now > warned.Add(confirmWithin) {
		warning := p.say("This erases, for good, our conversations and their files, what you have said to me in groups, and your memories, jobs and links. Your open requests are stopped. /export gives you a copy first.")
		if call.Args != "" {
			warning = p.say("That code is too old, or not from this conversation, so nothing has been erased.") + "\n\n" + warning
		}
		return warning + "\n\n" + p.say("To go ahead, send `/erase %s` within 10 minutes.", strconv.FormatInt(int64(now), 36)), nil
	}
	if begun, err := call.Erase(); !begun {
		return p.say("Your data is already being erased."), err
	}
	return p.say("I am erasing your data, and will tell you when that is done."), nil
}
