package telegram

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/await"
)

// watchEvery is how often Telegram is asked whether it reaches the webhook.
const watchEvery = 30 * time.Second

// https://core.telegram.org/bots/api#webhookinfo. The last error stays after deliveries work again.
type webhookInfo struct {
	URL       string `json:"url"`
	Pending   int    `json:"pending_update_count"`
	ErrorDate int64  `json:"last_error_date"`
	Error     string `json:"last_error_message"`
}

func (c *Channel) webhookInfo(ctx context.Context) (info webhookInfo, err error) {
	err = c.api.fetch(ctx, callTimeout, "getWebhookInfo", nil, &info)
	return info, explain(err)
}

func (c *Channel) hookFailure(info webhookInfo) error {
	return fmt.Errorf("the webhook fails, and messages wait at Telegram; check that webhook_url leads to POST /telegram on webhooks.listen: %s",
		c.api.masker.Hide(info.Error))
}

// A watcher is the state of one Run with a webhook. The webhook stays
// registered when the run ends, so that Telegram keeps trying it.
type watcher struct {
	*Channel
	sink       channels.Sink
	registered bool
	errorDate  int64 // as of the last check
}

func (w *watcher) run(ctx context.Context) {
	for running := true; running; {
		running = wire.Persist(ctx, w.sink.Report, func() error { return w.check(ctx) }) && await.Sleep(ctx, watchEvery)
	}
}

func (w *watcher) check(ctx context.Context) error {
	info, err := w.webhookInfo(ctx)
	if err != nil {
		return err
	}
	var failure error
	if !w.registered || info.URL != w.config.webhookURL() { // at a start the URL may be the same and the secret not
		if err := w.register(ctx, info.URL); err != nil {
			return err
		}
	} else if info.ErrorDate > w.errorDate {
		failure = w.hookFailure(info)
	}
	w.registered, w.errorDate = true, info.ErrorDate
	w.hook.checked(w.sink, info.Pending > 0, failure)
	return nil
}

// register sets the webhook in place of the current one, and keeps the backlog.
func (w *watcher) register(ctx context.Context, current string) error {
	address := w.config.webhookURL()
	if current != address {
		if err := w.mayReplace(current); err != nil {
			return err
		}
	}
	// The note comes first, so that no crash leaves a webhook of ours that looks like another's.
	if ours, err := w.isOurs(address); err != nil {
		return err
	} else if !ours {
		if err := w.notebook.Note(map[string]string{webhookNote(address): "ours"}); err != nil {
			return fmt.Errorf("cannot note the webhook; check the database and its disk: %w", err)
		}
	}
	_, err := w.api.call(ctx, "setWebhook", params{
		"url": address, "secret_token": w.config.webhookSecret(), "allowed_updates": allowedUpdates,
		"max_connections": "1", // with more, updates can overtake each other
	})
	if says(err, http.StatusBadRequest) {
		return wire.After(operatorPause, fmt.Errorf("webhook_url was refused; it must be a public address with a valid certificate: %w", err))
	}
	return explain(err)
}

// deleteWebhook makes way for polling, and keeps the backlog.
func (c *Channel) deleteWebhook(ctx context.Context) error {
	info, err := c.webhookInfo(ctx)
	if err != nil {
		return err
	}
	if err := c.mayReplace(info.URL); err != nil {
		return err
	}
	_, err = c.api.call(ctx, "deleteWebhook", nil)
	return explain(err)
}

// mayReplace returns nil if the bot's webhook is none, our own, or one that the operator gives up.
func (c *Channel) mayReplace(address string) error {
	switch ours, err := c.isOurs(address); {
	case err != nil || ours || address == "":
		return err
	case !c.config.DeleteWebhook:
		return errForeignWebhook
	}
	c.log.Warn("taking the Telegram bot from another program's webhook, as delete_webhook allows")
	return nil
}

func (c *Channel) isOurs(address string) (bool, error) {
	notes, err := c.notebook.Notes(webhookNote(address))
	if err != nil {
		return false, fmt.Errorf("cannot read which webhook is the gateway's; check the database: %w", err)
	}
	return len(notes) > 0, nil
}

// webhookNote is the key of the note that this gateway once registered an address, which may hold a password.
func webhookNote(address string) string {
	return fmt.Sprintf("webhook:%x", sha256.Sum256([]byte(address)))
}

// hookHealth joins what the handler sees with what Telegram says, into one report.
type hookHealth struct {
	mu      sync.Mutex
	reached bool // Telegram has got through since the last check
	problem error
}

// delivered takes the outcome of a request that was Telegram's.
func (h *hookHealth) delivered(sink channels.Sink, problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reached, h.problem = true, problem
	sink.Report(problem)
}

// checked takes whether updates wait at Telegram, and its failure to deliver if it has had a new one.
func (h *hookHealth) checked(sink channels.Sink, waiting bool, failure error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !waiting {
		h.problem = nil
	} else if failure != nil && !h.reached {
		h.problem = failure
	}
	h.reached = false
	sink.Report(h.problem)
}
