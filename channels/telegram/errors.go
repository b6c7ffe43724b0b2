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
	if err == nil {
		return nil
	}
	failed := &channels.SendError{Failure: channels.Transient, Err: err}
	switch e, answered := errors.AsType[*apiError](err); {
	case !answered:
	case e.code == http.StatusTooManyRequests:
		failed.Failure, failed.RetryAfter = channels.Throttled, max(e.retryAfter(), time.Second)
	case e.MigrateToChatID != 0:
		failed.Failure, failed.MovedTo = channels.Moved, strconv.FormatInt(e.MigrateToChatID, 10)
	case e.code == http.StatusRequestEntityTooLarge:
		return refused("%w: the file is larger than the server takes (Telegram's limit is %d MB)", err, maxUpload/megabyte)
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

func refused(format string, args ...any) error {
	return &channels.SendError{Failure: channels.Refused, Err: fmt.Errorf(format, args...)}
}
