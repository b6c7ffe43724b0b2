package usage

import (
	"strings"

	"github.com/clawgate/clawgate/bus"
)

func (u usage) command() bus.Command {
	return bus.Command{
		CommandInfo: bus.CommandInfo{Name: "usage", Usage: "[total | FROM [TO]]", Help: u.say("Show the tokens that you and this chat have used")},
		Run: func(call *bus.Invocation) (string, error) {
			period, ok := periodIn(strings.Fields(strings.ToLower(call.Args)))
			if !ok {
				return u.say("Send `/usage` for today, `/usage total`, or one or two dates with the earlier first, as in `/usage %s`.", today().From), nil
			}
			return u.report(call.Tx().Reader, viewer{call.Sender, call.Conversation.Chat, call.ByAdmin}, period, u.language)
		},
	}
}

func periodIn(words []string) (_ Period, ok bool) {
	switch strings.Join(words, " ") {
	case "", "today":
		return today(), true
	case "total", "all":
		return Period{}, true
	}
	period, err := ParsePeriod(words[0], words[len(words)-1])
	return period, err == nil && len(words) <= 2
}
