package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/files"
)

// haltAfter is how many items in a row may end without a usable answer before no more are
// started. So a model that is down fails a few items, and leaves the rest pending.
const haltAfter = 5

// A coordinator is one step of the task that runs a manifest. While that task is open
// nothing else changes the manifest, so what the step reads holds until it commits.
type coordinator struct {
	agent.Job
	store *store.Store
	env   tools.Env
	m     *store.Manifest
}

// coordinate is the worker. Committing a wait or an end also ends ctx.
func (c Config) coordinate(ctx context.Context, job agent.Job) error {
	for ctx.Err() == nil {
		m, err := c.Store.Manifest(job.Conversation.ID, manifestOf(&job.Task))
		if err != nil {
			return err
		}
		change, err := coordinator{job, c.Store, job.Env(), m}.step()
		if err != nil {
			return err
		}
		if err := job.Commit(change); err != nil {
			return err
		}
	}
	return nil
}

// step takes in the items that have ended and starts others, or else ends the batch.
func (c coordinator) step() (bus.Change, error) {
	// This comes first, since a commit refreshes Children, which must not be newer than the list of those that have ended.
	if writes := c.m.Plan.AggregatePath+c.m.Plan.ItemPath != ""; writes && !c.Conversation.Chat.Direct {
		if err := c.Commit(bus.Change{Writes: true}); err != nil {
			return bus.Change{}, err
		}
	}
	ended, err := c.ended()
	if err != nil {
		return bus.Change{}, err
	}
	if len(ended) == 0 && c.m.Running == 0 && (c.m.Pending == 0 || c.m.Streak >= haltAfter) {
		return c.finish()
	}

	change, after := bus.Change{Wait: true}, *c.m
	after.DriverID = c.Task.ID
	var done, failed []store.Item
	for _, child := range ended {
		item, err := c.store.Item(c.m.ID, itemOf(child))
		if err != nil {
			return bus.Change{}, err
		}
		change.Collected = append(change.Collected, child.ID)
		switch c.settle(item, child) {
		case succeeded:
			done, after.Streak = append(done, *item), 0
		case givenUp:
			failed, after.Streak = append(failed, *item), 0
		case broken:
			failed, after.Streak = append(failed, *item), after.Streak+1
		}
	}
	if len(done) > 0 && c.m.Plan.AggregatePath != "" {
		if after.AggregateSize, err = (aggregate{c.store, c.env, c.m}).extend(done); err != nil {
			return c.giveUp(err), nil
		}
	}
	change.Also = func(tx *store.Tx, change *bus.Change) error { return c.advance(tx, change, after, done, failed) }
	return change, nil
}

// ended also returns the items that a stopped coordinator had not yet taken in, so that none is done twice.
func (c coordinator) ended() ([]store.Task, error) {
	if c.m.DriverID == c.Task.ID || c.m.DriverID == 0 {
		return c.Ended()
	}
	left, err := c.store.EndedChildren(c.m.DriverID)
	return slices.DeleteFunc(left, func(child store.Task) bool { return child.State != store.TaskCompleted }), err
}

// A verdict is how an item has ended.
type verdict int

const (
	succeeded verdict = iota
	givenUp           // its model says that it cannot be done
	broken            // there is no usable answer, which may be no fault of the item's
)

// settle notes a child's outcome in its item, and writes the item's own file.
func (c coordinator) settle(item *store.Item, child store.Task) verdict {
	item.TaskID, item.Outcome = child.ID, child.Outcome
	if child.State != store.TaskCompleted {
		item.Note = text.Excerpt(text.Unescape(cmp.Or(child.Outcome, string(child.State))), maxNote)
		return broken
	}
	if reason, gaveUp := agent.GaveUp(child.Outcome, givingUp); gaveUp {
		item.Note = text.Excerpt(reason, maxNote)
		return givenUp
	}
	var err error
	switch result := resultOf(c.m.Plan.Output, child.Outcome); {
	case c.m.Plan.Output == skills.OutputFile:
		item.Artifact = result
	case c.m.Plan.ItemPath != "":
		if item.Artifact, err = itemFile(c.env.Turn, c.m, *item); err == nil {
			err = files.Replace(c.env, item.Artifact, strings.NewReader(result+"\n"))
		}
	}
	if err != nil {
		item.Artifact, item.Note = "", text.Excerpt("its result could not be saved: "+err.Error(), maxNote)
		return broken
	}
	if c.m.Plan.References {
		item.Ref = agent.OutcomeID(child.ID)
	}
	return succeeded
}

// advance stores the items that have ended, and starts as many as there is room for.
func (c coordinator) advance(tx *store.Tx, change *bus.Change, m store.Manifest, done, failed []store.Item) error {
	for to, items := range map[store.ItemState][]store.Item{store.ItemDone: done, store.ItemFailed: failed} {
		for _, item := range items {
			if err := tx.MoveItem(&m, item, to); err != nil {
				return err
			}
		}
	}
	asking := slices.ContainsFunc(c.Children, func(child store.Task) bool { return child.State.Waiting() })
	if room := min(m.Plan.Parallelism-m.Running, m.Pending); room > 0 && !asking && m.Streak < haltAfter {
		items, err := tx.Items(m.ID, store.ItemPending, 0, room)
		if err != nil {
			return err
		}
		for _, item := range items {
			if err := tx.MoveItem(&m, item, store.ItemRunning); err != nil {
				return err
			}
			change.Start = append(change.Start, childFor(&m, item))
		}
	}
	change.Progress = m.Progress()
	return tx.SaveManifest(&m)
}

// childFor returns the task for one item, which is told nothing of the others.
func childFor(m *store.Manifest, item store.Item) store.Task {
	expected := expectationOf(m)
	lines := []string{expand(m.Plan.ItemLoop, m, &item), ""}
	if m.Schema != "" && !strings.Contains(lines[0], m.Schema) {
		lines = append(lines, "Wanted: "+m.Schema)
	}
	if m.Plan.Output == skills.OutputFile && m.Plan.ItemPath != "" {
		lines = append(lines, "Write the result to "+expand(m.Plan.ItemPath, m, &item))
	}
	lines = append(lines, expected.instruction(), "", "Item: "+string(encode(item.ID)))
	if item.Title != "" {
		lines = append(lines, "Title: "+string(encode(item.Title)))
	}
	if item.Path != "" {
		lines = append(lines, "Path: "+string(encode(relative(m.WorkDir, item.Path))))
	}
	return store.Task{
		Input: store.Message{Text: strings.Join(lines, "\n")},
		Brief: &store.Brief{Label: cmp.Or(item.Title, item.ID), Tools: m.Plan.Tools, Marks: store.Marks{Contract: expected.contract()}, Data: encode(item.ID)},
	}
}

func itemOf(child store.Task) (id string) {
	_ = json.Unmarshal(child.Brief.Data, &id) // written by childFor
	return id
}

func (c coordinator) finish() (bus.Change, error) {
	if c.m.Plan.AggregatePath != "" {
		if _, err := (aggregate{c.store, c.env, c.m}).rebuild(); err != nil {
			return c.giveUp(err), nil
		}
	}
	said, err := report(c.store.Reader, c.m)
	state := store.TaskCompleted
	if c.m.Unfinished() > 0 {
		state = store.TaskFailed
	}
	return c.end(state, said), err
}

// giveUp ends a batch whose aggregate cannot be written. What its items have done is kept for the next coordinator.
func (c coordinator) giveUp(cause error) bus.Change {
	return c.end(store.TaskFailed, fmt.Sprintf("The batch was halted, as its results could not be written: %v\n%s\n"+
		"No result is lost. The same create call continues it, and may give another artifact_path.", cause, counts(c.m)))
}

func (c coordinator) end(state store.TaskState, outcome string) bus.Change {
	return bus.Change{
		End: state, Progress: c.m.Progress(), Context: store.Context{HasRefs: c.m.Plan.References},
		Send: []bus.Outbound{{Kind: store.OutboundReply, Text: c.env.Mask.Hide(outcome)}},
	}
}
