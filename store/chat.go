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
	// HasGuests says that the chat has been shown a question from another.
	HasGuests bool
	// Spoken says that replies are also sent as speech.
	Spoken bool
	// Agent is that of its new conversations, or empty for the default.
	Agent string
	// Zone names its time zone, or is empty for the server's.
	Zone string
}

// FindChat returns the chat that has an address, or had it before a move, or nil.
func (r Reader) FindChat(channel, address string) (*Chat, error) {
	return first(rows[*Chat](r, `SELECT * FROM chats WHERE channel = ? AND address = ?
		UNION ALL SELECT * FROM chats WHERE channel = ? AND former_address <> '' AND former_address = ?`, channel, address, channel, address))
}

// EnsureChat returns the chat at an address, creating it if it is new. A chat that
// was named before it wrote may turn out to be direct, but never the reverse.
func (tx *Tx) EnsureChat(channel, address string, direct bool) (*Chat, error) {
	chat, err := tx.FindChat(channel, address)
	if chat != nil && direct && !chat.Direct {
		chat.Direct, err = true, tx.exec(`UPDATE chats SET direct = TRUE WHERE id = ?`, chat.ID)
	}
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

// NoteGuests sets a chat's HasGuests.
func (tx *Tx) NoteGuests(id ChatID) error {
	return tx.exec(`UPDATE chats SET has_guests = TRUE WHERE id = ?`, id)
}

// SetSpoken sets a chat's Spoken.
func (tx *Tx) SetSpoken(id ChatID, spoken bool) error {
	return tx.exec(`UPDATE chats SET spoken = ? WHERE id = ?`, spoken, id)
}

// SetChatAgent sets a chat's Agent.
func (tx *Tx) SetChatAgent(id ChatID, agent string) error {
	return tx.exec(`UPDATE chats SET agent = ? WHERE id = ?`, agent, id)
}

// MoveChat gives a chat a new address; its history, files and outbox follow. If
// a message from there came first and made a chat, that one's work passes to this.
func (tx *Tx) MoveChat(chat *Chat, to string) error {
	// At the new address these ids name other messages. They are still needed by what is unsent, and by prompts that can yet be answered or amended.
	for _, needed := range []string{
		`state <> 'sent' AND state IN ('pending', 'parked', 'failed')`,
		`pause_id <> 0 AND pause_id IN (SELECT p.id FROM tasks t CROSS JOIN pauses p ON p.task_id = t.id WHERE t.position = 0)`,
		`id IN (SELECT amends FROM outbounds WHERE state <> 'sent' AND state IN ('pending', 'parked', 'failed') AND kind = 'outcome')`,
	} {
		if err := tx.exec(`UPDATE outbounds SET message_id = '', reply_to = '' WHERE chat_id = ? AND `+needed, chat.ID); err != nil {
			return err
		}
	}
	early, err := tx.FindChat(chat.Channel, to)
	if err != nil {
		return err
	}
	if early != nil && early.ID != chat.ID {
		if err := tx.absorb(chat.ID, early.ID); err != nil {
			return err
		}
	}
	return tx.exec(`UPDATE chats SET former_address = address, address = ? WHERE id = ?`, to, chat.ID)
}

func (tx *Tx) absorb(into, from ChatID) error {
	err := tx.exec(`UPDATE conversations SET closed_at = ? WHERE chat_id = ? AND closed_at = 0
		AND thread IN (SELECT thread FROM conversations WHERE chat_id = ? AND closed_at = 0)`, tx.Now, from, into)
	if err != nil {
		return err
	}
	for _, table := range []string{"conversations", "outbounds", "previews", "jobs", "experiences"} {
		if err := tx.exec(`UPDATE `+table+` SET chat_id = ? WHERE chat_id = ?`, into, from); err != nil {
			return err
		}
	}
	if err := tx.exec(`UPDATE chats SET zone = (SELECT zone FROM chats WHERE id = ?) WHERE id = ? AND zone = ''`, from, into); err != nil {
		return err
	}
	if err := tx.moveUsage(into, from); err != nil {
		return err
	}
	if err := tx.moveShelves(into, from); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM chats WHERE id = ?`, from)
}
