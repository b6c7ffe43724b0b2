package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

// refusals are what the model is told of a call that was not approved.
var refusals = map[store.PauseState]string{
	store.PauseRejected: "Refused: this call was rejected and was not run. Do not try to do the same another way.",
	store.PauseExpired:  "Refused: nobody approved this call in time, and it was not run.",
	store.PauseLapsed:   "Refused: someone else changed the workspace while this call awaited approval, and it was not run. Check the files before you ask again.",
}

const denied = "Refused: the policy denies this call, and it was not run. Do not try to do the same another way."

const noAdmin = "Refused: this call needs an admin's approval, and the gateway has no admin. It was not run."

const agentBarred = "Refused: this agent may no longer work here, so the call was not run."

const noOwner = "Refused: there is nobody to ask, as this device has no owner."

const cannotPause = "Refused: this call needs a person's approval or answer, and a request that names no user cannot wait for one. It was not run."

// maxOpen bounds the requests and questions that one person has open in a conversation.
const maxOpen = 20

const tooManyOpen = "Refused: this person has too many requests and questions open. They must answer some, or send /stop."

// whyNotPause returns a refusal if the turn cannot wait for a person: ifNobody, unless there is one to ask.
func (t *turn) whyNotPause(somebody bool, ifNobody string) string {
	open := 0
	for _, other := range t.Waiting {
		if other.Requester == t.Task.Requester && other.State.Waiting() {
			open++
		}
	}
	switch {
	case t.Task.Requester.Nameless():
		return cannotPause
	case !somebody:
		return ifNobody
	case open >= maxOpen:
		return tooManyOpen
	}
	return ""
}

// approved reports whether the task holds an approval of exactly this call, or of all
// confined commands. A path that now resolves elsewhere makes it another call.
func (t *turn) approved(call *tools.Call) bool {
	return t.Trusted && call.Confined && t.ByAdmin() || t.Pause != nil && t.Pause.State == store.PauseApproved && t.Pause.Subject == subjectOf(call)
}

func subjectOf(call *tools.Call) string { return fmt.Sprintf("%s%q", call.Tool.Name, call.Arguments()) }

// approval shows the whole call, so that what is approved is what runs.
func (t *turn) approval(call *tools.Call, decision policy.Decision) *store.Pause {
	var prompt strings.Builder
	fmt.Fprintln(&prompt, t.say("**Approval needed:** %s", verbatim(call.Tool.Name)))
	for _, argument := range call.Arguments() {
		fmt.Fprintf(&prompt, "%s: %s\n", text.Literal(argument.Name), verbatim(argument.Value))
	}
	from := t.say("Requested by %s.", text.Literal(speaker(t.Task)))
	if chat := t.Conversation.Chat; !chat.Direct {
		from = t.say("Requested by %s in group %s. The group can see the result.", text.Literal(speaker(t.Task)), text.Literal(chat.Address))
	}
	why := t.say("Asked because %s.", t.say(decision.Rule))
	if decision.Matched != "" {
		why += verbatim(decision.Matched)
	}
	fmt.Fprintf(&prompt, "\n%s\n%s", why, from)
	return &store.Pause{
		Kind: store.PauseApproval, Prompt: prompt.String(),
		Subject: subjectOf(call), NeedsAdmin: decision.NeedsAdmin, OnHost: call.OnHost(), CanTrust: call.Confined && t.ByAdmin(),
	}
}

// verbatim shows a value exactly: a plain word or path on its line, and anything else in a block.
func verbatim(value string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	switch {
	case value == "":
		return "(empty)"
	case strings.TrimSpace(value) == "":
		return fmt.Sprintf("(blank: `%+q`)", value)
	case strings.Trim(value, plain) == "":
		return "`" + value + "`"
	}
	return "\n" + text.CodeBlock(value)
}

func (t *turn) question(q *tools.Question) *store.Pause {
	paragraphs := []string{q.Text, q.Reason}
	// Models often lay out a plan in their text, and ask only "Shall I?" in the call.
	if last := t.Steps[len(t.Steps)-1]; last.Role == store.RoleAssistant {
		if strings.Contains(last.Text, q.Text) {
			paragraphs[0] = ""
		}
		paragraphs = slices.Insert(paragraphs, 0, last.Text)
	}
	if q.RequiredFor == "credentials" {
		paragraphs = append(paragraphs, t.say("**Do not send passwords or keys here.** An admin must set them up on the gateway; answer when that is done."))
	}
	paragraphs = slices.DeleteFunc(paragraphs, func(p string) bool { return strings.TrimSpace(p) == "" })
	return &store.Pause{Kind: store.PauseInput, Prompt: strings.Join(paragraphs, "\n\n"), Options: q.Options}
}
