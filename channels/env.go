package channels

import (
	"log/slog"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
)

// An Env is what an adapter is given beside its own settings.
type Env struct {
	Log *slog.Logger
	// Commands are for the platform's menu, with their help already in Language.
	Commands []bus.CommandInfo
	Language locale.Language
	Notebook Notebook
	// Listed returns the ids in the channel's admins and allow_from, which can change while it runs.
	Listed func() []string
	// Dir is a private folder for the channel's files. It may not exist yet.
	Dir string
}

// A Notebook is a channel's durable memory, for such things as where to catch up
// from. A note that must agree with a stored event goes in that event's Notes instead.
type Notebook interface {
	// Notes returns the notes whose keys begin with prefix.
	Notes(prefix string) (map[string]string, error)
	// Note stores notes in one synced commit. An empty value deletes its key.
	Note(notes map[string]string) error
}
