package agent

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/profile"
)

// maxChildResult is how many characters of a sub-agent's answer its parent is shown whole.
const maxChildResult = 4000

// waitingNote stands for a reply in which the model had nothing to say until its sub-agents have ended.
const waitingNote = "[Waiting for the sub-agents.]"

// delegate returns the change that starts a result's children. If the call is to wait for one, it stays open.
func (t *turn) delegate(result tools.Result) bus.Change {
	change := bus.Change{Start: result.Start, Progress: result.Progress, Background: result.Background, Usage: result.Usage}
	if result.Await {
		brief := *change.Start[0].Brief
		brief.Call = len(t.Steps)
		change.Start[0].Brief, change.Act, change.Wait = &brief, true, true
		if change.Start[0].Kind == store.TaskTurn {
			change.Progress = t.progressOf(1)
		}
	}
	return change
}

// rejoin settles a call that had begun in an earlier step: with the outcome of
// the child that it waits for, or else as one whose outcome is unknown.
func (t *turn) rejoin(asked store.Call) (bus.Change, error) {
	awaited := func(child store.Task) bool { return child.Brief.Call == len(t.Steps) }
	if slices.ContainsFunc(t.Children, awaited) {
		return bus.Change{Wait: true}, nil
	}
	ended, err := t.Ended()
	i := slices.IndexFunc(ended, awaited)
	if i < 0 {
		return t.refuse(asked, unknownOutcome), err
	}
	child := ended[i]
	outcome, cut := outcomeOf(child)
	change := bus.Change{
		Steps:     []store.Step{asked.Result(outcome, child.State != store.TaskCompleted)},
		Collected: []store.TaskID{child.ID}, Context: store.Context{HasRefs: cut},
	}
	change.Steps[0].Detail.Marks = store.Marks{Started: 1, Profiles: profile.For(t.marks().Profiles, asked.Name)}
	if child.Kind == store.TaskTurn { // other kinds report for themselves
		change.Progress = t.progressOf(1, child)
	}
	return change, nil
}

// progressOf counts the sub-agents that have ended, out of a total.
func (t *turn) progressOf(total int, ended ...store.Task) *store.Progress {
	progress := store.Progress{Label: t.say("Sub-agents"), Total: total}
	for _, child := range ended {
		if child.State == store.TaskCompleted {
			progress.Done++
		} else {
			progress.Failed++
		}
	}
	return &progress
}

// gather begins a change with the outcomes of the children that work on their own, once all
// have ended. Until then the model may go on, but the change is to wait if it has finished.
func (t *turn) gather(finished bool) (bus.Change, error) {
	open := len(t.Children)
	if t.marks().Children == 0 || open > 0 && !finished {
		return bus.Change{}, nil
	}
	ended, err := t.Ended()
	progress := t.progressOf(t.marks().Children, ended...)
	if open > 0 {
		return bus.Change{Wait: true, Progress: progress}, err
	}
	var change bus.Change
	if t.Task.Report != nil {
		change.Progress = progress
	}
	var results strings.Builder
	results.WriteString("[All sub-agents have ended. The person has seen none of this, nor anything that you wrote while you waited.]")
	for _, child := range ended {
		outcome, cut := outcomeOf(child)
		fmt.Fprintf(&results, "\n\n[Sub-agent %q]\n%s", child.Brief.Label, outcome)
		change.Collected, change.Context.HasRefs = append(change.Collected, child.ID), change.Context.HasRefs || cut
	}
	handed := store.Marks{Children: -t.marks().Children}
	change.Steps = []store.Step{{Role: store.RoleUser, Text: results.String(), Detail: store.StepDetail{Marks: handed}}}
	return change, err
}

// outcomeOf returns what a parent is told of a child, and whether that is only a preview.
func outcomeOf(child store.Task) (outcome string, cut bool) {
	outcome, limit := child.Outcome, maxChildResult
	if child.Kind != store.TaskTurn { // a report of the gateway's own, on many children
		limit = tools.MaxResult
	}
	if length := utf8.RuneCountInString(outcome); length > limit {
		outcome, cut = preview(store.Reference{TaskID: child.ID, Content: outcome, Length: length}), true
	}
	if child.State != store.TaskCompleted {
		outcome = strings.TrimSpace(fmt.Sprintf("[It ended as %s.]\n%s", child.State, outcome))
	}
	return outcome, cut
}

// Abridge returns so many characters of a child's outcome, and says which reference holds the rest.
// A change that shows the model one which was cut must set HasRefs.
func Abridge(child store.Task, limit int) (outcome string, cut bool) {
	head := text.Head(child.Outcome, limit)
	if head == child.Outcome {
		return head, false
	}
	return head + "\n[Cut. " + referenceID(child.ID, 0) + " holds all of it: read it with context_ref.]", true
}

// GaveUp reports whether a child's answer begins with the words by which it was told to give
// up, however the model has marked them up or set them off, and returns the reason that follows.
func GaveUp(answer, words string) (reason string, _ bool) {
	const separators = ":：.-–—\r\n"
	rest, begins := strings.CutPrefix(strings.TrimLeft(answer, " \t\r\n*_#>`\"[❌"), words)
	if rest = strings.TrimLeft(rest, " *_`\"]"); !begins || rest != "" && strings.IndexAny(rest, separators) != 0 {
		return "", false
	}
	return strings.TrimRight(strings.TrimLeft(rest, " *_`\t"+separators), " *`\t\r\n"), true
}
