package experience

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/profile"
)

// An effect is what a call does, as far as precautions go. Its value is shown for an MCP tool.
type effect string

const (
	looks   effect = "read"
	asks    effect = "ask"
	copies  effect = "copy"
	writes  effect = "write"
	deletes effect = "delete"
)

// effects are from the gravest down.
var effects = []effect{deletes, writes, copies, asks, looks}

// verbs are the words of tools' names.
var verbs = sync.OnceValue(func() *profile.Lexicon {
	return profile.NewLexicon([]profile.Topic{
		{Name: string(looks), English: "read list get search glob grep view"},
		{Name: string(asks), English: "input"},
		{Name: string(copies), English: "copy backup"},
		{Name: string(writes), English: "write edit update replace move rename"},
		{Name: string(deletes), English: "delete remove drop purge"},
	}...)
})

// programs are the only ones that are named in a step: any other name may be private.
var programs = []struct {
	effect effect
	names  string
}{
	{deletes, "rm rmdir unlink shred trash del rd"},
	{writes, "mv rename truncate"},
	{copies, "cp tar zip rsync"},
	{looks, "ls dir find du tree stat cat head tail wc grep rg diff"},
	{"", "git gh python python3 node npm go make pytest curl wget jq sed awk pandoc pdftotext ffmpeg unzip mkdir"},
}

// plumbing are the tools that say nothing of how a task is done.
var plumbing = []string{"final_answer", "memory", "cd"}

// An action is one call of a turn, in this package's own words, with its result.
type action struct {
	step   string
	effect effect
	// round counts the model's replies. A call was made without seeing the results of its own round.
	round int
	// skill is the one that was active.
	skill  string
	result store.Step
}

func (a action) failed() bool { return a.result.Detail.Failed }

// actionsOf returns the calls that have results, which are stored in the order of their calls.
func actionsOf(steps []store.Step, own []*tools.Tool) (actions []action) {
	var open []store.Call
	var next action
	for _, step := range steps {
		if step.Role != store.RoleTool {
			open = step.Detail.Calls
			next.round++
			continue
		}
		next.result = step
		if next.step, next.effect = describe(open[0], own); next.step != "" {
			actions = append(actions, next)
		}
		if open = open[1:]; step.Detail.Skill != "" {
			next.skill = step.Detail.Skill
		}
	}
	return actions
}

// describe returns no step for a call that is of no interest.
func describe(call store.Call, own []*tools.Tool) (step string, _ effect) {
	i := slices.IndexFunc(own, func(t *tools.Tool) bool { return t.AnswersTo(call.Name) })
	_, foreign, _ := strings.Cut(call.Name, "__")
	switch {
	case i < 0 && foreign != "": // its server chose the name, and may be for this chat alone
		does := effectOfName(foreign)
		return qualified("MCP", string(does)), does
	case i < 0 || slices.Contains(plumbing, own[i].Name):
		return "", ""
	case own[i].Reach == tools.Host:
		program, does := programOf(call.Arguments)
		return qualified(own[i].Name, program), does
	}
	return own[i].Name, effectOfName(own[i].Name)
}

func qualified(name, detail string) string {
	if detail == "" {
		return name
	}
	return name + " (" + detail + ")"
}

func effectOfName(name string) effect {
	found := verbs().Find(strings.ReplaceAll(name, "_", " "))
	for _, e := range effects {
		if found[string(e)] != "" {
			return e
		}
	}
	return ""
}

// programOf returns the gravest of the known programs that a command line runs.
func programOf(arguments string) (string, effect) {
	var a struct{ Command, Cmd string }
	_ = json.Unmarshal([]byte(arguments), &a) // a malformed call runs none
	line := a.Command + a.Cmd
	var run []string
	for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";|&\n(`", r) }) {
		starts := true
		for word := range strings.FieldsSeq(command) {
			if starts {
				run = append(run, path.Base(word))
			}
			starts = slices.Contains([]string{"sudo", "xargs", "-exec", "do", "then", "git"}, word) || starts && word[0] == '-'
		}
	}
	for _, group := range programs {
		for name := range strings.FieldsSeq(group.names) {
			switch {
			case !slices.Contains(run, name):
			case strings.Contains(line, "--dry-run"):
				return name + " --dry-run", looks
			case slices.Contains(run, "find") && strings.Contains(line, " -delete"):
				return "find -delete", deletes
			default:
				return name, group.effect
			}
		}
	}
	return "", ""
}
