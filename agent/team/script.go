package team

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// A mode is the order in which a script's parts are played, and what each is told.
type mode string

const (
	together   mode = "TEAM"
	sequential mode = "SEQUENTIAL"
	debate     mode = "DEBATE"
	planned    mode = "PLAN"
)

// The characters of results that a child is given, and that a coordinator hands
// to its parent. The second leaves room for notes within [tools.MaxResult].
const passedOn, handedUp = 32_000, 14_000

// A script is what a coordinator is to do. It is stored as the Data of its brief.
type script struct {
	Mode mode `json:"mode"`
	// Parts become children, in this order. In a team or a debate, the last one closes.
	Parts   []part `json:"parts"`
	Timeout int    `json:"timeout"`
}

type part struct {
	// Label is unique in its script.
	Label string `json:"label"`
	Agent string `json:"agent,omitempty"`
	Step  string `json:"step,omitempty"`
}

// start returns the result of a call that waits for the script to be played.
func (s script) start(env tools.Env, label, task string) (tools.Result, error) {
	if err := mayStart(env.Turn); err != nil {
		return tools.Result{}, err
	}
	data, err := json.Marshal(s)
	coordinator := store.Task{Kind: coordinating, Input: store.Message{Text: env.Mask.Hide(task)}, Brief: &store.Brief{Label: label, Data: data}}
	return tools.Result{Start: []store.Task{coordinator}, Await: true}, err
}

// closer returns the index of the part that merges or sums up, or -1.
func (s script) closer() int {
	if s.Mode == together || s.Mode == debate {
		return len(s.Parts) - 1
	}
	return -1
}

// next returns the range of parts to start when no child is open. It is empty once the script is over.
func (s script) next(ended []store.Task) (from, to int) {
	from = len(ended)
	switch {
	case from == len(s.Parts):
		return from, from
	case s.Mode == together && from == 0:
		return 0, s.closer()
	case s.Mode == together && slices.ContainsFunc(ended, succeeded), from == 0, succeeded(ended[from-1]):
		return from, from + 1
	}
	return from, from
}

// succeeded reports whether a child ended with an answer, and not with one that gives up as it was told to.
func succeeded(child store.Task) bool {
	_, gaveUp := agent.GaveUp(child.Outcome, "FAILED")
	return child.State == store.TaskCompleted && !gaveUp
}

// A play is a script as far as it has come.
type play struct {
	script
	task string
	// ended holds the children that have, in the order of their parts.
	ended []store.Task
	// cut says that some text points to a reference.
	cut bool
}

// instructions returns what the part with an index is told. A closer is also given the board's notes.
func (p *play) instructions(i int, notes string) string {
	var how, material string
	switch {
	case p.Mode == planned:
		steps := make([]string, len(p.Parts))
		for n, part := range p.Parts {
			steps[n] = fmt.Sprint(n+1, ". ", part.Step)
		}
		how, material = prompt("step", i+1, p.Parts[i].Step)+"\n\n[The plan]\n"+strings.Join(steps, "\n"), p.results(p.ended, passedOn)
	case p.Mode == sequential:
		how, material = prompt("link", i+1, labels(p.Parts)), p.results(p.ended[max(i-1, 0):], passedOn)
	case p.Mode == together && i != p.closer():
		how = prompt("member", labels(p.Parts[:p.closer()]))
	case p.Mode == together:
		how, material = prompt("merge"), p.results(p.ended, passedOn)
	case i != p.closer():
		side := [...]string{"for the proposal, or for the best answer that you can find", "against the first side"}[i%2]
		how, material = prompt("side", i/2+1, p.closer()/2, side), p.results(p.ended[max(i-2, 0):], passedOn)
	default:
		how, material = prompt("verdict"), p.results(p.ended, passedOn)
	}
	return paragraphs("[The task]\n"+p.task, "[Your part]\n"+how, prompt("give_up"), material, notes)
}

// outcome returns what the parent is told once the script is over, and whether it was played to a good end.
func (p *play) outcome() (_ string, good bool) {
	last := p.ended[len(p.ended)-1]
	good = len(p.ended) == len(p.Parts) && succeeded(last)
	if good && p.closer() >= 0 {
		failed := slices.DeleteFunc(slices.Clone(p.ended), succeeded)
		return paragraphs(p.abridge(last, handedUp-1000), p.results(failed, 1000)), true
	}
	var unplayed string
	if rest := p.Parts[len(p.ended):]; len(rest) > 0 {
		unplayed = "[Not started: " + labels(rest) + "]"
	}
	return paragraphs(p.results(p.ended, handedUp), unplayed), good
}

// results writes out children's outcomes in about so many characters. What a short one leaves goes to the longer.
func (p *play) results(children []store.Task, room int) string {
	shortestFirst := make([]int, len(children))
	for i := range children {
		shortestFirst[i] = i
	}
	slices.SortFunc(shortestFirst, func(a, b int) int { return len(children[a].Outcome) - len(children[b].Outcome) })
	shown := make([]string, len(children))
	for n, i := range shortestFirst {
		outcome := p.abridge(children[i], room/(len(children)-n))
		room = max(room-len([]rune(outcome)), 0)
		shown[i] = fmt.Sprintf("[%s: %s]\n%s", children[i].Brief.Label, ending(children[i]), outcome)
	}
	return paragraphs(shown...)
}

func (p *play) abridge(child store.Task, limit int) string {
	outcome, cut := agent.Abridge(child, limit)
	p.cut = p.cut || cut
	return outcome
}

// ending returns the state of a child, in which giving up counts as failing.
func ending(child store.Task) store.TaskState {
	if child.State == store.TaskCompleted && !succeeded(child) {
		return store.TaskFailed
	}
	return child.State
}

func labels(parts []part) string {
	all := make([]string, len(parts))
	for i, p := range parts {
		all[i] = p.Label
	}
	return strings.Join(all, "; ")
}

func paragraphs(all ...string) string { return strings.Join(slices.DeleteFunc(all, blank), "\n\n") }
