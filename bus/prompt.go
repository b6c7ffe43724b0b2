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
	choiceReject  = "n"
)

// OutcomeRoom is the space that the last part of a prompt must leave for its outcome, in UTF-16 units.
const OutcomeRoom = 200

func button(p *store.Pause, label, choice string) Button {
	return Button{Label: label, Data: p.Code + ":" + choice}
}

func approvalPrompt(p *store.Pause) Outbound {
	who := "Send"
	if p.NeedsAdmin {
		who = "An admin must decide, with a button or with"
	}
	return Outbound{
		Kind: store.OutboundApproval, PauseID: p.ID,
		Text:    fmt.Sprintf("%s\n\n%s `/approve %s` or `/reject %[3]s`, within an hour.", p.Prompt, who, p.Code),
		Buttons: []Button{button(p, "Approve", choiceApprove), button(p, "Reject", choiceReject)},
	}
}

func questionPrompt(p *store.Pause, chat Chat) Outbound {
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
	if !chat.Direct {
		body.WriteString("\n\n_Reply to this message to answer._")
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
func outcomeLine(p *store.Pause, decider string) string {
	decider = text.Literal(text.Excerpt(decider, 30))
	switch p.State {
	case store.PauseApproved:
		return "✅ Approved by " + decider + "."
	case store.PauseRejected:
		return "❌ Rejected by " + decider + "."
	case store.PauseAnswered:
		return "✅ Answered by " + decider + ". " + text.Literal(text.Excerpt(p.Answer.Text, 40))
	case store.PauseExpired:
		return "⌛ Expired."
	case store.PauseLapsed:
		return "⚠️ Withdrawn: someone else's request changed the files meanwhile."
	default:
		return "🚫 Cancelled."
	}
}

// tooLate tells someone who answers a closed pause why nothing happens.
func tooLate(p *store.Pause) string {
	subject := "Request `" + p.Code + "`"
	if p.Kind == store.PauseInput {
		subject = "That question"
	}
	switch p.State {
	case store.PauseExpired:
		return subject + " has expired, so nothing was done."
	case store.PauseLapsed:
		return subject + " was withdrawn because the files changed, so nothing was done."
	case store.PauseCancelled:
		return subject + " was cancelled, so nothing was done."
	case store.PauseAnswered:
		return subject + " was already answered."
	default:
		return subject + " was already decided: it was " + string(p.State) + "."
	}
}
