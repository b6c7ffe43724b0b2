package gateway_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/gateway"
)

const (
	team = -1001 // a supergroup

	approve, reject = 0, -1 // the buttons of an approval
)

type place struct{ chat, topic int64 }

// A person is someone in one chat or topic. The methods of Seat return at once;
// the person's own wait for the gateway to react.
type person struct {
	telegram.Seat
	place
	user telegram.User
	w    *world
}

func (w *world) direct(id int64, name string) person {
	return person{w: w, user: telegram.User{ID: id, Name: name}}.in(id)
}

// inTeam returns Ada, Bob and Cyd in the group that they share.
func (w *world) inTeam() (ada, bob, cyd person) {
	return w.ada.in(team), w.bob.in(team), w.cyd.in(team)
}

func (p person) in(chat int64) person { return p.inTopic(chat, 0) }

func (p person) inTopic(chat, topic int64) person {
	p.Seat, p.place = p.w.telegram.Topic(chat, topic, p.user), place{chat, topic}
	return p
}

// says writes to the bot, with a mention if that takes one.
func (p person) says(text string, details ...telegram.Detail) telegram.Update {
	if p.chat < 0 && !strings.HasPrefix(text, "/") {
		text = telegram.Mention + " " + text
	}
	defer p.w.settle()
	return p.Say(text, details...)
}

func (p person) presses(m telegram.Message, button int) {
	p.Press(m, button)
	p.w.settle()
}

// news returns the messages that nobody in the person's place has looked at yet.
func (p person) news() []telegram.Message {
	news := slices.DeleteFunc(p.Messages(), func(m telegram.Message) bool { return m.ID <= p.w.read[p.place] })
	if len(news) > 0 {
		p.w.read[p.place] = news[len(news)-1].ID
	}
	return news
}

// gets checks that the news are one message holding each text, in order, and returns the last.
func (p person) gets(texts ...string) (last telegram.Message) {
	p.w.Helper()
	news := p.news()
	if !slices.EqualFunc(textsOf(news), texts, strings.Contains) {
		p.w.Fatalf("chat %v got %.400q, want %.400q", p.place, textsOf(news), texts)
	}
	if len(news) > 0 {
		last = news[len(news)-1]
	}
	return last
}

func (p person) getsNothing() {
	p.w.Helper()
	p.gets()
}

// seesOutcome checks that a prompt now shows an outcome in place of its buttons.
func (p person) seesOutcome(prompt telegram.Message, outcome string) {
	p.w.Helper()
	now := p.current(prompt)
	p.w.has(now.Text, prompt.Text, outcome)
	p.w.equal("rows of buttons", len(now.Buttons), 0)
}

// current returns a message as the chat shows it now.
func (p person) current(m telegram.Message) telegram.Message {
	p.w.Helper()
	all := p.Messages()
	i := slices.IndexFunc(all, func(other telegram.Message) bool { return other.ID == m.ID })
	if i < 0 {
		p.w.Fatalf("the message %q is gone", m.Text)
	}
	return all[i]
}

// file returns a path in the workspace of the person's chat.
func (p person) file(name string) string {
	return filepath.Join(gateway.Workspaces(p.w.dir), fmt.Sprint("telegram-", p.chat), name)
}

func textsOf(messages []telegram.Message) (texts []string) {
	for _, m := range messages {
		texts = append(texts, m.Text)
	}
	return texts
}

// idOf returns the id by which an approval can be decided in writing.
func idOf(prompt telegram.Message) string {
	_, rest, _ := strings.Cut(prompt.Text, "/approve ")
	return strings.Fields(rest)[0]
}
