package telegram

import (
	"cmp"
	"strconv"
	"strings"
)

// The parts of https://core.telegram.org/bots/api#available-types that the
// gateway reads. The SDK's types lack topics, quotes and forward origins.

type update struct {
	ID       int64     `json:"update_id"`
	Message  *message  `json:"message"`
	Press    *press    `json:"callback_query"`
	Standing *standing `json:"my_chat_member"`
}

// A standing is the bot's new place in a chat: it has been blocked or unblocked, added, muted or removed.
type standing struct {
	Chat chat `json:"chat"`
	Now  struct {
		Status string `json:"status"`
		// These two come with the status "restricted".
		IsMember bool `json:"is_member"`
		CanSend  bool `json:"can_send_messages"`
	} `json:"new_chat_member"`
}

func (s *standing) canSend() bool {
	return s.Now.Status == "member" || s.Now.Status == "administrator" || s.Now.IsMember && s.Now.CanSend
}

// migration returns the ids of a group that has become a supergroup. Telegram
// announces that under both.
func (u *update) migration() (from, to string) {
	m := u.Message
	if m == nil || m.MigrateFrom == 0 && m.MigrateTo == 0 {
		return "", ""
	}
	return decimal(cmp.Or(m.MigrateFrom, m.Chat.ID)), decimal(cmp.Or(m.MigrateTo, m.Chat.ID))
}

type press struct {
	ID   string `json:"id"`
	From user   `json:"from"`
	// Message may be missing, or hold only its chat and id.
	Message *message `json:"message"`
	Data    string   `json:"data"`
}

type message struct {
	ID         int64  `json:"message_id"`
	Date       int64  `json:"date"`
	Chat       chat   `json:"chat"`
	From       user   `json:"from"`
	SenderChat *chat  `json:"sender_chat"`
	Thread     int64  `json:"message_thread_id"`
	InTopic    bool   `json:"is_topic_message"`
	Album      string `json:"media_group_id"`

	Forward          *origin  `json:"forward_origin"`
	AutomaticForward bool     `json:"is_automatic_forward"`
	ReplyTo          *message `json:"reply_to_message"`
	// ExternalReply is in another chat or topic. It has an Origin and media, but no text.
	ExternalReply *message `json:"external_reply"`
	Origin        *origin  `json:"origin"`
	Quote         struct {
		Text string `json:"text"`
	} `json:"quote"`

	Text            string   `json:"text"`
	Entities        []entity `json:"entities"`
	Caption         string   `json:"caption"`
	CaptionEntities []entity `json:"caption_entities"`
	media

	TopicCreated *struct{} `json:"forum_topic_created"`
	MigrateTo    int64     `json:"migrate_to_chat_id"`
	MigrateFrom  int64     `json:"migrate_from_chat_id"`
}

// words returns the text or the caption, with its entities.
func (m *message) words() (string, []entity) {
	if m.Text != "" {
		return m.Text, m.Entities
	}
	return m.Caption, m.CaptionEntities
}

type user struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	LastName  string `json:"last_name"`
	Username  string `json:"username"`
}

func (u user) name() string {
	return cmp.Or(strings.TrimSpace(u.FirstName+" "+u.LastName), u.Username)
}

type chat struct {
	ID      int64  `json:"id"`
	Type    string `json:"type"`
	Title   string `json:"title"`
	IsForum bool   `json:"is_forum"`
}

// An origin is the author of a message from elsewhere. One of its fields is set.
type origin struct {
	User       user   `json:"sender_user"`
	HiddenUser string `json:"sender_user_name"`
	Group      chat   `json:"sender_chat"`
	Channel    chat   `json:"chat"`
}

// unnamed stands for an author whom Telegram does not name.
const unnamed = "someone"

func (o *origin) name() string {
	return cmp.Or(o.User.name(), o.HiddenUser, o.Group.Title, o.Channel.Title, unnamed)
}

// An entity marks part of a text. Offset and Length count UTF-16 code units.
type entity struct {
	Type     string `json:"type"`
	Offset   int    `json:"offset"`
	Length   int    `json:"length"`
	URL      string `json:"url,omitempty"`
	Language string `json:"language,omitempty"`
	User     *user  `json:"user,omitempty"`
}

func decimal(id int64) string { return strconv.FormatInt(id, 10) }
