// Package usage tells people what they have used, and stops runs at the daily caps.
//
// Every figure that reaches a chat comes through [viewer.sections], which alone decides who sees what.
package usage

import (
	"log/slog"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

type usage struct {
	store    *store.Store
	caps     Caps
	language locale.Language
	log      *slog.Logger
}

// Feature returns query_token_usage, /usage and the caps.
func Feature(s *store.Store, caps Caps, language locale.Language, log *slog.Logger) agent.Feature {
	u := usage{s, caps, language, log}
	return agent.Feature{Tools: []*tools.Tool{u.tool()}, Commands: []bus.Command{u.command()}, Cap: u.cap}
}

func (u usage) say(phrase string, args ...any) string { return u.language.Say(phrase, args...) }
