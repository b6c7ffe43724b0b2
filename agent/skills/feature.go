package skills

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

const (
	// maxDescription leaves room for published skills that exceed the format's 1,024 characters.
	maxDescription = 1200
	// maxIndex bounds the descriptions in every prompt, in bytes.
	maxIndex = 24 << 10
)

//go:embed skills.md
var description string

// Feature returns the skills tool, the index for the prompt, and /skills. rootOf gives the root of a conversation's agent.
func Feature(l *Library, c Config, language locale.Language, rootOf func(*store.Conversation) string) agent.Feature {
	// Each change is idempotent, so a call may be repeated after a crash.
	tool := tools.Tool{Name: "skills", Aliases: []string{"skill"}, Description: description, Replayable: true}
	return agent.Feature{
		Tools: []*tools.Tool{tools.New(tool, arguments{}, librarian{l, c}.handle)},
		Guide: func(turn *tools.Turn) string { return l.view(turn.Agent.Root, freshFor).index },
		Commands: []bus.Command{{
			CommandInfo: bus.CommandInfo{Name: "skills", Usage: "[NAME]", Help: language.Say("List the skills, or show one")},
			Run: func(call *bus.Invocation) (string, error) {
				return show(l.List(rootOf(call.Conversation)), call, language), nil
			},
		}},
	}
}

func usable(entries []Entry) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Problem != nil })
}

func (e Entry) line(length int) string {
	return "- " + e.Name + ": " + text.Excerpt(e.Description, length)
}

// index is the part of the system prompt that lists the skills.
func index(entries []Entry) string {
	entries = usable(entries)
	var b strings.Builder
	b.WriteString("Skills (if one fits the task, invoke it first and follow it):")
	for i, e := range entries {
		if b.Len() > maxIndex {
			fmt.Fprintf(&b, "\nThere are %d more: search for them.", len(entries)-i)
			break
		}
		b.WriteString("\n" + e.line(maxDescription))
	}
	return b.String()
}

// show answers /skills. Only admins see what is skipped, as the causes can name the gateway's folders.
func show(entries []Entry, call *bus.Invocation, language locale.Language) string {
	length := 120
	if call.Args != "" {
		length = maxDescription
	}
	var lines []string
	for _, e := range entries {
		switch name := "- **" + text.Literal(e.Name) + "** "; {
		case call.Args != "" && !strings.EqualFold(call.Args, e.Name):
		case e.Problem == nil:
			lines = append(lines, name+"— "+text.Literal(text.Excerpt(e.Description, length)))
		case call.ByAdmin:
			lines = append(lines, name+language.Say("is skipped: %s", text.Literal(e.Problem.Error())))
		}
	}
	if len(lines) == 0 {
		return language.Say("There is no such skill. /skills lists them.")
	}
	return strings.Join(lines, "\n") + "\n\n" + language.Say("I use a skill when it fits your request, or when you name it.")
}
