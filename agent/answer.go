package agent

import (
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// mayHoldBack reports whether an answer after these marks might not go out, and so must not be streamed.
func mayHoldBack(m store.Marks) bool {
	return m.Children > 0 || m.Contract != nil && len(m.Contract.Checks) > 0
}

// conclude ends the turn with an answer, unless children are still to report or the contract does not hold.
func (t *turn) conclude(change *bus.Change, answer store.Step, closing bool, failures ...string) {
	marks := t.marks().After(change.Steps)
	change.Steps = append(change.Steps, answer)
	if marks.Children > 0 {
		return
	}
	for _, feature := range t.Features {
		if feature.Verify != nil && mayHoldBack(marks) {
			failures = append(failures, feature.Verify(t.env(), answer.Text)...)
		}
	}
	switch {
	case len(failures) == 0 && closing && t.isChild(): // or a plan would go on as if the step were done
		change.End = store.TaskFailed
		send(change, store.OutboundFailure, "[It used up its steps, and may not have finished.]\n"+answer.Text)
	case len(failures) == 0:
		change.End = store.TaskCompleted
		send(change, store.OutboundReply, answer.Text)
	case t.mayRepair(closing):
		change.Steps = append(change.Steps, t.repair(failures...))
	default:
		lines := []string{t.say("I could not finish this. These checks of my work failed:")}
		for _, failure := range failures {
			lines = append(lines, text.Literal(t.Mask.Hide(failure)))
		}
		t.fail(change, closing, strings.Join(lines, "\n- "))
	}
}

// noteCut says that the answer which ends a change is not whole. A child's notices go nowhere, so its answer says so itself.
func (t *turn) noteCut(change *bus.Change) {
	if t.isChild() {
		change.Send[len(change.Send)-1].Text += "\n[This answer was cut off at the model's output limit.]"
		return
	}
	send(change, store.OutboundNotice, t.say("That answer was cut off at the model's output limit. Ask me to go on for the rest."))
	because(change, store.CauseTruncated)
}

// mayRepair reports whether the turn has a contract that leaves it another try at an answer.
func (t *turn) mayRepair(closing bool) bool {
	marks := t.marks()
	return mayHoldBack(marks) && marks.Contract != nil && marks.Repairs < marks.Contract.Attempts && !closing
}

// repair is the step that asks for that try.
func (t *turn) repair(failures ...string) store.Step {
	request := "[Your answer was not sent, because these checks failed. Put that right, then answer again.]\n- " +
		strings.Join(failures, "\n- ") + "\n" + t.marks().Contract.OnFail
	return store.Step{Role: store.RoleUser, Text: t.Mask.Hide(strings.TrimSpace(request)), Detail: store.StepDetail{Marks: store.Marks{Repairs: 1}}}
}

// shortfalls returns why a reply is no whole result, for a child whose parent has set it a contract and will take it for one.
func (t *turn) shortfalls(truncated, closing bool) []string {
	switch {
	case t.brief.Marks.Contract == nil || !mayHoldBack(t.marks()):
	case truncated:
		return []string{"the answer was cut off at the output limit, and must be shorter"}
	case closing:
		return []string{"the work was not finished within its steps"}
	}
	return nil
}
