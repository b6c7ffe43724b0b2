package discord

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/text"
)

const (
	// commandsDelay keeps the slash commands from competing with the first answers.
	commandsDelay  = time.Second
	maxDescription = 100
)

type command struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Options     []option `json:"options,omitempty"`
	// IntegrationTypes is [0], which keeps the command out of chats that the bot is not in.
	IntegrationTypes []int `json:"integration_types"`
}

type option struct {
	Type        discordgo.ApplicationCommandOptionType `json:"type"`
	Name        string                                 `json:"name"`
	Description string                                 `json:"description"`
}

// publishCommands registers the chat commands as slash commands. They can be typed without that.
func (c *Channel) publishCommands(ctx context.Context) {
	if len(c.env.Commands) == 0 || !await.Sleep(ctx, commandsDelay) {
		return
	}
	wire.Persist(ctx, func(error) {}, func() error {
		err := c.registerCommands(ctx)
		if isFinal(err) {
			c.log.Info("could not register the slash commands; typed commands still work", "error", err)
			return nil
		}
		return err
	})
}

// registerCommands writes only if something differs, since Discord rations that.
func (c *Channel) registerCommands(ctx context.Context) error {
	wanted := make([]command, len(c.env.Commands))
	for i, info := range c.env.Commands {
		wanted[i] = command{Name: info.Name, Description: text.Excerpt(cmp.Or(info.Help, info.Name), maxDescription-1), IntegrationTypes: []int{0}}
		if info.Usage != "" {
			wanted[i].Options = []option{{discordgo.ApplicationCommandOptionString, "text", text.Excerpt(info.Usage, maxDescription-1)}}
		}
	}
	app, err := c.api.application(ctx)
	if err != nil {
		return err
	}
	var present []command
	endpoint := discordgo.EndpointApplicationGlobalCommands(app.ID)
	if err := c.api.get(ctx, "list the slash commands", "", endpoint, &present); err != nil {
		return err
	}
	if slices.Equal(canonical(wanted), canonical(present)) {
		return nil
	}
	_, err = c.api.do(ctx, call{doing: "register the slash commands", method: http.MethodPut, endpoint: endpoint, body: wanted})
	return err
}

func canonical(commands []command) []string {
	encoded := make([]string, len(commands))
	for i, c := range commands {
		encoded[i] = wire.JSON(c)
	}
	slices.Sort(encoded)
	return encoded
}
