package store

import (
	"strings"
	"time"
)

// A PersonID names a sender as "channel:user id". Display names never identify anyone.
type PersonID string

// Split returns the person's channel, and their user id there.
func (p PersonID) Split() (channel, user string) {
	channel, user, _ = strings.Cut(string(p), ":")
	return channel, user
}

// A MessageID is a platform's id for a message, unique within its chat.
type MessageID string

// A Message is what a person sent.
type Message struct {
	ID   MessageID `json:"id,omitempty"`
	Text string    `json:"text,omitempty"`
	// SentAt is the platform's time for the message, which can be long before it arrives.
	SentAt time.Time `json:"sent_at"`
	// Quote is the earlier message, or the part of it, that this one replies to.
	Quote *Quote `json:"quote,omitempty"`
	// ForwardedFrom names the author of a forwarded message. Such text is never a command.
	ForwardedFrom string       `json:"forwarded_from,omitempty"`
	Attachments   []Attachment `json:"attachments,omitempty"`
	// Album is shared by messages that were sent as one and arrive one by one.
	Album string `json:"album,omitempty"`
	// Overheard marks a group message that is not addressed to the bot.
	Overheard bool `json:"overheard,omitempty"`
	// Groups are the further ids by which the sender could be admitted then, such as their roles. The bus fills them in.
	Groups []string `json:"groups,omitempty"`
	// Instructions are added to the system prompt of the message's turn.
	Instructions string `json:"instructions,omitempty"`
	// Earlier is the history that a nameless sender brings along.
	Earlier []Earlier `json:"earlier,omitempty"`
}

// An Earlier message is the sender's, or else the assistant's.
type Earlier struct {
	Assistant   bool         `json:"assistant,omitempty"`
	Text        string       `json:"text,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

// A Quote is the message that another one replies to.
type Quote struct {
	ID     MessageID `json:"id,omitempty"`
	Author string    `json:"author,omitempty"` // a display name; empty for the bot itself
	Text   string    `json:"text,omitempty"`
}

// An Attachment refers to a file that is still on the platform. All but Ref
// is the sender's claim.
type Attachment struct {
	// Channel is filled in by the bus: an answer can come from another channel than its question.
	Channel   string `json:"channel"`
	Ref       string `json:"ref"` // opaque to all but the channel; never a URL with a token
	Name      string `json:"name"`
	MediaType string `json:"media_type,omitempty"`
	// Voice marks the message's own voice note, as against an audio file or a note that it quotes.
	Voice bool `json:"voice,omitempty"`
}

// A Button is one choice under a prompt.
type Button struct {
	Label string `json:"label"`
	// Data comes back with a press. It is at most 32 bytes of ASCII. If it begins
	// with a slash, pressing is the same as typing it.
	Data string `json:"data"`
}

// A File is a private copy of a file, taken for delivery.
type File struct {
	Name string `json:"name"`
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Voice marks speech in Ogg/Opus, to be shown as a voice note where that can be done.
	Voice bool `json:"voice,omitempty"`
}
