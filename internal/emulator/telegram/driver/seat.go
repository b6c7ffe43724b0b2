package driver

import (
	"slices"
	"strconv"

	"github.com/clawgate/clawgate/internal/emulator/platform"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

type seat struct {
	driver *driver
	person telegram.Seat
	chat   int64
}

func (s seat) ChatID() string { return strconv.FormatInt(s.chat, 10) }

func (s seat) Say(text string) {
	if s.chat < 0 {
		text = telegram.Mention + " " + text
	}
	s.Chatter(text)
}

func (s seat) Chatter(text string) { s.sent(s.person.Say(text)) }

func (s seat) Reply(to platform.Message, text string) {
	s.sent(s.person.Say(text, telegram.ReplyTo(idOf(to))))
}

func (s seat) SendFile(name string, data []byte) { s.sent(s.person.SendDocument(name, data, "")) }

func (s seat) Clear() { s.driver.server.Clear(s.chat) }

func (s seat) sent(update telegram.Update) { s.driver.latest.Store(&update) }

func (s seat) Press(m platform.Message, button int) {
	s.person.PressData(idOf(m), m.Buttons[button].Data)
}

func idOf(m platform.Message) int64 {
	id, _ := strconv.ParseInt(m.ID, 10, 64) // Messages wrote it
	return id
}

func (s seat) Messages() (messages []platform.Message) {
	for _, m := range s.person.Messages() {
		shown := platform.Message{ID: strconv.FormatInt(m.ID, 10), Text: m.Text, Changed: m.Changed}
		for _, entity := range m.Entities {
			if entity.Type == "pre" {
				shown.Code = append(shown.Code, entity.In(m.Text))
			}
		}
		for _, button := range slices.Concat(m.Buttons...) {
			shown.Buttons = append(shown.Buttons, platform.Button(button))
		}
		if m.File != nil {
			shown.FileName, shown.FileData = m.File.Name, m.File.Data
		}
		messages = append(messages, shown)
	}
	return messages
}
