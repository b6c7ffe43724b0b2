package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clawgate/clawgate/channels"
)

const (
	// stallMargin is how long after its timeout an unanswered poll is abandoned.
	stallMargin = 10 * time.Second
	// rivalSeconds is how long a poll must last to show that another poller has gone.
	rivalSeconds = 5
	// idlePause spaces the polls of a server that answers at once with nothing new.
	idlePause = 250 * time.Millisecond
	// badTokenPause spaces attempts that only the operator can make succeed.
	badTokenPause = time.Minute
	// allowedUpdates goes with every poll, or another program's last choice would apply.
	allowedUpdates = `["message","callback_query"]`
)

// Run receives until ctx ends, and then returns nil. It never gives up: each
// failure goes to the sink's Report and is retried.
func (c *Channel) Run(ctx context.Context, sink channels.Sink) error {
	p := &poller{Channel: c, sink: sink}
	defer c.api.client.CloseIdleConnections()
	defer p.errands.Wait()

	if !p.persist(ctx, func() error { return p.identify(ctx) }) {
		return nil
	}
	p.errands.Go(func() { c.publishMenu(ctx) })
	for {
		var batch []json.RawMessage
		earliest, wasHealthy := time.Now().Add(idlePause), p.healthy()
		if !p.persist(ctx, func() error { return p.poll(ctx, &batch) }) {
			return nil
		}
		previous := p.offset
		if !p.deliver(ctx, batch) {
			return nil
		}
		if wasHealthy && (len(batch) == 0 || p.offset == previous) && !sleep(ctx, time.Until(earliest)) {
			return nil
		}
		if !p.healthy() {
			p.report(nil)
		}
	}
}

// A poller is the state of one Run.
type poller struct {
	*Channel
	sink    channels.Sink
	errands sync.WaitGroup
	reader  reader
	// offset acknowledges the last batch. It is zero when there is none, and is
	// never compared with later ids, which restart at random after a quiet week.
	offset   int64
	reported bool
	problem  error
}

func (p *poller) healthy() bool { return p.reported && p.problem == nil }

func (p *poller) report(problem error) {
	p.reported, p.problem = true, problem
	p.sink.Report(problem)
}

// persist repeats attempt until it succeeds, and is false if ctx ended first.
func (p *poller) persist(ctx context.Context, attempt func() error) bool {
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 500 * time.Millisecond, MaxInterval: 15 * time.Second, Multiplier: 2, RandomizationFactor: 0.25,
	}
	for {
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return ctx.Err() == nil
		}
		p.report(err)
		pause := pauses.NextBackOff()
		if badToken(err) {
			pause = badTokenPause
		} else if refusal, ok := errors.AsType[*apiError](err); ok {
			pause = max(pause, refusal.retryAfter())
		}
		if !sleep(ctx, pause) {
			return false
		}
	}
}

func (p *poller) identify(ctx context.Context) error {
	var me struct {
		user
		JoinsGroups bool `json:"can_join_groups"`
		ReadsGroups bool `json:"can_read_all_group_messages"`
	}
	if err := p.api.fetch(ctx, stallMargin, "getMe", nil, &me); err != nil {
		return explain(err)
	}
	p.reader = reader{me: me.user, requireMention: p.config.RequireMention == nil || *p.config.RequireMention}
	if me.JoinsGroups && !me.ReadsGroups {
		p.log.Warn("Telegram's privacy mode will hide @mentions of the bot in groups: " +
			"make it a group admin, or turn the mode off with /setprivacy in @BotFather and add it to the group again")
	}
	return nil
}

func (p *poller) poll(ctx context.Context, batch *[]json.RawMessage) error {
	seconds := cmp.Or(p.config.PollTimeoutSeconds, defaultPollSeconds)
	switch {
	case rivalled(p.problem): // a poll that does not wait meets no rival, and would prove nothing
		seconds = min(seconds, rivalSeconds)
	case !p.healthy(): // learn at once whether polling works
		seconds = 0
	}
	query := params{"timeout": strconv.Itoa(seconds), "allowed_updates": allowedUpdates}
	query.AddNonZero64("offset", p.offset)
	deadline := time.Duration(seconds)*time.Second + stallMargin
	err := p.api.fetch(ctx, deadline, "getUpdates", query, batch)
	if p.config.DeleteWebhook && webhookSet(err) {
		p.log.Warn("deleting the Telegram bot's webhook, as delete_webhook allows")
		if _, err = p.api.call(ctx, "deleteWebhook", nil); err == nil {
			err = p.api.fetch(ctx, deadline, "getUpdates", query, batch)
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		p.api.client.CloseIdleConnections() // they are likely to be as dead
		return fmt.Errorf("abandoned a poll that had no answer after %s; if this keeps happening, "+
			"check the network and proxy, or lower poll_timeout_seconds: %w", deadline, err)
	}
	return explain(err)
}

func badToken(err error) bool {
	return says(err, http.StatusUnauthorized) || says(err, http.StatusNotFound)
}
func webhookSet(err error) bool { return says(err, http.StatusConflict, "webhook") }
func rivalled(err error) bool   { return says(err, http.StatusConflict) && !webhookSet(err) }

// explain puts the remedy before a failure to receive.
func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case badToken(err):
		return fmt.Errorf("the token was refused; copy the current one from @BotFather, and check base_url if it is set: %w", err)
	case webhookSet(err):
		return fmt.Errorf("another program has set a webhook for this bot; set delete_webhook to true to take the bot over: %w", err)
	case rivalled(err):
		return fmt.Errorf("another poller may hold the token; stop it, or give each program its own bot: %w", err)
	}
	return fmt.Errorf("cannot receive from Telegram; if this lasts, check the network, proxy and base_url: %w", err)
}

// sleep is false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
