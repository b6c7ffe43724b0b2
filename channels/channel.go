package channels

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/markup"
)

// A Channel connects one bot account to one chat platform. It only translates:
// admission, splitting, pacing and retries happen outside it. Its methods are
// called concurrently, and no error that they return holds a secret.
type Channel interface {
	// Run receives until ctx ends, reconnecting by itself, and returns after its
	// goroutines do. It acknowledges an event only after sink has stored it.
	Run(ctx context.Context, sink Sink) error
	// Send makes one attempt to post a message, and may be called before Run has
	// connected. An error that is not a [*SendError] counts as [Transient].
	Send(ctx context.Context, to bus.Place, part Part) (bus.MessageID, error)
	// Open downloads an attachment that this channel received. An error that
	// another attempt cannot cure is a [*SendError] that is not [Transient].
	Open(ctx context.Context, attachment bus.Attachment) (io.ReadCloser, error)
	Capabilities() Capabilities
}

// A Sink takes what a [Channel] receives.
type Sink interface {
	// Receive stores the events in order, in one transaction. After an error none
	// is stored, and the channel must offer them again. The sink fills in
	// Place.Channel, and drops events from strangers and overheard messages.
	Receive(ctx context.Context, events []bus.Inbound) error
	// Move records that a group has a new id. Repeating it is harmless.
	Move(from, to string) error
	// Reopen says that a chat which was [Unreachable] may take messages again. Repeating it is harmless.
	Reopen(chat string) error
	// Report says why the channel cannot receive, in words that name the remedy,
	// or with nil that it can. A channel is down until its first nil.
	Report(problem error)
}

// An Editor can change the bot's own messages.
type Editor interface {
	// Edit replaces a message's text and buttons. Changing nothing succeeds.
	Edit(ctx context.Context, in bus.Place, id bus.MessageID, part Part) error
	// Delete removes a message. Deleting one that is gone succeeds.
	Delete(ctx context.Context, in bus.Place, id bus.MessageID) error
}

// A Typist can show that the bot is at work, for about five seconds a call.
type Typist interface {
	Typing(ctx context.Context, in bus.Place) error
}

// A Reactor shows that the bot is at work by a reaction, on a platform that has no typing.
type Reactor interface {
	// React marks a person's message, and returns how to take the mark away.
	React(ctx context.Context, in bus.Place, id bus.MessageID) (undo func(context.Context) error, err error)
}

// A Hooked channel can receive through the gateway's webhook listener.
type Hooked interface {
	// Webhook returns the handler of POST /CHANNEL, or nil if the settings choose
	// another way. It answers with success only once sink has stored the event.
	// Run is called all the same, to register the webhook and report on it.
	Webhook(sink Sink) http.Handler
}

// A Warner knows of faults that leave its channel up.
type Warner interface {
	// Warnings each say what is not working now, and the remedy.
	Warnings() []string
}

// A Drafter can show a preview that vanishes by itself and so needs no cleaning up.
type Drafter interface {
	// Draft shows text in place of the last draft with this id, which is not
	// zero. Where drafts do not work it fails as [Refused], and edits are used.
	Draft(ctx context.Context, in bus.Place, id int64, text markup.Text) error
}

// A Part is one platform message, already within the channel's limits.
type Part struct {
	// Text is the message, or the caption of File. It is blank only with a File.
	Text markup.Text
	File *bus.File
	// Buttons go in this order. A platform without any drops them: the text says what to type.
	Buttons []bus.Button
	// ReplyTo is a message to quote if it still exists.
	ReplyTo bus.MessageID

	// Key is the same for every attempt at this part, in any process, and differs
	// from that of any other part. It is 24 letters and digits.
	Key string
	// Queued is when the message entered the outbox.
	Queued time.Time
	// Preview marks unfinished text, which an Edit without the mark will replace, unless it is deleted.
	Preview bool
	// Resting says, where [Capabilities.Exchanges] asks, that nothing follows
	// this part until someone writes again.
	Resting bool
	// Failed marks a notice that the work, or the delivery of its result, has failed.
	Failed bool
}

// Capabilities are a platform's limits, as plain data.
type Capabilities struct {
	Text, Caption markup.Limits
	// MaxUpload is the largest file that can be sent, in bytes. Zero means none can.
	MaxUpload int64
	// The rates bound sends and edits together: of the account, of one direct
	// chat, and of one group. All that apply must hold.
	AccountRates, DirectRates, GroupRates []Rate
	// The least time between two previews in a direct chat and in a group. Zero means no previews.
	DirectPreviewEvery, GroupPreviewEvery time.Duration
	// SealsPreviews asks for the last Edit of a preview even if its text is the same.
	SealsPreviews bool
	// Exchanges says that each message opens an exchange which the bot must close.
	Exchanges bool
}

// A Rate allows Count messages in any period of length Per.
type Rate struct {
	Count int
	Per   time.Duration
}

// A SendError tells the outbox what to do about a failed attempt.
type SendError struct {
	Failure Failure
	// RetryAfter is how long a [Throttled] chat must be left alone.
	RetryAfter time.Duration
	// MovedTo is the new id of a [Moved] group.
	MovedTo string
	// Denied says that the operator must grant or mend something, which Err names.
	// The channel then shows as down until a send works.
	Denied bool
	Err    error
}

// classify returns what a channel's error means for the next attempt.
func classify(err error) *SendError {
	if failed, ok := errors.AsType[*SendError](err); ok {
		return failed
	}
	return &SendError{Failure: Transient, Err: err}
}

// FailureOf returns the class of a channel's error. One without a class, or nil, is [Transient].
func FailureOf(err error) Failure { return classify(err).Failure }

func (e *SendError) Error() string { return e.Err.Error() }
func (e *SendError) Unwrap() error { return e.Err }

// A Failure is a class of failed attempts.
type Failure int

// The classes, by what the outbox does next.
const (
	// Transient failures are retried with backoff for as long as they last. A
	// revoked token is one: replies wait until the operator mends it.
	Transient Failure = iota
	// Throttled is retried after RetryAfter.
	Throttled
	// Moved is sent again to MovedTo.
	Moved
	// BadMarkup is sent again without styles.
	BadMarkup
	// Unreachable means that the chat takes no messages from the bot. They are
	// kept until it next writes, or is reopened.
	Unreachable
	// Refused means that this message can never be sent or edited.
	Refused
)
