package telegram

import (
	"context"
	"sync"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

// allowedUpdates goes with every poll and every webhook, or another program's last choice would apply.
const allowedUpdates = `["message","callback_query","my_chat_member"]`

// Run polls, or keeps the webhook registered, until ctx ends, and then returns
// nil. It never gives up: each failure goes to the sink's Report and is retried.
func (c *Channel) Run(ctx context.Context, sink channels.Sink) error {
	var errands sync.WaitGroup
	defer c.api.client.CloseIdleConnections()
	defer errands.Wait()

	if !wire.Persist(ctx, sink.Report, func() error { return c.identify(ctx) }) {
		return nil
	}
	errands.Go(func() { c.publishMenu(ctx) })
	if c.config.webhookURL() != "" {
		(&watcher{Channel: c, sink: sink}).run(ctx)
	} else {
		(&poller{Channel: c, sink: sink, errands: &errands}).run(ctx)
	}
	return nil
}

// identify learns who the bot is, unless that is known. No update can be read before.
func (c *Channel) identify(ctx context.Context) error {
	if c.reader.Load() != nil {
		return nil
	}
	me, err := c.whoAmI(ctx)
	if err != nil {
		return err
	}
	first := c.reader.CompareAndSwap(nil, &reader{me: me.user, requireMention: c.config.RequireMention == nil || *c.config.RequireMention})
	if first && me.missesMentions() {
		c.log.Warn(privacyMode)
	}
	return nil
}

const privacyMode = "Telegram's privacy mode will hide @mentions of the bot in groups: " +
	"make it a group admin, or turn the mode off with /setprivacy in @BotFather and add it to the group again"

// An account is the bot's own.
type account struct {
	user
	JoinsGroups bool `json:"can_join_groups"`
	ReadsGroups bool `json:"can_read_all_group_messages"`
}

func (a account) missesMentions() bool { return a.JoinsGroups && !a.ReadsGroups }

func (c *Channel) whoAmI(ctx context.Context) (me account, err error) {
	err = c.api.fetch(ctx, stallMargin, "getMe", nil, &me)
	return me, explain(err)
}
