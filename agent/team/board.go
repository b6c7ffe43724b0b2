package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

const (
	// ownBoard is the one that every conversation has.
	ownBoard = "conversation"
	// maxEntries is where board_write stops. A coordinator's few entries are always taken.
	maxEntries = 1000
	// An entry's parts are bounded in characters.
	maxTitle, maxContent = 120, 8000
	maxRead              = 100

	forTeam, forMaster = "team", "master_only"
)

var entryTypes = []string{"task", "fact", "conclusion", "decision", "risk", "question", "artifact", "summary"}

type writeArgs struct {
	BoardID    string `json:"board_id,omitempty"`
	EntryType  string `json:"entry_type,omitempty" alias:"type" jsonschema:"task, fact, conclusion, decision, risk, question, artifact or summary"`
	Title      string `json:"title,omitempty"`
	Content    string `json:"content"`
	Visibility string `json:"visibility,omitempty" jsonschema:"team, or master_only for the coordinating agent alone"`
}

func (a *writeArgs) Normalize() error {
	a.EntryType, a.Visibility = strings.ToLower(strings.TrimSpace(a.EntryType)), strings.ToLower(strings.TrimSpace(a.Visibility))
	switch {
	case blank(a.Content):
		return errors.New("content is empty")
	case utf8.RuneCountInString(a.Content) > maxContent:
		return fmt.Errorf("content may have at most %d characters; put more in a file, and post its path", maxContent)
	case !slices.Contains(entryTypes, a.EntryType):
		return fmt.Errorf("entry_type must be one of %s", strings.Join(entryTypes, ", "))
	case a.Visibility != forTeam && a.Visibility != forMaster:
		return errors.New("visibility must be team or master_only")
	}
	return nil
}

func (t *team) writeTool() *tools.Tool {
	tool := tools.Tool{Name: "board_write", Description: prompt("board_write"), Reach: tools.Local, Replayable: true}
	return tools.New(tool, writeArgs{EntryType: "fact", Visibility: forTeam}, func(_ context.Context, env tools.Env, a writeArgs) (tools.Result, error) {
		board, err := t.board(env.Turn, a.BoardID)
		if err != nil {
			return tools.Result{}, err
		}
		content := tools.Printable(env.Mask.Hide(a.Content))
		entry := store.BoardEntry{
			Board: board, TaskID: env.Turn.Task.ID, Author: env.Turn.Agent.Name, Type: a.EntryType, MasterOnly: a.Visibility == forMaster,
			Title: text.Excerpt(cmp.Or(tools.Printable(env.Mask.Hide(a.Title)), content), maxTitle), Content: content,
		}
		if env.Turn.IsChild() {
			entry.Author = env.Turn.Task.Brief.Label
		}
		return tools.Result{Write: func(tx *store.Tx) (tools.Result, error) {
			if size, err := tx.BoardSize(board); err != nil || size >= maxEntries {
				return tools.Result{Text: fmt.Sprintf("Error: the board is full, at %d entries. Use a file.", maxEntries), Failed: true}, err
			}
			result := tools.Result{Text: "Posted to " + board.Name + "."}
			if !entry.MasterOnly {
				result.Progress = &store.Progress{News: news(entry)}
			}
			_, err := tx.Post(entry)
			return result, err
		}}, nil
	})
}

type readArgs struct {
	BoardID string `json:"board_id,omitempty"`
	Limit   int    `json:"limit,omitempty"`
}

func (t *team) readTool() *tools.Tool {
	tool := tools.Tool{Name: "board_read", Description: prompt("board_read"), Reach: tools.Local, Replayable: true}
	return tools.New(tool, readArgs{Limit: 20}, func(_ context.Context, env tools.Env, a readArgs) (tools.Result, error) {
		board, err := t.board(env.Turn, a.BoardID)
		if err != nil {
			return tools.Result{}, err
		}
		limit := min(max(a.Limit, 1), maxRead)
		entries, err := t.store.BoardEntries(board, !env.Turn.IsChild(), limit+1)
		var older string
		if len(entries) > limit {
			entries, older = entries[1:], "[There are older entries.]\n"
		}
		return tools.Result{Text: older + cmp.Or(render(entries, maxContent*2), "The board is empty.")}, err
	})
}

// board returns the one that a call names, which must be of the turn's conversation.
func (t *team) board(turn *tools.Turn, id string) (store.Board, error) {
	if id = strings.ToLower(strings.TrimSpace(id)); id == "" && turn.IsChild() {
		id = turn.Task.Brief.Board
	}
	board := store.Board{ConversationID: turn.Conversation.ID, Name: cmp.Or(id, ownBoard)}
	if board.Name == ownBoard {
		return board, nil
	}
	size, err := t.store.BoardSize(board)
	if err == nil && size == 0 { // a collaboration's has at least its task
		err = fmt.Errorf("the board %q was not found; leave board_id out for your own", text.Excerpt(id, 40))
	}
	return board, err
}

// render writes entries out for a model, with at most so many characters of each.
func render(entries []store.BoardEntry, most int) string {
	shown := make([]string, len(entries))
	for i, e := range entries {
		kind, content := e.Type, text.Head(e.Content, most)
		if e.MasterOnly {
			kind += ", " + forMaster
		}
		if content != e.Content {
			content += "\n[Cut. board_read shows all of it.]"
		}
		shown[i] = fmt.Sprintf("[%s, by %q, %s: %q]\n%s", kind, e.Author, e.CreatedAt.Time().Format("2006-01-02 15:04:05"), e.Title, content)
	}
	return strings.Join(shown, "\n\n")
}

// news returns the line with which the progress message tells of an entry.
func news(e store.BoardEntry) string {
	return "📌 " + text.Literal(e.Author) + ": " + text.Literal(e.Title)
}
