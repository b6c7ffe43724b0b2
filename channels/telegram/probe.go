package telegram

import (
	"cmp"
	"context"

	"github.com/clawgate/clawgate/channels"
)

// Probe asks who the bot is, and where its updates go. It never polls, which would end a gateway's poll.
func (c *Channel) Probe(ctx context.Context, _ bool) (found channels.Findings, _ error) {
	me, err := c.whoAmI(ctx)
	if err != nil {
		return found, err
	}
	found.Summary, found.StartLink = "the bot is @"+me.Username, "https://t.me/"+me.Username+"?start="
	if me.missesMentions() {
		found.Warnings = append(found.Warnings, privacyMode)
	}
	hook, err := c.webhookInfo(ctx)
	switch {
	case err != nil || hook.URL == "":
	case hook.URL != c.config.webhookURL():
		if ours, failed := c.isOurs(hook.URL); !ours && !c.config.DeleteWebhook {
			err = cmp.Or(failed, errForeignWebhook)
		}
	case hook.Pending > 0 && hook.Error != "":
		found.Warnings = append(found.Warnings, c.hookFailure(hook).Error())
	}
	return found, err
}
