package team

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// coordinating is the kind of task that plays a script.
const coordinating store.TaskKind = "coordinate"

const (
	// Of the board's notes, a closer and the parent are given so many, and so many characters of each.
	notesGiven, noteLength = 10, 300
	// checklistRoom is the characters that the labels in a progress message share.
	checklistRoom = 600
)

// A coordinator is one look at a play's children, and the move that follows from it.
type coordinator struct {
	play
	own   store.Task
	board store.Board
	// open holds the labels of the children that have not ended.
	open []string
}

// coordinate is the worker. It collects no child until the end, so those that have ended are its whole state.
func (t *team) coordinate(ctx context.Context, job agent.Job) error {
	c := coordinator{play: play{task: job.Task.Input.Text}, own: job.Task}
	if err := json.Unmarshal(job.Task.Brief.Data, &c.script); err != nil {
		return fmt.Errorf("read the script: %w", err)
	}
	if c.Mode != planned {
		c.board = store.Board{ConversationID: job.Conversation.ID, Name: fmt.Sprint("board-", job.Task.ID)}
	}
	for ctx.Err() == nil {
		ended, err := job.Ended()
		if err != nil {
			return err
		}
		c.ended, c.open = ended, nil
		for _, child := range job.Children {
			if !slices.ContainsFunc(ended, func(e store.Task) bool { return e.ID == child.ID }) {
				c.open = append(c.open, child.Brief.Label)
			}
		}
		if err := job.Commit(bus.Change{Also: c.move}); err != nil {
			return err
		}
	}
	return nil
}

// move posts what is new, and then waits, starts the next parts or ends. It changes only its copy of c.
func (c coordinator) move(tx *store.Tx, change *bus.Change) error {
	latest, err := c.post(tx)
	if err != nil {
		return err
	}
	switch from, to := c.upNext(); {
	case len(c.open) > 0:
		change.Wait = true
	case from < to:
		err = c.begin(tx, change, from, to)
	default:
		err = c.finish(tx, change)
	}
	change.Progress, change.Context.HasRefs = c.progress(change.End != ""), c.cut
	change.Progress.News = latest
	return err
}

func (c *coordinator) upNext() (from, to int) {
	if len(c.open) > 0 {
		return 0, 0
	}
	return c.next(c.ended)
}

// post puts the task and the results on the board, each once, and returns the news of the last that was not there.
func (c *coordinator) post(tx *store.Tx) (latest string, _ error) {
	if c.board.Name == "" {
		return "", nil
	}
	entries := []store.BoardEntry{{StandsFor: c.own.ID, Author: c.own.Brief.Label, Type: "task", Content: c.task}}
	for _, child := range c.ended {
		entry := store.BoardEntry{StandsFor: child.ID, Author: child.Brief.Label, Type: "conclusion", Content: c.abridge(child, maxContent)}
		switch {
		case !succeeded(child):
			entry.Type, entry.Content = "risk", cmp.Or(entry.Content, string(child.State))
		case c.closer() >= 0 && child.Brief.Label == c.Parts[c.closer()].Label:
			entry.Type = "summary"
		}
		entries = append(entries, entry)
	}
	for _, entry := range entries {
		entry.Board, entry.Title = c.board, text.Excerpt(text.Head(entry.Content, 2*maxTitle), maxTitle)
		if fresh, err := tx.Post(entry); err != nil {
			return "", err
		} else if fresh {
			latest = news(entry)
		}
	}
	return latest, nil
}

func (c *coordinator) begin(tx *store.Tx, change *bus.Change, from, to int) (err error) {
	var notes string
	if from == c.closer() {
		notes, err = c.notes(tx, false)
	}
	for i := from; i < to; i++ {
		child := worker(c.instructions(i, notes), c.Parts[i].Label, c.Parts[i].Agent, c.Timeout)
		child.Brief.Board = c.board.Name
		change.Start, c.open = append(change.Start, child), append(c.open, child.Brief.Label)
	}
	change.Wait = true
	return err
}

func (c *coordinator) finish(tx *store.Tx, change *bus.Change) (err error) {
	outcome, good := c.outcome()
	if c.board.Name != "" {
		var notes string
		notes, err = c.notes(tx, true)
		outcome = paragraphs(outcome, notes, "[board_read shows the work, on "+c.board.Name+".]")
	}
	change.End, change.Send = store.TaskFailed, []bus.Outbound{{Kind: store.OutboundReply, Text: outcome}}
	if good {
		change.End = store.TaskCompleted
	}
	for _, child := range c.ended {
		change.Collected = append(change.Collected, child.ID)
	}
	return err
}

// notes returns the latest of what the participants have written on the board themselves.
func (c *coordinator) notes(tx *store.Tx, masterOnly bool) (string, error) {
	entries, err := tx.BoardNotes(c.board, masterOnly, notesGiven)
	if len(entries) == 0 {
		return "", err
	}
	return "[The latest notes on the board]\n" + render(entries, noteLength), err
}

// progress returns the counts and a checklist. Once the script is over, what was not started no longer remains.
func (c *coordinator) progress(over bool) *store.Progress {
	progress := store.Progress{Label: c.own.Brief.Label, Total: len(c.Parts)}
	if over {
		progress.Total = len(c.ended)
	}
	lines := make([]string, len(c.Parts))
	for i, part := range c.Parts {
		mark := "⬜"
		switch at := slices.IndexFunc(c.ended, func(child store.Task) bool { return child.Brief.Label == part.Label }); {
		case at >= 0 && succeeded(c.ended[at]):
			mark, progress.Done = "✅", progress.Done+1
		case at >= 0:
			mark, progress.Failed = "❌", progress.Failed+1
		case slices.Contains(c.open, part.Label):
			mark = "▶️"
		}
		lines[i] = mark + " " + text.Literal(text.Excerpt(part.Label, checklistRoom/len(c.Parts)))
	}
	progress.Detail = strings.Join(lines, "\n")
	return &progress
}
