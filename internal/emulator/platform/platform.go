// Package platform is what the emulators of chat platforms have in common, so
// that one suite can hold every adapter to one contract. It is for tests only.
package platform

import (
	"net/http"
	"time"
)

// A Driver runs one platform's emulator on loopback, as strict as the real
// service, and acts as its users. People and groups are known by small numbers,
// which the driver turns into the platform's own kind of id. Its methods, and
// those of its seats, are safe for concurrent use and do not wait for the gateway.
type Driver interface {
	// Name is the channel's key in config.json.
	Name() string
	// Settings returns that key's value: the credentials and addresses, without admins or allow_from.
	Settings() map[string]any
	// WebhooksAt says where the gateway's webhook listener is, as "http://host:port".
	WebhooksAt(url string)
	// Secrets are the values that no log, error or prompt may hold, including those handed out at run time.
	Secrets() []string
	Traits() Traits

	// UserID returns the id by which the settings name a person.
	UserID(person int) string
	Direct(person int) Seat
	// Group seats a person in a thread or topic of a group; thread 0 is the group itself.
	Group(group, thread, person int) Seat

	// Connected reports whether a gateway is receiving now.
	Connected() bool
	// Disconnect breaks the gateway's connections without warning.
	Disconnect()
	// HangUp closes the connections that the gateway keeps idle for later requests.
	HangUp()
	// Redeliver offers the latest message of a person's once more, as the platform may.
	Redeliver()
	// Throttle answers the next send with the platform's rate limit, asking for this wait.
	Throttle(wait time.Duration)
	// LoseAnswer carries out the next send, and breaks the connection instead of answering.
	LoseAnswer()
	// Outage fails every send with a server error, until it is ended.
	Outage() (end func())
	// RefuseCredentials treats the gateway's token or secret as wrong, until it is ended.
	RefuseCredentials() (end func())
	// Lenient lifts the rate limits, for benchmarks, and for tests whose restarts defeat the gateway's pacing.
	Lenient()
	// Violations lists the requests that were refused through the gateway's own fault, and the pings that it caused.
	Violations() []string
	// Changed returns a channel that is closed at the next change to anything that the driver reports.
	Changed() <-chan struct{}
	Close()
}

// Traits say which parts of the contract a platform can keep.
type Traits struct {
	Groups, Buttons, Edits, FilesIn, FilesOut bool
	// KeepsMessages says that what an admitted or known person sends while the gateway is down can still be had.
	KeepsMessages bool
	// KeepsPresses says the same of a press.
	KeepsPresses bool
	// Idempotent says that a repeated send shows once.
	Idempotent bool
	// RateLimits says that Throttle, LoseAnswer and Outage apply to replies.
	RateLimits bool
}

// A Seat is one person in one chat or thread.
type Seat interface {
	// ChatID returns the id by which the gateway's settings and tools name the chat.
	ChatID() string
	// Say sends text. In a group it mentions the bot.
	Say(text string)
	// Chatter sends text to a group without addressing the bot.
	Chatter(text string)
	// Reply sends text that quotes one of the bot's messages.
	Reply(to Message, text string)
	// SendFile sends a file to the bot in a direct chat.
	SendFile(name string, data []byte)
	// Press presses a button of m, which need not be current, counting from zero.
	Press(m Message, button int)
	// Messages returns the bot's messages that show from this seat, oldest first.
	Messages() []Message
	// Clear empties the chat, which keeps a long story's cost in step with its length.
	Clear()
}

// A Message is a message of the bot's as it shows now.
type Message struct {
	ID string
	// Text is what a reader sees, with the platform's markup resolved.
	Text string
	// Code holds the content of each code block.
	Code    []string
	Buttons []Button
	// FileName and FileData are set if it carries a file.
	FileName string
	FileData []byte
	// Changed is when it was sent or last edited.
	Changed time.Time
}

// A Button is one choice under a message. Data is whatever the driver needs to press it.
type Button struct{ Label, Data string }

// HangUp closes a server's idle connections.
func HangUp(server *http.Server) {
	server.SetKeepAlivesEnabled(false)
	server.SetKeepAlivesEnabled(true)
}
