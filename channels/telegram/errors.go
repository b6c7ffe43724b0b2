package telegram

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

// An apiError is an answer that is not a result.
type apiError struct {
	method string
	code   int
	// description is empty if the answer was not the Bot API's, such as a proxy's page.
	description string
	tgbotapi.ResponseParameters
}

func (e *apiError) Error() string {
	if e.description == "" {
		return fmt.Sprintf("%s: HTTP %d %s, without an answer from the Bot API", e.method, e.code, http.StatusText(e.code))
	}
	return fmt.Sprintf("%s: %s (%d)", e.method, e.description, e.code)
}

func (e *apiError) retryAfter() time.Duration { return time.Duration(e.RetryAfter) * time.Second }

// says reports whether err is the Bot API's refusal with this code and, if any
// are given, one of these lower-case phrases. Descriptions are no stable
// contract, so only their telling words are matched.
func says(err error, code int, phrases ...string) bool {
	e, ok := errors.AsType[*apiError](err)
	if !ok || e.code != code || e.description == "" {
		return false
	}
	description := strings.ToLower(e.description)
	return len(phrases) == 0 || slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(description, p) })
}

// classify says what the outbox should do about err, which may be nil.
func classify(err error) error {
	if _, classified := errors.AsType[*channels.SendError](err); err == nil || classified {
		return err
	}
	failed := &channels.SendError{Failure: channels.Transient, Err: err}
	switch e, answered := errors.AsType[*apiError](err); {
	case !answered:
	case e.code == http.StatusTooManyRequests:
		failed.Failure, failed.RetryAfter = channels.Throttled, max(e.retryAfter(), time.Second)
	case e.MigrateToChatID != 0:
		failed.Failure, failed.MovedTo = channels.Moved, strconv.FormatInt(e.MigrateToChatID, 10)
	case e.code == http.StatusRequestEntityTooLarge:
		return wire.Refused("%w: the file is larger than the server takes (Telegram's limit is %d MB)", err, maxUpload/megabyte)
	case says(err, http.StatusForbidden), says(err, http.StatusBadRequest, "chat not found", "peer_id_invalid",
		"rights to send text", "rights to send a message", "chat_write_forbidden", "chat_restricted"):
		// A chat that only bars files, or has closed one topic, is not among
		// these: its other messages must not wait behind the one it refuses.
		failed.Failure = channels.Unreachable
	case says(err, http.StatusBadRequest, "entities", "entity", "http url", "url protocol"):
		failed.Failure = channels.BadMarkup
	case says(err, http.StatusBadRequest, "temporarily unavailable"):
	case says(err, http.StatusBadRequest):
		failed.Failure = channels.Refused
	}
	return failed
}

func badToken(err error) bool {
	return says(err, http.StatusUnauthorized) || says(err, http.StatusNotFound)
}
func webhookSet(err error) bool { return says(err, http.StatusConflict, "webhook") }
func rivalled(err error) bool   { return says(err, http.StatusConflict) && !webhookSet(err) }

// operatorPause spaces attempts that only the operator can make succeed.
const operatorPause = time.Minute

var errForeignWebhook = errors.New("another program has set a webhook for this bot; set delete_webhook to true to take the bot over")

// explain puts the remedy before a failure to receive, and says how long to wait after it.
func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case badToken(err):
		return wire.After(operatorPause, fmt.Errorf("the token was refused; copy the current one from @BotFather, and check base_url if it is set: %w", err))
	case rivalled(err):
		return fmt.Errorf("another poller may hold the token; stop it, or give each program its own bot: %w", err)
	}
	err = fmt.Errorf("cannot receive from Telegram; if this lasts, check the network, proxy and base_url: %w", err)
	if refusal, ok := errors.AsType[*apiError](err); ok {
		return wire.After(refusal.retryAfter(), err)
	}
	return err
}
