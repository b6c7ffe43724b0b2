package telegram

import (
	"cmp"
	"context"
	"time"

	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/text"
)

// menuDelay keeps the command menu from competing with the first answers.
const menuDelay = time.Second

// publishMenu lists the commands in the bot's menu. They work without it.
func (c *Channel) publishMenu(ctx context.Context) {
	if len(c.commands) == 0 || !await.Sleep(ctx, menuDelay) {
		return
	}
	menu := make([]map[string]string, len(c.commands))
	for i, command := range c.commands {
		menu[i] = map[string]string{"command": command.Name, "description": text.Excerpt(cmp.Or(command.Help, command.Name), 255)}
	}
	if _, err := c.api.call(ctx, "setMyCommands", params{"commands": wire.JSON(menu)}); err != nil && ctx.Err() == nil {
		c.log.Info("could not set the Telegram command menu; typed commands still work", "error", err)
	}
}
