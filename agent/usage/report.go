package usage

import (
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// A viewer is a person who asks in a chat.
type viewer struct {
	person store.PersonID
	chat   store.Chat
	admin  bool
}

type section struct {
	title  string
	filter store.UsageFilter
}

// sections returns what the viewer may be shown. Everyone in a group reads the answer, so there nothing of other chats counts.
func (v viewer) sections(l locale.Language) []section {
	here := section{l.Say("This chat"), store.UsageFilter{Chat: v.chat.ID}}
	if !v.chat.Direct {
		return []section{{l.Say("You, in this chat"), store.UsageFilter{Person: v.person, Chat: v.chat.ID}}, here}
	}
	sections := []section{{l.Say("You, in all chats"), store.UsageFilter{Person: v.person}}, here}
	if v.admin {
		sections = append(sections, section{title: l.Say("Everyone")})
	}
	return sections
}

// report returns Markdown.
func (u usage) report(r store.Reader, v viewer, p Period, l locale.Language) (string, error) {
	heading := l.Say("Usage from %s to %s", p.From, p.To)
	if p == (Period{}) {
		heading = l.Say("All usage so far")
	} else if p.From == p.To {
		heading = l.Say("Usage on %s", p.From)
	}
	lines := []string{"**" + heading + "**"}
	for _, s := range v.sections(l) {
		s.filter.From, s.filter.To = p.From, p.To
		models, err := r.UsageTotals(s.filter, store.ByModel)
		if err != nil {
			return "", err
		}
		lines = append(lines, "", s.title+": "+figures(store.SumOf(models), l))
		for _, model := range models {
			lines = append(lines, "- "+text.Literal(model.Model)+": "+figures(model, l))
		}
	}
	if limit := u.caps.ofPerson(v.person, v.admin); limit > 0 && v.chat.Direct {
		lines = append(lines, "", l.Say("Your daily limit is %s tokens.", grouped(limit)))
	}
	if limit := u.caps.ofChat(v.chat); limit > 0 {
		lines = append(lines, "", l.Say("This chat's daily limit is %s tokens.", grouped(limit)))
	}
	return strings.Join(lines, "\n"), nil
}

func figures(t store.UsageTotal, l locale.Language) string {
	line := l.Say("%s tokens (%s in, %s out), calls: %s", grouped(t.Tokens()), grouped(t.InputTokens), grouped(t.OutputTokens), grouped(t.Calls))
	if t.Estimated > 0 {
		line += " " + l.Say("(%s estimated)", grouped(t.Estimated))
	}
	return line
}

// grouped writes a count with commas between its thousands.
func grouped(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
