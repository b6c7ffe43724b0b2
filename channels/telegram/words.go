package telegram

import (
	"strings"
	"unicode/utf16"

	"github.com/clawgate/clawgate/internal/text"
)

// An addressee is whom the words of a message are for.
type addressee int

const (
	toAnyone addressee = iota
	toBot
	toOtherBot
)

// readWords returns a message's text as Markdown, with the links and code that
// its entities hold, and without the bot's name where that only addresses it.
// With a zero bot, nothing counts as addressing it.
func readWords(m *message, bot user) (string, addressee) {
	plain, entities := m.words()
	if len(entities) == 0 {
		return plain, toAnyone
	}
	var (
		out   strings.Builder
		to    addressee
		units = utf16.Encode([]rune(plain))
		done  int // units before this have been dealt with
	)
	slice := func(from, to int) string { return string(utf16.Decode(units[from:to])) }
	for _, e := range entities {
		if e.Offset < done || e.Length <= 0 || e.Length > len(units)-e.Offset {
			continue
		}
		end := e.Offset + e.Length
		covered := slice(e.Offset, end)
		switch {
		case e.Type == "text_link":
			covered = "[" + covered + "](" + e.URL + ")"
		case e.Type == "code":
			covered = inlineCode(covered)
		case e.Type == "pre":
			covered = strings.Replace(text.CodeBlock(strings.TrimSuffix(covered, "\n")), "\n", e.Language+"\n", 1)
			if e.Offset > 0 && units[e.Offset-1] != '\n' {
				covered = "\n" + covered
			}
			if end < len(units) && units[end] != '\n' {
				covered += "\n"
			}
		case bot.ID == 0:
			continue
		case e.Type == "bot_command":
			command, name, named := strings.Cut(covered, "@")
			if named && strings.EqualFold(name, bot.Username) || !named && e.Offset == 0 {
				covered, to = command, toBot
			} else if e.Offset == 0 {
				to = toOtherBot
			}
		case e.Type == "mention" && strings.EqualFold(covered, "@"+bot.Username), e.User != nil && e.User.ID == bot.ID:
			if to == toAnyone {
				to = toBot
			}
			if e.Offset == 0 {
				covered, end = greeting(covered, units, end)
			}
		default:
			continue
		}
		out.WriteString(slice(done, e.Offset))
		out.WriteString(covered)
		done = end
	}
	return out.String() + slice(done, len(units)), to
}

// greeting drops a leading mention, which ends at units[end], and the
// punctuation after it. It returns what is left of it and where the text goes
// on. A mention stays if it is the whole message, or starts a word ("@bot's").
func greeting(mention string, units []uint16, end int) (string, int) {
	next := end
	for next < len(units) && strings.ContainsRune(" \t\n\u00a0\u3000,:，：", rune(units[next])) {
		next++
	}
	if next == len(units) || strings.ContainsRune("'’", rune(units[end])) {
		return mention, end
	}
	return "", next
}

func inlineCode(code string) string {
	fence := text.Fence(code, 1)
	if len(fence) > 1 {
		code = " " + code + " "
	}
	return fence + code + fence
}
