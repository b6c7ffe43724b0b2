package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

const (
	// A preview has both ends of a result, since that of a command often ends in what matters.
	previewHead, previewTail = 1400, 600
	// A hit of a search is shown with this many characters around it.
	beforeHit, afterHit = 160, 240
	maxHits, maxQuery   = 40, 200
)

//go:embed prompts/context_ref.md
var referenceDescription string

// referenceID names a tool step. Every result can be read by it, so a prompt can cut any without storing anything.
func referenceID(task store.TaskID, seq int) string { return fmt.Sprintf("ref-%d-%d", task, seq) }

// OutcomeID names the reference that holds the outcome of a child.
func OutcomeID(child store.TaskID) string { return referenceID(child, 0) }

// preview is what the model is shown in place of a reference.
func preview(r store.Reference) string {
	shown := r.Content
	if r.Length > previewHead+previewTail {
		shown = text.Head(r.Content, previewHead) + "\n[…]\n" + text.Tail(r.Content, previewTail)
	}
	return fmt.Sprintf("[%s holds the %d characters of this result. Read or search it with context_ref.]\n%s", referenceID(r.TaskID, r.Seq), r.Length, shown)
}

type referenceArgs struct {
	Action   string `json:"action,omitempty"`
	RefID    string `json:"ref_id,omitempty" alias:"id,ref"`
	Start    int    `json:"start,omitempty"`
	MaxChars int    `json:"max_chars,omitempty"`
	Query    string `json:"query,omitempty"`
	Limit    int    `json:"limit,omitempty" offer:"no"`
}

func (a *referenceArgs) Normalize() error {
	a.Action = strings.ToLower(a.Action)
	a.Start, a.MaxChars, a.Limit = max(a.Start, 0), min(max(a.MaxChars, 1), tools.MaxBody), min(max(a.Limit, 1), maxHits)
	switch {
	case !slices.Contains([]string{"summary", "read", "search", "list"}, a.Action):
		return errors.New("action must be summary, read, search or list")
	case a.Action == "search" && (a.Query == "" || utf8.RuneCountInString(a.Query) > maxQuery):
		return fmt.Errorf("query must have 1 to %d characters", maxQuery)
	}
	return nil
}

// referenceTool returns context_ref. Its results are always short enough not to become references themselves.
func referenceTool(s *store.Store) *tools.Tool {
	tool := tools.Tool{Name: "context_ref", Description: referenceDescription, Reach: tools.Local, Replayable: true}
	return tools.New(tool, referenceArgs{Action: "summary", MaxChars: 12_000, Limit: 20}, func(_ context.Context, env tools.Env, a referenceArgs) (tools.Result, error) {
		in := env.Turn.Conversation.ID
		if a.Action == "list" {
			all, err := s.References(in, a.Limit)
			var lines []string
			for _, r := range all {
				lines = append(lines, describe(r))
			}
			return tools.Result{Text: strings.Join(lines, "\n")}, err
		}
		var task store.TaskID
		var seq int
		_, _ = fmt.Sscanf(a.RefID, "ref-%d-%d", &task, &seq) // what is not an id is not found
		r, err := s.Reference(in, task, seq)
		switch {
		case err != nil:
			return tools.Result{}, err
		case r == nil:
			return tools.Result{}, fmt.Errorf("the reference %q was not found; action list shows those of this conversation", text.Head(a.RefID, 40))
		case a.Action == "read":
			return tools.Result{Text: slice(r, a.Start, a.MaxChars)}, nil
		case a.Action == "search":
			return tools.Result{Text: search(r.Content, a.Query, a.Limit)}, nil
		}
		return tools.Result{Text: describe(*r) + "\n" + preview(*r)}, nil
	})
}

func describe(r store.Reference) string {
	return fmt.Sprintf("%s: %s, %d characters, %s", referenceID(r.TaskID, r.Seq), cmp.Or(r.Source, "a tool"), r.Length, r.CreatedAt.Time().Format(clockFormat))
}

func slice(r *store.Reference, start, most int) string {
	start = min(start, r.Length)
	part := text.Head(r.Content[len(text.Head(r.Content, start)):], most)
	return fmt.Sprintf("[Characters %d to %d of %d]\n%s", start, start+utf8.RuneCountInString(part), r.Length, part)
}

func search(content, query string, limit int) string {
	var found strings.Builder
	counted, offset := 0, 0
	for n, hit := range regexp.MustCompile("(?i)"+regexp.QuoteMeta(query)).FindAllStringIndex(content, limit+1) {
		offset, counted = offset+utf8.RuneCountInString(content[counted:hit[0]]), hit[0]
		around := text.Tail(content[:hit[0]], beforeHit) + content[hit[0]:hit[1]] + text.Head(content[hit[1]:], afterHit)
		if n == limit || utf8.RuneCountInString(found.String()+around) > tools.MaxBody {
			fmt.Fprintf(&found, "[There are more from character %d on.]", offset)
			break
		}
		fmt.Fprintf(&found, "[At character %d]\n%s\n\n", offset, around)
	}
	return cmp.Or(found.String(), "No match.")
}
