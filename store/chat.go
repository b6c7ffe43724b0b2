package store

import (
	"crypto/rand"
	"strings"

	"gorm.io/gorm/clause"

	"github.com/clawgate/clawgate/internal/text"
)

// A ChatID names a [Chat].
type ChatID int64

// A Chat is a group or a direct chat on one channel.
type Chat struct {
	ID      ChatID
	Channel string
	// Address is the platform's id for the chat, and FormerAddress the one that it had before a move.
	Address, FormerAddress string
	Direct                 bool
	// Folder names the chat's workspace. No two chats share one, and it never changes.
	Folder string
	// HasParked says that outbounds wait for the chat's next message.
	HasParked bool
}

// FindChat returns the chat at an address, or nil.
func (r Reader) FindChat(channel, address string) (*Chat, error) {
	return first(rows[*Chat](r, `SELECT * FROM chats WHERE channel = ? AND address = ?`, channel, address))
}

// EnsureChat returns the chat at an address, creating it if it is new.
func (tx *Tx) EnsureChat(channel, address string, direct bool) (*Chat, error) {
	chat, err := tx.FindChat(channel, address)
	if chat != nil || err != nil {
		return chat, err
	}
	folder := channel + "-" + strings.Map(portable, text.Head(address, 64))
	for suffix := ""; ; suffix = "-" + rand.Text()[:6] {
		chat = &Chat{Channel: channel, Address: address, Direct: direct, Folder: folder + suffix}
		if result := tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(chat); result.Error != nil || result.RowsAffected > 0 {
			return chat, result.Error
		}
	}
}

// portable maps a character to one that any file system accepts.
func portable(r rune) rune {
	if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '_'
}

// MoveChat gives a chat a new address; its history, files and outbox follow. If
// a message from the new address came first and made a chat, that one steps aside.
func (tx *Tx) MoveChat(channel, from, to string) error {
	chat, err := tx.FindChat(channel, from)
	if err != nil || chat == nil || from == to {
		return err
	}
	err = tx.exec(`UPDATE chats SET address = ? WHERE channel = ? AND address = ?`, "replaced:"+to, channel, to)
	if err != nil {
		return err
	}
	// At the new address these ids name other messages.
	err = tx.exec(`UPDATE outbounds SET message_id = '', reply_to = '' WHERE chat_id = ? AND (pause_id <> 0 OR state <> 'sent')`, chat.ID)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE chats SET address = ?, former_address = ? WHERE id = ?`, to, from, chat.ID)
}
