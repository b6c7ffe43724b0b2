package discord

import (
	"cmp"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"
)

// The types here are the parts of Discord's objects that we read. The SDK's own
// lack forwards, and fail to decode a message with a newer kind of component.

// epoch is when ids began, in Unix milliseconds.
const epoch = 1420070400000

// number returns an id as a number, which grows with the time of its making, or zero if it is not one.
func number(id string) uint64 {
	n, err := strconv.ParseUint(id, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

func timeOf(id uint64) time.Time { return time.UnixMilli(int64(id>>22) + epoch) }

// idAt returns the lowest id that can be made at t.
func idAt(t time.Time) uint64 { return uint64(max(t.UnixMilli()-epoch, 0)) << 22 }

type user struct {
	ID         string `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name"`
	Bot        bool   `json:"bot"`
	// Member comes with the users whom a live message mentions.
	Member *member `json:"member"`
}

// name returns what a user is shown as, given their membership of the server, if it is known.
func (u user) name(m *member) string {
	if m != nil && m.Nick != "" {
		return m.Nick
	}
	return cmp.Or(u.GlobalName, u.Username)
}

type member struct {
	Nick  string   `json:"nick"`
	Roles []string `json:"roles"`
	User  user     `json:"user"` // only in interactions
}

type role struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Tags struct {
		BotID string `json:"bot_id"`
	} `json:"tags"`
}

// A room is what Discord calls a channel, threads and direct chats included.
type room struct {
	ID          string                `json:"id"`
	Type        discordgo.ChannelType `json:"type"`
	Name        string                `json:"name"`
	GuildID     string                `json:"guild_id"`
	ParentID    string                `json:"parent_id"`
	LastMessage string                `json:"last_message_id"`
	Thread      struct {
		Archived bool      `json:"archived"`
		Changed  time.Time `json:"archive_timestamp"`
	} `json:"thread_metadata"`
}

func (r room) isThread() bool {
	return r.Type == discordgo.ChannelTypeGuildPublicThread || r.Type == discordgo.ChannelTypeGuildPrivateThread || r.Type == discordgo.ChannelTypeGuildNewsThread
}

// isForum reports whether a room holds only threads.
func (r room) isForum() bool {
	return r.Type == discordgo.ChannelTypeGuildForum || r.Type == discordgo.ChannelTypeGuildMedia
}

func (r room) hasThreads() bool {
	return r.isForum() || r.Type == discordgo.ChannelTypeGuildText || r.Type == discordgo.ChannelTypeGuildNews
}

type guild struct {
	ID          string `json:"id"`
	Unavailable bool   `json:"unavailable"`
	Roles       []role `json:"roles"`
	Channels    []room `json:"channels"`
	Threads     []room `json:"threads"`
}

type message struct {
	ID        string                `json:"id"`
	ChannelID string                `json:"channel_id"`
	Type      discordgo.MessageType `json:"type"`
	Author    user                  `json:"author"`
	WebhookID string                `json:"webhook_id"`
	// GuildID and Member come only with a live message from a server.
	GuildID string  `json:"guild_id"`
	Member  *member `json:"member"`

	Content      string       `json:"content"`
	Mentions     []user       `json:"mentions"`
	MentionRoles []string     `json:"mention_roles"`
	Attachments  []attachment `json:"attachments"`
	Stickers     []struct {
		Name string `json:"name"`
	} `json:"sticker_items"`
	Embeds []struct {
		Title       string `json:"title"`
		Description string `json:"description"`
	} `json:"embeds"`
	Poll *struct {
		Question pollText `json:"question"`
		Answers  []struct {
			Media pollText `json:"poll_media"`
		} `json:"answers"`
	} `json:"poll"`

	Quoted    *message `json:"referenced_message"`
	Snapshots []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

type pollText struct {
	Text string `json:"text"`
}

// byPerson is false for the work of bots and webhooks, our own included, and for Discord's notices.
func (m *message) byPerson() bool {
	return m.Author.ID != "" && !m.Author.Bot && m.WebhookID == "" && (m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply)
}

// body returns the message that m forwards, or else m.
func (m *message) body() *message {
	if len(m.Snapshots) > 0 {
		return &m.Snapshots[0].Message
	}
	return m
}

type attachment struct {
	ID       string `json:"id"`
	Filename string `json:"filename"`
	// Title is the name as it was, without its extension, if Discord has simplified Filename.
	Title       string `json:"title"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
	URL         string `json:"url"`
	// Waveform is set on a voice message.
	Waveform string `json:"waveform"`
}
