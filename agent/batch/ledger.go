package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

func (c Config) handle(ctx context.Context, env tools.Env, a arguments) (_ tools.Result, err error) {
	var listed, found []store.Item
	switch {
	case a.Action == "create":
		return c.create(ctx, env, a)
	case a.Action == "add_items":
		listed, found, err = a.items(ctx, env)
	case a.Action == "done" && a.ArtifactPath != "":
		a.ArtifactPath, err = env.Turn.Permit(a.ArtifactPath, false)
	}
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{Write: func(tx *store.Tx) (tools.Result, error) {
		m, err := tx.Manifest(env.Turn.Conversation.ID, store.ParseManifestID(a.ManifestID))
		if m == nil {
			return refusal(fmt.Sprintf("this conversation has no manifest %.40q", a.ManifestID)), err
		}
		return a.act(tx, m, slices.Concat(listed, withoutOutputs(m, slices.Clone(found))))
	}}, nil
}

// refusal is a failed result from inside a transaction, where an error would be the store's.
func refusal(why string) tools.Result { return tools.Result{Text: "Error: " + why, Failed: true} }

// driven returns the manifests whose coordinators are open. Nothing else may change those.
func driven(r store.Reader, in store.ConversationID) (ids []store.ManifestID, _ error) {
	open, err := r.OpenTasks(in)
	for _, task := range open {
		if task.Kind == coordinating {
			ids = append(ids, manifestOf(task))
		}
	}
	return ids, err
}

func manifestOf(coordinator *store.Task) (id store.ManifestID) {
	_ = json.Unmarshal(coordinator.Brief.Data, &id) // written by commit
	return id
}

func busy(m *store.Manifest) string {
	return fmt.Sprintf("the batch %s is running for an earlier request, which will deliver its result; /stop ends it. %s", m.ID, counts(m))
}

// act carries out an action on a manifest that exists.
func (a *arguments) act(tx *store.Tx, m *store.Manifest, items []store.Item) (tools.Result, error) {
	running, err := driven(tx.Reader, m.ConversationID)
	if err != nil {
		return tools.Result{}, err
	}
	if slices.Contains(running, m.ID) {
		if a.Action != "status" {
			return refusal(busy(m)), nil
		}
		return a.status(tx.Reader, m, "The gateway is working through it, for an earlier request.")
	}
	if m.Plan != nil && m.Running > 0 { // it was stopped
		if err := cmp.Or(tx.Requeue(m, store.ItemRunning), tx.SaveManifest(m)); err != nil {
			return tools.Result{}, err
		}
	}
	var said string
	switch a.Action {
	case "status":
		next, err := nextStep(tx.Reader, m)
		if err != nil {
			return tools.Result{}, err
		}
		return a.status(tx.Reader, m, next)
	case "add_items":
		said, err = addItems(tx, m, items)
	case "reset":
		said, m.DriverID = "Every item is pending again.", 0
		err = tx.Requeue(m, store.ItemRunning, store.ItemDone, store.ItemFailed)
	default:
		return a.move(tx, m)
	}
	if err != nil {
		return tools.Result{}, err
	}
	return changed(tx, m, said)
}

func addItems(tx *store.Tx, m *store.Manifest, items []store.Item) (said string, _ error) {
	added, err := tx.AddItems(m, items)
	if said = fmt.Sprintf("Items added: %d.", added); added < len(items) {
		said += fmt.Sprintf(" Skipped, as their ids were there already: %d.", len(items)-added)
	}
	return said, err
}

// move is start, done and fail.
func (a *arguments) move(tx *store.Tx, m *store.Manifest) (tools.Result, error) {
	if m.Plan != nil {
		return refusal(fmt.Sprintf("the gateway does the items of %s; call create again to continue it, with retry_failed=true for those that failed", m.ID)), nil
	}
	item, err := tx.Item(m.ID, a.ItemID)
	switch {
	case item == nil:
		return refusal(fmt.Sprintf("%s has no item %.200q; status with include_items=all lists them", m.ID, a.ItemID)), err
	case item.State == store.ItemDone && a.Action == "done":
		return changed(tx, m, "It was done already.")
	case item.State == store.ItemDone:
		return refusal(fmt.Sprintf("%q is done, and must not be done twice", item.ID)), nil
	}
	to := map[string]store.ItemState{"start": store.ItemRunning, "done": store.ItemDone, "fail": store.ItemFailed}[a.Action]
	item.Artifact, item.Ref, item.Note = "", "", text.Excerpt(cmp.Or(a.Error, a.Note), maxNote)
	if to == store.ItemDone {
		item.Artifact, item.Ref = a.ArtifactPath, text.Head(a.ResultRef, 40)
	}
	if err := tx.MoveItem(m, *item, to); err != nil {
		return tools.Result{}, err
	}
	return changed(tx, m, fmt.Sprintf("%q is now %s.", item.ID, to))
}

// changed stores a manifest's counts, and reports them to the model and the chat.
func changed(tx *store.Tx, m *store.Manifest, said string) (tools.Result, error) {
	if err := tx.SaveManifest(m); err != nil {
		return tools.Result{}, err
	}
	next, err := nextStep(tx.Reader, m)
	return tools.Result{Text: said + "\n" + counts(m) + "\n" + next, Progress: m.Progress()}, err
}
