package batch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// key tells a job from the conversation's others. That of a folder's job does not change as files are added.
func (a *arguments) key() string {
	if a.TaskKey != "" {
		return a.TaskKey
	}
	ids := make([]string, len(a.Items))
	for i, n := range a.Items {
		ids[i] = n.item().ID
	}
	slices.Sort(ids)
	return fmt.Sprintf("%x", sha256.Sum256(encode([]any{slices.Compact(ids), a.Folder, a.Pattern, a.Schema})))
}

// create makes a manifest or takes one up again, and starts the coordinator of a managed one.
func (c Config) create(ctx context.Context, env tools.Env, a arguments) (_ tools.Result, err error) {
	var skill *skills.Skill
	if a.managed() {
		if skill, err = c.runnerSkill(env.Turn); err != nil {
			return tools.Result{}, err
		}
	}
	listed, found, err := a.items(ctx, env)
	if err != nil {
		return tools.Result{}, err
	}
	old, err := c.Store.ManifestByKey(env.Turn.Conversation.ID, a.key())
	if err != nil {
		return tools.Result{}, err
	}
	if old != nil {
		found = withoutOutputs(old, found)
	}
	m, err := a.settings(env, old, slices.Concat(listed, found))
	if err != nil {
		return tools.Result{}, err
	}
	if skill != nil {
		if gaps := c.plan(env.Turn, skill, m, slices.Concat(listed, found)); gaps != nil {
			return tools.Result{}, errors.New("the batch was not started, as its contract is incomplete:\n- " + strings.Join(gaps, "\n- "))
		}
	}
	items := slices.Concat(listed, withoutOutputs(m, found))
	if len(items) == 0 {
		return tools.Result{}, errNoItems
	} else if len(items) > maxItems {
		return tools.Result{}, errTooMany
	}
	return tools.Result{Write: func(tx *store.Tx) (tools.Result, error) { return a.commit(tx, *m, items) }}, nil
}

// settings returns a manifest with what the call says of the job, and what old says where the call is silent.
func (a *arguments) settings(env tools.Env, old *store.Manifest, items []store.Item) (m *store.Manifest, err error) {
	m = &store.Manifest{ConversationID: env.Turn.Conversation.ID, Key: a.key(), WorkDir: env.WorkDir}
	if old != nil && !a.Reset {
		*m = *old
	}
	m.TurnID, m.Label = env.Turn.Task.ID, text.Excerpt(cmp.Or(a.TaskKey, env.Turn.Marks.Skill, "manifest"), 60)
	m.Schema, m.FinalType = cmp.Or(string(a.Schema), m.Schema), cmp.Or(text.Head(a.FinalType, 20), m.FinalType)
	m.InputDir = cmp.Or(m.InputDir, commonFolder(m.WorkDir, items))
	if a.Folder != "" && a.Pattern == "" {
		m.InputDir = string(a.Folder)
	}
	if a.ArtifactPath != "" {
		if m.ArtifactPath, err = env.Turn.Permit(a.ArtifactPath, true); err != nil {
			return nil, fmt.Errorf("artifact_path: %w", err)
		}
	}
	if a.FinalPath != "" {
		if m.FinalPath, err = env.Turn.Permit(a.FinalPath, false); err != nil {
			return nil, fmt.Errorf("final_artifact_path: %w", err)
		}
	}
	return m, nil
}

// commit stores a manifest's settings and items. Its progress is read again here, where nothing else can change it.
func (a *arguments) commit(tx *store.Tx, m store.Manifest, items []store.Item) (tools.Result, error) {
	old, err := tx.ManifestByKey(m.ConversationID, m.Key)
	if err != nil {
		return tools.Result{}, err
	}
	if conflict, err := a.conflict(tx, old, &m); conflict != "" || err != nil {
		return refusal(conflict), err
	}
	if old != nil {
		m.ID, m.DriverID, m.Pending, m.Running, m.Done, m.Failed = old.ID, old.DriverID, old.Pending, old.Running, old.Done, old.Failed
	}
	if old != nil && !sameResults(old, &m) { // so what a stopped coordinator left is not taken in
		m.DriverID = 0
	}
	m.Streak, m.AggregateSize = 0, unknownSize
	switch {
	case old == nil:
		err = tx.PutManifest(&m)
	case a.Reset:
		m.DriverID, err = 0, tx.DeleteItems(&m)
	default:
		err = tx.Requeue(&m, a.retried(&m)...)
	}
	if err != nil {
		return tools.Result{}, err
	}
	added, err := addItems(tx, &m, items)
	if err != nil {
		return tools.Result{}, err
	}
	if err := tx.PutManifest(&m); err != nil {
		return tools.Result{}, err
	}
	if a.managed() {
		brief := &store.Brief{Label: m.Label, Marks: store.Marks{WorkDir: m.WorkDir}, Data: encode(m.ID)}
		return tools.Result{Start: []store.Task{{Kind: coordinating, Input: store.Message{Text: m.Label}, Brief: brief}}, Await: true, Progress: m.Progress()}, nil
	}
	if old != nil && !a.Reset {
		added = "This job has a manifest already. " + added
	}
	return changed(tx, &m, added)
}

// sameResults reports whether an answer for one manifest would do for the other.
func sameResults(a, b *store.Manifest) bool {
	return a.Schema == b.Schema && (a.Plan == nil || b.Plan == nil || a.Plan.Output == b.Plan.Output)
}

// retried returns the states whose items are pending again when a job is continued.
func (a *arguments) retried(m *store.Manifest) (states []store.ItemState) {
	if m.Plan != nil {
		states = append(states, store.ItemRunning)
	}
	if a.RetryFailed {
		states = append(states, store.ItemFailed)
	}
	return states
}

// conflict returns why m cannot be stored in the place of old, which may be nil.
func (a *arguments) conflict(tx *store.Tx, old, m *store.Manifest) (string, error) {
	running, err := driven(tx.Reader, m.ConversationID)
	for _, id := range running {
		other, err := tx.Manifest(m.ConversationID, id)
		switch {
		case err != nil:
			return "", err
		case other.Key == m.Key:
			return busy(other), nil
		case a.managed() && m.Plan.AggregatePath != "" && other.Plan.AggregatePath == m.Plan.AggregatePath:
			return fmt.Sprintf("the batch %s is writing to %s; choose another artifact_path", id, m.Plan.AggregatePath), nil
		}
	}
	const remedy = "; give another task_key, or reset=true to start over"
	switch {
	case old == nil || a.Reset:
	case old.ID != m.ID:
		return "another request has just created this job; call again to join it", err
	case old.Plan == nil && m.Plan != nil:
		return fmt.Sprintf("%s is a direct job, which is never converted", old.ID) + remedy, err
	case old.Plan != nil && old.Done > 0 && old.Plan.Output != m.Plan.Output:
		return fmt.Sprintf("%s has results of the kind %s", old.ID, old.Plan.Output) + remedy, err
	case old.Done > 0 && old.Schema != m.Schema:
		return fmt.Sprintf("%s has results under the schema %s, so leave schema out to continue it", old.ID, old.Schema) + remedy, err
	}
	return "", err
}
