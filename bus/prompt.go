package bus

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// A button's data is a pause's code and a choice: one of these, or an option's index.
const (
	choiceApprove = "y"
	choiceTrust   = "a" // approve, and allow confined commands for the rest of the turn
	choiceReject  = "n"
	choiceTyped   = "t" // no button's: the answer is the message's text
)

// OutcomeRoom is the space that the last part of a prompt must leave for its outcome, in UTF-16 units.
const OutcomeRoom = 200

func button(p *store.Pause, label, choice string) Button {
	return Button{Label: label, Data: p.Code + ":" + choice}
}

// promptOf returns a pause's prompt, as a chat is to see it.
func (b *Bus) promptOf(p *store.Pause, chat Chat) Outbound {
	if p.Kind == store.PauseInput {
		return b.questionPrompt(p, chat)
	}
	how := b.say("Send `/approve %s` or `/reject %[1]s`, within an hour.", p.Code)
	if p.NeedsAdmin {
		how = b.say("An admin must decide, within an hour: `/approve %s` or `/reject %[1]s`.", p.Code)
	}
	buttons := []Button{button(p, b.say("Approve"), choiceApprove), button(p, b.say("Reject"), choiceReject)}
	if p.CanTrust {
		how += " " + b.say("`/approve %s all` also allows this request's further confined commands.", p.Code)
		buttons = slices.Insert(buttons, 1, button(p, b.say("Approve all"), choiceTrust))
	}
	return Outbound{Kind: store.OutboundApproval, PauseID: p.ID, Text: p.Prompt + "\n\n" + how, Buttons: buttons}
}

func (b *Bus) questionPrompt(p *store.Pause, chat Chat) Outbound {
	prompt := Outbound{Kind: store.OutboundQuestion, PauseID: p.ID}
	var body strings.Builder
	body.WriteString(p.Prompt + "\n")
	for i, option := range p.Options {
		marker := "-"
		if numbered(p.Options) {
			marker = strconv.Itoa(i+1) + "."
		}
		fmt.Fprintf(&body, "\n%s %s", marker, text.Literal(option))
		prompt.Buttons = append(prompt.Buttons, button(p, text.Excerpt(option, 60), strconv.Itoa(i)))
	}
	if _, device := b.config().Devices[chat.Channel]; device || !chat.Direct {
		body.WriteString("\n\n*" + b.say("Reply to this message to answer.") + "*")
	}
	prompt.Text = body.String()
	return prompt
}

// numbered reports whether options can be chosen by number. They cannot if one
// begins with a digit, for then a typed "2" could mean two things.
func numbered(options []string) bool {
	return !slices.ContainsFunc(options, func(o string) bool { return strings.IndexAny(o, "0123456789") == 0 })
}

// chosen returns the option that an answer names by its number, or else the answer.
func chosen(options []string, answer string) string {
	if n, err := strconv.Atoi(strings.TrimSpace(answer)); err == nil && numbered(options) && 1 <= n && n <= len(options) {
		return options[n-1]
	}
	return answer
}

// outcomeLine says how a pause ended, within [OutcomeRoom].
func (b *Bus) outcomeLine(p *store.Pause, decider string) string {
	decider = text.Literal(text.Excerpt(decider, 30))
	switch p.State {
	case store.PauseApproved:
		return b.say("✅ Approved by %s.", decider)
	case store.PauseRejected:
		return b.say("❌ Rejected by %s.", decider)
	case store.PauseAnswered:
		return b.say("✅ Answered by %s. %s", decider, text.Literal(text.Excerpt(p.Answer.Text, 40)))
	case store.PauseExpired:
		return b.say("⌛ Expired.")
	case store.PauseLapsed:
		return b.say("⚠️ Withdrawn: someone else's request changed the files meanwhile.")
	default:
		return b.say("🚫 Cancelled.")
	}
}

// tooLate tells someone who answers a closed pause why nothing happens.
func (b *Bus) tooLate(p *store.Pause) string {
	subject := b.say("Request `%s`", p.Code)
	if p.Kind == store.PauseInput {
		subject = b.say("That question")
	}
	switch p.State {
	case store.PauseExpired:
		return b.say("%s has expired, so nothing was done.", subject)
	case store.PauseLapsed:
		return b.say("%s was withdrawn because the files changed, so nothing was done.", subject)
	case store.PauseCancelled:
		return b.say("%s was cancelled, so nothing was done.", subject)
	case store.PauseAnswered:
		return b.say("%s was already answered.", subject)
	case store.PauseApproved:
		return b.say("%s was already decided: it was approved.", subject)
	default:
		return b.say("%s was already decided: it was rejected.", subject)
	}
}
