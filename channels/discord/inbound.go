package discord

import (
	"context"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/clawgate/clawgate/bus"
)

const (
	// unnamed stands for the author of a forward, whom Discord does not name.
	unnamed = "someone"

	withheld   = "[a message whose content Discord withheld; it reaches the bot if it mentions the bot itself, not its role, or is a reply with the ping left on]"
	unreadable = "[a kind of message that the bot cannot read]"
)

// mayAddressBot is true of every message for the bot, and of those that mention
// some role, which it takes a lookup to tell apart.
func (c *Channel) mayAddressBot(m *message) bool {
	return m.byPerson() && (c.addressesBot(m) || len(m.MentionRoles) > 0)
}

// addressesBot leaves the bot's role out of account.
func (c *Channel) addressesBot(m *message) bool {
	return c.showsContent(m) || m.Quoted != nil && m.Quoted.Author.ID == c.botID
}

// showsContent reports whether Discord lets the bot read a message.
func (c *Channel) showsContent(m *message) bool {
	return m.GuildID == "" || !c.config.requireMention() || slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == c.botID })
}

// readMessage turns a person's message into an event. It calls Discord only for what the directory lacks.
func (c *Channel) readMessage(ctx context.Context, m *message) (bus.Inbound, error) {
	words := wording{botID: c.botID, directory: c.directory}
	if m.GuildID != "" && len(m.MentionRoles) > 0 {
		var err error
		if words.roles, err = c.directory.rolesOf(ctx, m.GuildID); err != nil && !isFinal(err) {
			return bus.Inbound{}, err
		}
	}
	if !c.addressesBot(m) && !slices.ContainsFunc(m.MentionRoles, words.isBotsRole) {
		return bus.Inbound{Message: bus.Message{Overheard: true}}, nil
	}
	in, err := c.origin(ctx, m.GuildID, m.ChannelID, m.Author, m.Member)
	if err != nil {
		return in, err
	}
	in.Key = c.botID + ":" + m.ID
	out := &in.Message
	out.ID, out.SentAt, out.Attachments = messageID(in.Place, m.ID), timeOf(number(m.ID)), m.attachments()
	if m.body() != m {
		out.ForwardedFrom, out.Text = unnamed, words.of(m.body())
	} else {
		out.Text = words.toBot(m)
	}
	if out.Text == "" && len(m.body().Attachments) == 0 {
		if out.Text = unreadable; !c.showsContent(m) {
			out.Text = withheld
		}
	}
	if q := m.Quoted; q != nil {
		out.Quote = &bus.Quote{Text: words.of(q.body())}
		if q.ChannelID == m.ChannelID {
			out.Quote.ID = messageID(in.Place, q.ID)
		}
		if q.Author.ID != c.botID {
			out.Quote.Author = q.Author.name(nil)
		}
	}
	return in, nil
}

// origin returns an event with its place and sender. All threads of a chat share its
// files, so a private thread is a chat of its own, as is a post in a forum, which
// has no chat to belong to. Their parent's id still admits, as one of the groups.
func (c *Channel) origin(ctx context.Context, guildID, channelID string, from user, as *member) (bus.Inbound, error) {
	in := bus.Inbound{Place: bus.Place{Chat: channelID}, Sender: bus.Sender{ID: from.ID, Name: from.name(as)}, Notes: map[string]string{}}
	if guildID == "" {
		c.directory.addDirect(from.ID, channelID)
		in.Place, in.Notes[c.notes.prefix+directKey+from.ID] = bus.Place{Chat: from.ID, Direct: true}, channelID
		return in, nil
	}
	if in.Sender.Groups = []string{guildID}; as != nil {
		in.Sender.Groups = append(in.Sender.Groups, as.Roles...)
	}
	here, err := c.directory.room(ctx, channelID)
	if err != nil || !here.isThread() {
		return in, err
	}
	in.Sender.Groups = append(in.Sender.Groups, here.ParentID, here.ID)
	parent, err := c.directory.room(ctx, here.ParentID)
	if here.Type != discordgo.ChannelTypeGuildPrivateThread && !parent.isForum() {
		in.Place = bus.Place{Chat: here.ParentID, Thread: here.ID}
	}
	return in, err
}

// messageID includes the thread, because the outbox may later name a message by its chat alone.
func messageID(in bus.Place, id string) bus.MessageID {
	if in.Thread != "" {
		id = in.Thread + "/" + id
	}
	return bus.MessageID(id)
}

// locate is the inverse of [messageID].
func locate(in bus.Place, id bus.MessageID) (bus.Place, string) {
	if thread, bare, ok := strings.Cut(string(id), "/"); ok {
		in.Thread = thread
		return in, bare
	}
	in.Thread = ""
	return in, string(id)
}
