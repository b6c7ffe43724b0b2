package discord

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Kind is a type of channel.
type Kind int

// The kinds, with Discord's numbers.
const (
	Text          Kind = 0
	Direct        Kind = 1
	PublicThread  Kind = 11
	PrivateThread Kind = 12
	Forum         Kind = 15
)

// A Permission is something that the bot may do in a channel.
type Permission int

// The permissions. In a direct chat, SendMessages is the person's consent.
const (
	ViewChannel Permission = 1 << iota
	SendMessages
	AttachFiles
	ReadHistory
)

// Authors are people's numbers, or one of these.
const (
	bot = -1
	// OtherBot is a bot that is not ours, and can be seated like a person.
	OtherBot = -2
)

const firstUser = 200_000_000_000_000_000

// UserID returns a person's id.
func UserID(person int) string {
	if person == bot {
		return BotID
	}
	return decimal(uint64(firstUser + int64(person)))
}

// personOf is the inverse of [UserID].
func personOf(id string) (person int, ok bool) {
	if id == BotID {
		return bot, true
	}
	n, err := strconv.ParseInt(id, 10, 64)
	return int(n - firstUser), err == nil && n >= firstUser+OtherBot && n < firstUser+1e9
}

func user(person int) object {
	if person == bot {
		return object{"id": BotID, "username": BotName, "global_name": nil, "bot": true}
	}
	return object{"id": UserID(person), "username": fmt.Sprint("user", person), "global_name": fmt.Sprint("Person ", person), "bot": person == OtherBot}
}

func (s *Server) member(person int) object {
	if s.staff[person] {
		return object{"nick": fmt.Sprint("Staff ", person), "roles": []string{StaffID}}
	}
	return object{"nick": nil, "roles": []string{}}
}

// Hire gives a person the role [StaffID], and a nickname.
func (s *Server) Hire(person int) {
	defer s.change()()
	s.staff[person] = true
}

func roles() []object {
	return []object{
		{"id": GuildID, "name": "@everyone"},
		{"id": StaffID, "name": "staff"},
		{"id": BotRoleID, "name": BotName, "managed": true, "tags": object{"bot_id": BotID}},
	}
}

func (s *Server) guild() object {
	channels, threads := []object{}, []object{}
	for _, c := range s.channels {
		if c.parent != nil && !c.archived {
			threads = append(threads, c.show())
		} else if c.parent == nil && c.kind != Direct {
			shown := c.show()
			delete(shown, "guild_id") // as GUILD_CREATE may
			channels = append(channels, shown)
		}
	}
	return object{"id": GuildID, "name": "Workshop", "unavailable": false, "roles": roles(), "channels": channels, "threads": threads}
}

type channel struct {
	id, name   string
	kind       Kind
	parent     *channel
	denied     Permission
	archived   bool
	archivedAt time.Time  // when that last changed
	last       uint64     // the latest message, even if it is deleted
	messages   []*message // oldest first
	nonces     map[string]*message
}

func (c *channel) show() object {
	shown := object{"id": c.id, "type": c.kind, "last_message_id": nil}
	if c.last != 0 {
		shown["last_message_id"] = decimal(c.last)
	}
	if c.kind != Direct {
		shown["guild_id"], shown["name"], shown["parent_id"] = GuildID, c.name, nil
	}
	if c.parent != nil {
		shown["parent_id"], shown["thread_metadata"] = c.parent.id, object{"archived": c.archived, "archive_timestamp": c.archivedAt.UTC().Format("2006-01-02T15:04:05.000000-07:00")}
	}
	return shown
}

// find returns a message that still exists, or nil.
func (c *channel) find(id string) *message {
	n, _ := strconv.ParseUint(id, 10, 64) // no message has the id zero
	if i, found := slices.BinarySearchFunc(c.messages, n, func(m *message, n uint64) int { return cmp.Compare(m.id, n) }); found {
		return c.messages[i]
	}
	return nil
}

// ensure returns the channel with c's id, which is c if there was none.
func (s *Server) ensure(c *channel) *channel {
	if known := s.channels[c.id]; known != nil {
		return known
	}
	s.channels[c.id], c.nonces = c, map[string]*message{}
	if c.parent != nil {
		s.broadcast("THREAD_CREATE", c.show())
	} else if c.kind != Direct {
		s.broadcast("CHANNEL_CREATE", c.show())
	}
	return c
}

func (s *Server) directChannel(person int) *channel {
	return s.ensure(&channel{id: fmt.Sprintf("4%017d", person), kind: Direct})
}

type message struct {
	Post
	id      uint64
	channel *channel
	author  int
	quoted  *message
	rows    []row
	text    string // Content as a reader sees it, if it is the bot's
	code    []string
	changed time.Time
	deleted bool
}

var mentionPattern = regexp.MustCompile(`<@([!&]?)(\d+)>`)

func (s *Server) add(m *message) {
	c := m.channel
	m.id, m.changed, m.quoted = s.newID(), time.Now(), c.find(m.ReplyTo)
	s.setArchived(c, false)
	c.messages, c.last = append(c.messages, m), m.id
	s.announce("MESSAGE_CREATE", m)
}

func (m *message) remove() {
	m.deleted = true
	m.channel.messages = slices.DeleteFunc(m.channel.messages, func(other *message) bool { return other == m })
}

// show returns a message as REST gives it, with the message that it replies to.
func (s *Server) show(m *message, contentIntent bool) object {
	shown := s.showAlone(m, contentIntent)
	if m.quoted != nil {
		shown["type"], shown["referenced_message"] = 19, nil
		shown["message_reference"] = object{"type": 0, "channel_id": m.channel.id, "message_id": m.ReplyTo}
		if !m.quoted.deleted {
			shown["referenced_message"] = s.showAlone(m.quoted, contentIntent)
		}
	}
	return shown
}

func (s *Server) showAlone(m *message, contentIntent bool) object {
	users, roles := []object{}, []string{}
	for _, match := range mentionPattern.FindAllStringSubmatch(m.Content, -1) {
		if person, ok := personOf(match[2]); match[1] == "&" {
			roles = append(roles, match[2])
		} else if ok && !m.Forward {
			users = append(users, user(person))
		}
	}
	if m.quoted != nil && !m.NoPing {
		users = append(users, user(m.quoted.author))
	}
	shown := object{
		"id": decimal(m.id), "channel_id": m.channel.id, "type": 0, "author": user(m.author),
		"timestamp": time.UnixMilli(int64(m.id>>22) + epoch).UTC(), "mentions": users, "mention_roles": roles,
		"mention_everyone": strings.Contains(m.Content, "@everyone"), "content": "", "attachments": []object{}, "embeds": []object{},
	}
	content := shown
	if m.Forward {
		content = object{}
		shown["message_reference"], shown["message_snapshots"] = object{"type": 1}, []object{{"message": content}}
	}
	if contentIntent || m.channel.kind == Direct || m.author == bot || slices.ContainsFunc(users, func(u object) bool { return u["id"] == BotID }) {
		content["content"], content["attachments"], content["components"] = m.Content, s.showFiles(m), m.rows
	}
	maps.Copy(shown, m.Extra)
	return shown
}
