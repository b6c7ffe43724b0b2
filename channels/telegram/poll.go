package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/await"
)

const (
	// stallMargin is how long after its timeout an unanswered poll is abandoned.
	stallMargin = 10 * time.Second
	// rivalSeconds is how long a poll must last to show that another poller has gone.
	rivalSeconds = 5
	// idlePause spaces the polls of a server that answers at once with nothing new.
	idlePause = 250 * time.Millisecond
)

// A poller is the state of one Run without a webhook.
type poller struct {
	*Channel
	sink    channels.Sink
	errands *sync.WaitGroup
	// offset acknowledges the last batch. It is zero when there is none, and is
	// never compared with later ids, which restart at random after a quiet week.
	offset   int64
	reported bool
	problem  error
}

func (p *poller) run(ctx context.Context) {
	for {
		var batch []json.RawMessage
		earliest, wasHealthy := time.Now().Add(idlePause), p.healthy()
		if !wire.Persist(ctx, p.report, func() error { return p.poll(ctx, &batch) }) {
			return
		}
		d := p.read(batch...)
		if !wire.Persist(ctx, p.report, func() error { return d.store(ctx, p.sink) }) {
			return
		}
		for _, id := range d.presses {
			p.errands.Go(func() { p.stopSpinner(ctx, id) })
		}
		if wasHealthy && (len(batch) == 0 || d.offset == p.offset) && !await.Sleep(ctx, time.Until(earliest)) {
			return
		}
		p.offset = d.offset
		if !p.healthy() {
			p.report(nil)
		}
	}
}

func (p *poller) healthy() bool { return p.reported && p.problem == nil }

func (p *poller) report(problem error) {
	p.reported, p.problem = true, problem
	p.sink.Report(problem)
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
	if webhookSet(err) {
		if err := p.deleteWebhook(ctx); err != nil {
			return err
		}
		err = p.api.fetch(ctx, deadline, "getUpdates", query, batch)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		p.api.client.CloseIdleConnections() // they are likely to be as dead
		return fmt.Errorf("abandoned a poll that had no answer after %s; if this keeps happening, "+
			"check the network and proxy, or lower poll_timeout_seconds: %w", deadline, err)
	}
	return explain(err)
}

// stopSpinner answers a press, which counts whether or not this works.
func (p *poller) stopSpinner(ctx context.Context, id string) {
	if _, err := p.api.call(ctx, "answerCallbackQuery", params{"callback_query_id": id}); err != nil {
		p.log.Debug("could not answer a Telegram button press", "error", err)
	}
}
