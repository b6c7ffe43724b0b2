package bus

import "github.com/clawgate/clawgate/store"

// The bus speaks in the store's rows, and names them here so that channels need no other import.
type (
	// PersonID is [store.PersonID].
	PersonID = store.PersonID
	// MessageID is [store.MessageID].
	MessageID = store.MessageID
	// Message is [store.Message].
	Message = store.Message
	// Quote is [store.Quote].
	Quote = store.Quote
	// Attachment is [store.Attachment].
	Attachment = store.Attachment
	// Button is [store.Button].
	Button = store.Button
	// File is [store.File].
	File = store.File
	// Chat is [store.Chat].
	Chat = store.Chat
	// ChatID is [store.ChatID].
	ChatID = store.ChatID
	// TaskID is [store.TaskID].
	TaskID = store.TaskID
	// Outbound is [store.Outbound].
	Outbound = store.Outbound
	// Preview is [store.Preview].
	Preview = store.Preview
)

// OutboundProgress is [store.OutboundProgress].
const OutboundProgress = store.OutboundProgress

// OutboundFailure is [store.OutboundFailure].
const OutboundFailure = store.OutboundFailure

// OutboundQuestion is the kind of an outbound that typed text can answer.
const OutboundQuestion = store.OutboundQuestion
