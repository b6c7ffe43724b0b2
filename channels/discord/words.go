package discord

import (
	"slices"
	"strings"
	"time"
)

// A wording turns Discord's tags, such as <@id>, into what people see in their place.
type wording struct {
	botID     string
	roles     []role
	directory *directory
}

func (w wording) role(id string) role {
	if i := slices.IndexFunc(w.roles, func(r role) bool { return r.ID == id }); i >= 0 {
		return w.roles[i]
	}
	return role{}
}

// isBotsRole is true of the role that bears the bot's name, which people often pick by mistake.
func (w wording) isBotsRole(id string) bool { return w.role(id).Tags.BotID == w.botID }

// toBot is [wording.of] without a mention that only addresses the bot: one before
// the text, or after a command. It stays if it is the whole message, or starts a word.
func (w wording) toBot(m *message) string {
	names := []string{"<@" + w.botID + ">", "<@!" + w.botID + ">"}
	for _, id := range m.MentionRoles {
		if w.isBotsRole(id) {
			names = append(names, "<@&"+id+">")
		}
	}
	bare := *m
	for _, name := range names {
		rest, found := strings.CutPrefix(bare.Content, name)
		if found && !strings.HasPrefix(rest, "'") && !strings.HasPrefix(rest, "’") {
			rest = strings.TrimLeft(rest, " \t\n\u00a0\u3000,:，：")
		} else if rest = bare.Content; strings.HasPrefix(rest, "/") {
			rest = strings.TrimSpace(strings.TrimSuffix(rest, name))
		}
		if rest != "" {
			bare.Content = rest
		}
	}
	return w.of(&bare)
}

// of returns a message's text, with a short description of what is neither text nor a file.
func (w wording) of(m *message) string {
	lines := []string{w.untag(m)}
	for _, sticker := range m.Stickers {
		lines = append(lines, "[sticker "+sticker.Name+"]")
	}
	if m.Poll != nil {
		answers := make([]string, len(m.Poll.Answers))
		for i, answer := range m.Poll.Answers {
			answers[i] = answer.Media.Text
		}
		lines = append(lines, "[poll: "+m.Poll.Question.Text+" ("+strings.Join(answers, " / ")+")]")
	}
	if m.Content == "" { // or else they are previews of its links
		for _, embed := range m.Embeds {
			lines = append(lines, embed.Title, embed.Description)
		}
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func (w wording) untag(m *message) string {
	pieces := strings.Split(m.Content, "<")
	var b strings.Builder
	b.WriteString(pieces[0])
	for _, piece := range pieces[1:] {
		tag, rest, closed := strings.Cut(piece, ">")
		if shown := w.show(tag, m.Mentions); closed && len(shown) > 1 {
			b.WriteString(shown + rest)
		} else {
			b.WriteString("<" + piece)
		}
	}
	return b.String()
}

// show returns at most a sign if the tag is not one, or names something unknown.
func (w wording) show(tag string, mentioned []user) string {
	if id, ok := strings.CutPrefix(tag, "@&"); ok {
		return "@" + w.role(id).Name
	}
	if id, ok := strings.CutPrefix(tag, "#"); ok {
		room, _ := w.directory.knownRoom(id)
		return "#" + room.Name
	}
	for _, u := range mentioned {
		if tag == "@"+u.ID || tag == "@!"+u.ID {
			return "@" + u.name(u.Member)
		}
	}
	switch fields := strings.Split(tag, ":"); {
	case len(fields) == 3 && (fields[0] == "" || fields[0] == "a") && number(fields[2]) != 0: // a server's own emoji
		return ":" + fields[1] + ":"
	case len(fields) > 1 && fields[0] == "t" && number(fields[1]) != 0:
		return time.Unix(int64(number(fields[1])), 0).UTC().Format("2006-01-02 15:04 MST")
	}
	return ""
}
