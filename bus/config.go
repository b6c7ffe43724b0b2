package bus

import (
	"maps"
	"slices"

	"github.com/clawgate/clawgate/internal/locale"
)

// Config sets up a [Bus].
type Config struct {
	// MaxRunning bounds the tasks that run at once.
	MaxRunning int
	// Admins are those of the settings, whom no stored rank can change.
	Admins []PersonID
	// Members has each chat channel that is on, with the ids of the people and groups that the settings admit there.
	Members map[string][]string
	// Operators are admins at the gateway's own terminal or console, who are sent no copies.
	Operators []PersonID
	// Devices are the channels whose senders are machines, each with the chat that
	// owns them, if the settings name one. What a device sends is never a command or an answer.
	Devices map[string]Place
	// Commands are the chat commands beyond the bus's own.
	Commands []Command
	// Language is that of notices.
	Language locale.Language
	// Spool is the folder of the files that wait in the outbox.
	Spool string
	// Delivered, if set, is told of each outbound whose last part has been sent.
	Delivered func(*Outbound)
}

// Configure replaces the settings. Tasks that are under way go on.
func (b *Bus) Configure(config Config) {
	b.adopt(config)
	if b.node != nil {
		b.node.resized.Ring()
	}
	b.lookAgain()
}

// lookAgain has the timer take up the work that a change may have allowed, so that no outage holds up the change.
func (b *Bus) lookAgain() {
	b.unlisted.Store(true)
	b.rearm.Ring()
}

func (b *Bus) adopt(config Config) {
	config.Commands = b.withBuiltIn(config)
	b.settings.Store(&config)
	b.slots.resize(config.MaxRunning)
}

func (b *Bus) withBuiltIn(config Config) []Command {
	return slices.Concat(b.builtinCommands(config.Language), config.Commands)
}

// Menu describes the chat commands that a bus would have with config, for a platform's menu.
func (b *Bus) Menu(config Config) (menu []CommandInfo) {
	for _, command := range b.withBuiltIn(config) {
		menu = append(menu, command.CommandInfo)
	}
	return menu
}

// Attach joins a channel to the bus, or with a nil port takes it off. The tasks
// of a channel that is not attached wait.
func (b *Bus) Attach(channel string, port Port) {
	defer b.lookAgain()
	b.mu.Lock()
	defer b.mu.Unlock()
	ports := maps.Clone(b.ports())
	if ports[channel] = port; port == nil {
		delete(ports, channel)
	}
	b.attached.Store(&ports)
}

func (b *Bus) config() *Config { return b.settings.Load() }

func (b *Bus) ports() map[string]Port { return *b.attached.Load() }
