package discord

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/clawgate/clawgate/channels"
)

const (
	errCodeNoMutualGuilds = 50278 // newer than the SDK

	tokenRemedy = "the token was refused: reset it on the Bot page of Discord's developer portal, and set channels.discord.token"
)

// An apiError is an answer that is not a result.
type apiError struct {
	doing        string
	status, code int
	// message is empty if the answer was not Discord's, such as a proxy's page.
	message    string
	retryAfter time.Duration
}

func (e *apiError) Error() string {
	switch {
	case e.message == "":
		return fmt.Sprintf("%s: HTTP %d %s, without an answer from Discord's API", e.doing, e.status, http.StatusText(e.status))
	case e.status == http.StatusUnauthorized:
		return e.doing + ": " + tokenRemedy
	}
	return fmt.Sprintf("%s: %s (%d)", e.doing, e.message, e.code)
}

// classify says what the outbox should do about a refusal.
func classify(e *apiError) error {
	failed := &channels.SendError{Failure: channels.Refused, Err: e}
	switch {
	case e.status == http.StatusTooManyRequests:
		failed.Failure, failed.RetryAfter = channels.Throttled, e.retryAfter
	case e.code == discordgo.ErrCodeOpeningDirectMessagesTooFast:
		failed.Failure, failed.RetryAfter = channels.Throttled, time.Minute
	case e.status == http.StatusRequestEntityTooLarge:
	case e.message == "", e.status == http.StatusUnauthorized, e.status >= http.StatusInternalServerError:
		failed.Failure = channels.Transient
	case lacksPermission(e), says(e, discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeCannotSendMessagesToThisUser, errCodeNoMutualGuilds):
		failed.Failure = channels.Unreachable
	}
	return failed
}

// says reports whether err is Discord's refusal with one of these codes.
func says(err error, codes ...int) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, e.code)
}

func lacksPermission(err error) bool {
	return says(err, discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions)
}

// isFinal reports whether another attempt would fail as this one did.
func isFinal(err error) bool {
	failure := channels.FailureOf(err)
	return failure == channels.Refused || failure == channels.Unreachable
}

// A transportError has its secrets masked, and keeps its cause, which tells whether the request may have arrived.
type transportError struct {
	masked string
	cause  error
}

func (e transportError) Error() string { return e.masked }
func (e transportError) Unwrap() error { return e.cause }
